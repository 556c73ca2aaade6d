import { afterEach, expect, jest, test } from '@jest/globals';
import { githubReviews } from './github-reviews';

afterEach(() => void jest.restoreAllMocks());

test("GitHub's decision on an App's review is seldom asked for again, and at once after another review", async () => {
  let [now, queries, reviewDecision] = [0, 0, 'APPROVED'];
  jest.spyOn(Date, 'now').mockImplementation(() => now);
  const all = [{ id: 1, state: 'APPROVED', user: { login: 'app[bot]', type: 'Bot' } }];
  const api = {
    list: () => all,
    graphql: () => (queries++, { repository: { pullRequest: { reviewDecision } } }),
  };
  const { reviews } = githubReviews(
    api,
    () => true,
    () => false,
  );

  for (; now < 3600_000; now += 30_000) expect(await reviews(1)).toHaveLength(1);
  expect(queries).toBeLessThan(15);

  all.push({ ...all[0]!, id: 2, state: (reviewDecision = 'CHANGES_REQUESTED') });
  expect((await reviews(1)).at(-1)).toMatchObject({ verdict: 'changes_requested' });
});
