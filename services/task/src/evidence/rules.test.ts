import { expect, test } from '@jest/globals';
import { countRuns, fateOf, isKnownFlake, mayBeFlakes, QUIET_MS, retriesFor, type Submitted } from './rules';

const at = (ms: number) => new Date(ms);
const flakesAt = (...times: number[]) => times.map((ms) => ({ gateId: 'g-1', at: at(ms) }));

test.each([
  [['a'], false, true],
  [['a', 'b', 'c'], true, true],
  [['a', 'b'], false, false],
  [['a', 'b', 'c', 'd'], true, false],
  [['a', ''], true, false],
])('the failures %j, where a test passed is %s, may be flakes: %s', (names, anyPassed, expected) => {
  const tests = names.map((name) => ({ name, file: 'a.js', runner: 'node', selector: name, marker: '' }));

  expect(mayBeFlakes({ tests, anyPassed })).toBe(expected);
});

test('a flake is known until it is mended or long quiet', () => {
  const closed = (resolution: 'merged' | 'cancelled', ms: number) => ({
    status: 'closed' as const,
    resolution,
    closedAt: at(ms),
  });

  expect(isKnownFlake(flakesAt(10), { status: 'open' }, at(20))).toBe(true);
  expect(isKnownFlake(flakesAt(10), closed('cancelled', 15), at(20))).toBe(true);
  expect(isKnownFlake(flakesAt(10), closed('merged', 15), at(20))).toBe(false);
  expect(isKnownFlake(flakesAt(10), { status: 'open' }, at(10 + QUIET_MS))).toBe(false);
  expect(isKnownFlake(undefined, undefined, at(20))).toBe(false);
});

test('runs are counted from the first flake, or as far back as the passes that are known', () => {
  expect(countRuns(flakesAt(10, 30), [40, 20, 5].map(at), true)).toEqual({ flakes: 2, runs: 4 });
  expect(countRuns(flakesAt(10, 30), [40, 20].map(at), false)).toEqual({ flakes: 1, runs: 3 });
});

test.each([
  [1, 2, 10],
  [9, 10, 10],
  [3, 10, 7],
  [10, 100, 4],
  [1, 400, 3],
])('a test that flaked in %d of %d runs is excused %d times', (flakes, runs, retries) => {
  expect(retriesFor([{ flakes, runs }])).toBe(retries);
});

test("a gate's flakes count only once its changes have landed as they were tested", () => {
  const merged: Submitted = { status: 'closed', resolution: 'merged', merge: { arrival: 10_000 } };
  const fateWith = (other: Partial<Submitted>) => fateOf([merged, { ...merged, ...other }], at(10));

  expect(fateOf([], at(10))).toBe('landed');
  expect(fateWith({})).toBe('landed');
  expect(fateWith({ status: 'review', resolution: undefined })).toBe('waiting');
  expect(fateWith({ resolution: 'cancelled' })).toBe('dropped');
  expect(fateWith({ merge: { arrival: 11_000 } })).toBe('dropped');
  expect(fateWith({ fixId: 't-2' })).toBe('dropped');
});
