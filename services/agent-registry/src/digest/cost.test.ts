import { expect, test } from '@jest/globals';
import { describeAmount } from '@steward/api';
import { Outcome } from '@steward/api/internal/task/v1/outcome';
import { costing, type Stint } from './cost';

const landed = (id: string, agent: string, fields: Partial<Outcome> = {}) =>
  Outcome.fromPartial({ id, agent, status: 'merged', stints: 1, landedAt: new Date(0), ...fields });
const spent = (
  agent: string,
  taskId: string | undefined,
  usd: number,
  { period = 0, isReview = false } = {},
): Stint => ({
  agent,
  taskId,
  isReview,
  isPriced: usd > 0,
  shares: [{ period, usd, tokens: 10 }],
});
const exactly = (usd: number) => ({ usd, partial: false });

test('a landed change costs its earlier attempts, its fixes and its reviews, and a share of what was lost', () => {
  const changes = [
    landed('t-1', 'a', { fixIds: ['t-2'], stints: 4 }),
    landed('t-3', 'a'),
    Outcome.fromPartial({ id: 't-4', agent: 'a', status: 'deferred' }),
  ];
  const costs = costing(changes, [
    spent('a', 't-1', 1, { period: -1 }),
    spent('a', 't-1', 2),
    spent('b', 't-2', 4),
    spent('critic', 't-2', 8, { isReview: true }),
    spent('a', 't-3', 16),
    spent('a', 't-4', 32),
    spent('a', 't-unfinished', 64),
    spent('director', undefined, 128),
  ]);

  expect(costs.ofChange(changes[0]!)).toEqual(exactly(15));
  expect(costs.total()).toMatchObject({
    landed: 2,
    spent: exactly(254),
    unlanded: exactly(32),
    perLanded: exactly(31.5),
    tokens: 70,
    agents: [
      { agent: 'a', landed: 2, spent: exactly(114), perLanded: exactly(31.5) },
      { agent: 'b', landed: 0, spent: exactly(4), perLanded: undefined },
      { agent: 'critic', spent: exactly(8) },
      { agent: 'director', spent: exactly(128) },
    ],
  });
  expect(costs.ofPeriod(1, () => 1)).toEqual({ landed: 2, spent: exactly(0), perLanded: exactly(15.5) });
});

test.each([
  ['a program that reports its cost', 1, [spent('a', 't-1', 0.5)], '$0.50'],
  ['a program that reports none', 1, [spent('a', 't-1', 0)], 'unknown'],
  ['a person', 1, [], 'unknown'],
  ['a person, with a review', 2, [spent('critic', 't-1', 2, { isReview: true })], 'at least $2.00'],
  ["a steward's run, with a review", 1, [spent('critic', 't-1', 2, { isReview: true })], 'at least $2.00'],
  ['an outside agent and then a worker', 2, [spent('a', 't-1', 2)], 'at least $2.00'],
  ['programs of both kinds', 2, [spent('a', 't-1', 0), spent('b', 't-1', 0.004)], 'at least $0.0040'],
])('the cost of a change by %s', (_, stints, spending, told) => {
  const { perLanded, agents } = costing([landed('t-1', 'a', { stints })], spending).total();
  expect([perLanded, agents[0]!.perLanded].map(describeAmount)).toEqual([told, told]);
});
