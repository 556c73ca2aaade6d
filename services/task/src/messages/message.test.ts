import { expect, test } from '@jest/globals';
import { fit, toMessage, type MessageRecord } from './message';

const message = (id: string, fields = {}) =>
  ({ id, content: 'x'.repeat(60_000), ...fields }) as MessageRecord;
const delivered = { deliveredAt: new Date(), recipient: 'first' };

test('room is made by dropping the oldest delivered messages, and never an unread one', () => {
  const [a, b, c] = [message('a'), message('b', delivered), message('c', delivered)];

  expect(fit([a, b, c, message('d')])?.map(({ id }) => id)).toEqual(['a', 'c', 'd']);
  expect(fit([a, b, message('d'), message('e'), message('f')])).toBeUndefined();
});

test.each([
  [{ status: 'open' }, {}, 'queued', undefined],
  [{ status: 'in_progress', claim: { agent: 'next' } }, {}, 'queued', 'next'],
  [{ status: 'in_progress', claim: { agent: 'next' } }, delivered, 'delivered', 'first'],
  [{ status: 'review', merge: { status: 'test_failed' } }, {}, 'queued', undefined],
  [
    { status: 'review', merge: { status: 'pending' }, claim: { agent: 'reviewer' } },
    {},
    'undelivered',
    undefined,
  ],
  [{ status: 'closed', resolution: 'cancelled' }, {}, 'undelivered', undefined],
] as const)('on a task that is %j, a message with %j is %s', (task, fields, state, recipient) => {
  expect(toMessage(task, message('a', fields))).toMatchObject({ state, recipient });
});
