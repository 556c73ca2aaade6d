import { expect, test } from '@jest/globals';
import { judge } from './judge';
import { paces } from './pace';
import { turnOf } from './turn';
import { pullWatches } from './watch';

const HOUR = 3600_000;
const github = (spender = 'token') => ({ kind: 'github', api: { spender } });
const paceOf = (now) => paces(now)(github(), 'shop');

test("an hour of asking as often as it can stays under half of a fifth of GitHub's limit", () => {
  let now = 0;
  const pace = paceOf(() => now);
  let [counted, created] = [0, 0];
  for (; now < HOUR; now += 250) {
    for (const take of [pace.list, pace.reread, pace.idle, pace.quiet]) counted += Number(take());
    created += Number(pace.create());
  }
  expect(counted).toBeGreaterThan(400);
  expect(counted).toBeLessThan(500);
  expect(created).toBeLessThanOrEqual(400);
});

test('projects that share a token share its rate, and one that asks more often starves no other', () => {
  let now = 0;
  const of = paces(() => now);
  const askers = [
    { pace: of(github(), 'eager'), everyMs: 250, taken: 0 },
    { pace: of(github(), 'patient'), everyMs: 15_000, taken: 0 },
    { pace: of(github(), 'idle'), everyMs: 2 * HOUR, taken: 0 },
    { pace: of(github('another'), 'apart'), everyMs: 250, taken: 0 },
  ];
  for (; now < HOUR; now += 250)
    for (const it of askers) if (now % it.everyMs === 0 && it.pace.list()) it.taken++;

  // Each has a burst of 40.
  expect(askers.map(({ taken }) => Math.round(taken / 10) * 10)).toEqual([100, 100, 0, 160]);
});

test.each([
  ['may have hidden an update in its second', { at: 500 }, 2 * HOUR, 'news', 'news'],
  ['has just changed', {}, 5000, 'due', 'due'],
  ['is not due', { dueAt: HOUR }, 5000, undefined, undefined],
  ['waits for a check', { admission: { needsPerson: false } }, HOUR / 2, 'due', 'due'],
  ['waits for a check that never starts', { admission: { needsPerson: false } }, 2 * HOUR, 'idle', undefined],
  ['waits for a person', {}, 60_000, 'idle', undefined],
  ['waits for a review', { isQuiet: true }, 60_000, 'quiet', undefined],
])('the turn of a pull request that %s', (_, given, now, usual, whenSpent) => {
  const last = { at: 2000, since: 0, dueAt: 0, admission: { needsPerson: true }, isQuiet: false, ...given };
  const pace = paceOf(() => 0);
  const turn = () => turnOf(last, { seenAt: 0, isQuiet: last.isQuiet }, pace, now);

  expect(turn()).toBe(usual);
  for (const take of [pace.idle, pace.quiet]) while (take());
  expect(turn()).toBe(whenSpent);
});

test('checks that have passed are not read while a review is awaited, and are before it is let in', async () => {
  const [reviews, reads]: [object[], string[]] = [[], []];
  let state = 'pending';
  const rules = { approvals: 1, checks: [{ name: 'ci', matches: () => true }], refusesPushes: 'yes' };
  const forge = {
    rules: () => rules,
    reviews: () => reviews,
    checks: () => (reads.push(state), [{ name: 'ci', state }]),
  };
  const pulls = { last: () => undefined };
  const scene = { forge, pulls, watch: pullWatches()({}), project: { settings: { push: true } } };
  const look = async () =>
    (await judge(scene, { pull: {}, change: {} }, { head: 'h', target: 'main' }, [{ head: 'h' }])).admission;

  for (state of ['pending', 'passed', 'passed', 'failed']) await look();
  reviews.push({ author: 'ann', verdict: 'approved', commit: 'h' });

  expect(await look()).toMatchObject({ failed: true });
  expect(reads).toEqual(['pending', 'passed', 'failed']);
});
