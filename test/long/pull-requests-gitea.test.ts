import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { useStack } from '../harness';
import type { TestForge } from '../harness/forges/forge';
import { startGitea } from '../harness/forges/gitea';
import { clientScenarios } from './forge-client-scenarios';
import { pullRequestScenarios } from './pull-requests';
import { issueScenarios } from './pull-requests/issues.scenarios';
import { protectedProject } from './pull-requests/projects';
import { staleIssueScenarios } from './stale-issue-scenarios';

const stack = useStack();
const gitea = {} as TestForge;
beforeAll(async () => void Object.assign(gitea, await startGitea()), 600_000);
afterAll(() => gitea.stop());

describe('the client', () => clientScenarios(gitea));
pullRequestScenarios(stack, gitea);
issueScenarios(stack, gitea);
staleIssueScenarios(stack, gitea);

test('the merge is a fast-forward, and a pattern requires every check that it matches', async () => {
  const project = await protectedProject(stack, gitea, { checks: ['CI / * (push)'] });
  const [task] = await project.submitAll('a');
  const { head } = await project.waitsFor('check');

  await project.repo.report(head, 'CI / lint/test (push)', true);

  await project.waitFor(task!, { resolution: 'merged', mergeCommit: head });
  expect(await project.origin.git('rev-parse', 'main')).toBe(head);
});
