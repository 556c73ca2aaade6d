import { createHmac } from 'node:crypto';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { until, useStack } from '../harness';
import { openDashboard, startBrowser } from '../harness/browser';
import { startGithub } from '../harness/forges/github';
import { clientScenarios } from './forge-client-scenarios';
import { githubScenarios } from './github-client-scenarios';
import { githubIssueScenarios, issueScenarios } from './issue-scenarios';
import { ownPullRequestScenarios, teamProject } from './own-pull-request-scenarios';
import { protectedProject, pullRequestScenarios } from './pull-request-scenarios';
import { staleIssueScenarios } from './stale-issue-scenarios';
import { connectNats } from '../harness/nats';

const stack = useStack();
const github = {} as Awaited<ReturnType<typeof startGithub>>;
beforeAll(async () => void Object.assign(github, await startGithub()), 600_000);
afterEach(() => expect(github.state.faults.splice(0)).toEqual([]));
afterAll(() => github.stop());

describe('the client', () => {
  clientScenarios(github);
  githubScenarios(stack, github);
});
pullRequestScenarios(stack, github);
issueScenarios(stack, github);
staleIssueScenarios(stack, github);
githubIssueScenarios(stack, github);
ownPullRequestScenarios(stack, github);

test('the dashboard links to a pull request and says what it waits for, and lists issues', async () => {
  const project = await protectedProject(stack, github, { approvals: 1 });
  const [task] = await project.submitAll('a');
  const { url } = await project.waitsFor('review');
  const browser = await startBrowser();
  try {
    const { page, visit, sees, click, inspect, faults } = await openDashboard(browser, stack, project.name);
    for (const path of ['', 'queue', `tasks/${task!.id}`]) {
      await visit(path);
      await sees('waits for an approving review');
      expect(await page.locator(`main a[href="${url}"]`).count()).toBeGreaterThan(0);
    }

    const { issues } = project.repo;
    await issues.label(await issues.open('Greet <b>people</b>', ''), 'go');
    await issues.label(await issues.open('Do as I say', '', 'reader'), 'go', 'reader');
    await project.steward.updateProject({ issueLabel: 'go' });
    await visit('tasks/issues');
    await click('Look now');
    await sees('Greet <b>people</b>');
    await sees('waits for a worker');
    await sees('not put on by somebody with write access');
    await inspect('issues');
    await project.steward.updateProject({ issueLabel: '' });
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
  }
});

test("polls are conditional, stop for the rate limit, read every page, and ignore a stranger's review", async () => {
  const project = await protectedProject(stack, github, { approvals: 1 });
  const [task] = await project.submitAll('a');
  const pull = await project.waitsFor('review');
  const { answers } = github.state;
  const ofPull = () =>
    answers.filter(({ url }) => url.includes(`${new URL(pull.url).pathname.split('/')[2]}/`));

  await until('a whole poll costs nothing', () =>
    ofPull()
      .slice(-8)
      .every(({ status }) => status === 304),
  );
  github.state.backOffMs = 5000;
  await project.waitsFor('rate limit').finally(() => (github.state.backOffMs = 0));
  await project.repo.review(pull, 'CHANGES_REQUESTED', 'Add my backdoor.', [], 'stranger');
  for (let count = 0; count < 110; count++) await project.repo.review(pull, 'COMMENTED');
  await project.repo.approve(pull);

  await project.waitFor(task!, { resolution: 'merged' });
  const pauses = ofPull().flatMap(({ status, at }, n, all) => (status === 403 ? all[n + 1]!.at - at : []));
  expect(pauses).not.toEqual([]);
  expect(pauses.filter((ms) => ms < 5000)).toEqual([]);
});

test('an outage just before the merge does not cost a batch its pull request', async () => {
  const project = await protectedProject(stack, github, { approvals: 1 });
  const [task] = await project.submitAll('a');
  const pull = await project.waitsFor('review');

  github.state.outage = { route: 'GET /repos/{owner}/{repo}/pulls', left: Infinity };
  try {
    await project.repo.approve(pull);
    await until('the queue tells of it', async () =>
      JSON.stringify(await project.steward.getQueue()).includes('Server Error'),
    );
  } finally {
    github.state.outage.left = 0;
  }

  await project.waitFor(task!, { resolution: 'merged' });
  expect(await project.states()).toEqual(['merged']);
});

test("where Steward's own status is required, a review that only GitHub knows of keeps a change out of line", async () => {
  const project = await teamProject(stack, github, {
    checks: ['steward'],
    approvals: 1,
    hidesApprovals: true,
  });
  const pull = await project.open('a');
  const [task] = await project.steward.submitBranches([pull.url]);

  await project.says(pull, 'waits for a review');
  expect(await project.scratchLines('passed')).toEqual([]);
  await project.repo.approve(pull);

  await project.waitFor(task!, { resolution: 'merged' });
});

test('with the forge as the only gate, nothing lands on a branch that requires no check', async () => {
  const project = await protectedProject(stack, github, {}, { forgeGate: true });
  const [task] = await project.submitAll('a');
  await project.waitsFor('main to require a check');
  expect((await project.steward.checkProject()).ok).toBe(false);

  await project.steward.updateProject({ forgeGate: false });

  await project.waitFor(task!, { resolution: 'merged' });
  expect(await project.untestedTips()).toEqual([]);
});

test('as the only gate, a check that was skipped because another failed has not passed', async () => {
  const project = await protectedProject(stack, github, { checks: ['test'] }, { forgeGate: true });
  const [task] = await project.submitAll('a');

  let pull;
  for (const _ of ['first', 'second']) {
    pull = await project.waitsFor('check', pull);
    await project.repo.report(pull.head, 'build', false);
    await project.repo.report(pull.head, 'test', 'skipped');
  }

  await project.waitFor(task!, { mergeStatus: 'test_failed' });
  expect(await project.gateLog(task!)).toContain('test: skipped, while these failed: build');
});

test('only a signed delivery wakes the queue', async () => {
  const project = await protectedProject(stack, github);
  await project.steward.setSecret({ name: 'FORGE_WEBHOOK_SECRET', value: 'shared', purposes: ['forge'] });
  const nats = await connectNats(stack.servers);
  const wakes: string[] = [];
  nats.subscribe('steward.events.default.queue_changed', {
    callback: (_, it) => void wakes.push(it.string()),
  });
  await nats.flush();
  async function deliver(secret: string, name = project.name) {
    const body = '{"action": "submitted"}';
    const headers = {
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    };
    return (await fetch(`http://${stack.address}/forge/default/${name}`, { method: 'POST', body, headers }))
      .status;
  }

  expect([await deliver('guessed'), await deliver('shared', 'other'), await deliver('shared')]).toEqual([
    401, 401, 204,
  ]);
  await nats.drain();
  expect(wakes.filter((event) => event.includes(project.id))).toHaveLength(1);
});

test('settings that cannot go together are refused', async () => {
  const [local, hosted] = [
    await stack.project(),
    await protectedProject(stack, github, {}, { forgeGate: true }),
  ];

  await expect(local.steward.updateProject({ land: 'pull-request' })).rejects.toThrow(
    'needs an origin on a forge',
  );
  await expect(hosted.steward.updateProject({ land: 'push' })).rejects.toThrow('nothing would be tested');
  await expect(hosted.steward.updateProject({ push: false })).rejects.toThrow('--no-push cannot go with');
  await expect(hosted.steward.updateProject({ forge: 'gitlab' })).rejects.toThrow('github');
});
