import { expect, test } from '@jest/globals';
import { backOffOf, githubPace, limitsOf, spenderOf } from './limits';

/** The most requests that are sent in any minute, when all are asked for at once. */
function busiestMinute(route: string, count: number): number {
  const pace = githubPace();
  const times = Array.from({ length: count }, () => pace(route, 0));
  return Math.max(...times.map((from) => times.filter((at) => at >= from && at <= from + 60_000).length));
}

test("a flood stays under GitHub's limits for a minute, and a few requests do not wait", () => {
  expect(busiestMinute('GET /pulls', 2000)).toBe(850);
  expect(busiestMinute('PATCH /pulls/1', 500) * 5).toBeLessThanOrEqual(900);
  expect(busiestMinute('POST /pulls', 400)).toBeLessThanOrEqual(80);
  expect(githubPace()('POST /pulls', 0)).toBe(0);
});

test('comments stop for the hour before merges do, and reads never', () => {
  const pace = githubPace();
  for (let count = 0; count < 350; count++) pace('POST /issues/1/comments', count * 2000);

  expect(() => pace('POST /issues/1/comments', 800_000)).toThrow('until 1970-01-01T01:00:00');
  expect([pace('PUT /pulls/1/merge', 800_000), pace('GET /issues/1/comments', 800_000)]).toEqual([0, 0]);
  expect(pace('POST /issues/1/comments', 3602_001)).toBe(0);
});

const spent = {
  'x-ratelimit-remaining': '0',
  'x-ratelimit-reset': '100',
  date: new Date(40_000).toUTCString(),
};

test.each([
  [403, { 'retry-after': '7', ...spent }, '', 0, 7000],
  [403, spent, '', 0, 60_000],
  [429, {}, '', 0, 60_000],
  [403, {}, 'You have exceeded a secondary rate limit', 2, 240_000],
  [403, {}, 'Resource not accessible by integration', 0, undefined],
  [404, spent, '', 0, undefined],
])('%d with %j "%s", after %d refusals, waits for %s ms', (status, headers, words, earlier, waitMs) => {
  expect(backOffOf(status, headers, words, earlier)).toBe(waitMs);
});

test("one project's refusal stops the others that have its token, and no more", async () => {
  const of = (token: string, api = 'https://api.example') => limitsOf(spenderOf(api, token), true);

  expect(() => of('one').heed(429, {})).toThrow('rate limit');

  await expect(of('one').wait('GET /pulls')).rejects.toThrow('rate limit');
  for (const other of [of('two'), of('one', 'https://api.elsewhere.example')])
    await expect(other.wait('GET /pulls')).resolves.toBeUndefined();
});
