import { expect, test } from '@jest/globals';
import type { LogExtent } from '@steward/service';
import { formatCursor, parseCursor, requireUnbroken, sourceOf } from './cursor';

const extent: LogExtent = { identity: 'a stream', first: 11, last: 20 };
const at = (sequence: number, storedAt = 1000) => ({ source: sourceOf(extent, 'ours'), sequence, storedAt });

test('a cursor reads back, and no part or misspelling of it does', () => {
  const text = formatCursor(at(123_456));
  expect(parseCursor(text)).toEqual(at(123_456));

  const cut = Array.from(text, (_, index) => text.slice(0, index));
  const changed = Array.from(text, (_, index) => `${text.slice(0, index)}_${text.slice(index + 1)}`);
  for (const wrong of [...cut, ...changed, '17', `${text} `, text.replace('2n9c', '2n9d')])
    expect(() => parseCursor(wrong)).toThrow(expect.objectContaining({ reason: 'cursor_malformed' }));
});

test.each([
  ['at the newest event', at(20), 'ours', extent, 1000, undefined],
  ['at an event that has expired, if the next has not', at(10), 'ours', extent, 0, undefined],
  ['at the start of an empty stream', at(0, 0), 'ours', { ...extent, first: 0, last: 0 }, 0, undefined],
  ['before an event that has expired', at(9), 'ours', extent, 0, 'cursor_expired'],
  ['of another cluster', at(15), 'theirs', extent, 1000, 'cursor_foreign'],
  ['of an earlier stream', at(15), 'ours', { ...extent, identity: 'a new one' }, 1000, 'cursor_foreign'],
  ['beyond the end of a stream that lost it', at(21), 'ours', extent, 0, 'cursor_foreign'],
  ['whose number was given out again', at(15), 'ours', extent, 2000, 'cursor_foreign'],
])('a cursor %s', (_, cursor, cluster, now, storedAt, reason) => {
  const check = () => requireUnbroken(cursor, cluster, now, storedAt);
  if (reason) expect(check).toThrow(expect.objectContaining({ reason }));
  else expect(check).not.toThrow();
});
