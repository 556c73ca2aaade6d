import { createHmac } from 'node:crypto';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { until, useStack } from '../harness';
import { openDashboard, startBrowser } from '../harness/browser';
import { startGithub } from '../harness/forges/github';
import { connectNats } from '../harness/nats';
import { addFileBranches } from '../harness/repository';
import { clientScenarios } from './forge-client-scenarios';
import { githubScenarios } from './github-client-scenarios';
import { pullRequestScenarios } from './pull-requests';
import { batchRuleScenarios } from './pull-requests/batch-rules.scenarios';
import { githubIssueScenarios } from './pull-requests/github-issues.scenarios';
import { issueScenarios } from './pull-requests/issues.scenarios';
import { protectedProject, teamProject } from './pull-requests/projects';
import { staleIssueScenarios } from './stale-issue-scenarios';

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
batchRuleScenarios(stack, github);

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

test('reviews that only GitHub knows of keep a change out of line, and an approval of an earlier push is none', async () => {
  const project = await teamProject(stack, github, {
    checks: ['steward'],
    approvals: 1,
    hidesApprovals: true,
  });
  const pull = await project.open('a');
  const [task] = await project.steward.submitBranches([pull.url]);

  await project.says(pull, 'waits for a review');
  expect(await project.scratchLines('passed')).toEqual([]);
  await project.steward.pauseQueue();
  await project.repo.approve(pull);
  await project.pushBranch({ a: 'unseen' }, { name: 'a', from: 'origin/a' });
  await project.says(pull, 'waits for an approving review');
  await project.steward.resumeQueue();
  await project.repo.approve(pull);

  await project.waitFor(task!, { resolution: 'merged' });
});

test('with the forge as the only gate, a pull request is checked on the target that it lands on, and others go first if that dismisses its approval', async () => {
  const protection = { checks: ['ci/test'], approvals: 1, upToDate: false, dismissesApprovals: true };
  const project = await teamProject(stack, github, protection, {
    land: 'pull-request',
    forgeGate: true,
    test: 'false',
  });
  const { repo, steward } = project;
  const behind = await project.open('behind');
  await project.pushToTarget({ other: 'other' });
  await repo.report(behind.head, 'ci/test', true);
  await repo.approve(behind);
  const [first] = await steward.submitBranches([behind.url]);

  const updated = await project.movesOn(behind);
  await repo.report(updated.head, 'ci/test', true);
  await project.says(behind, 'waits for an approving review');
  const fresh = await project.open('fresh');
  await repo.approve(fresh);
  const [second] = await steward.submitBranches([fresh.url]);
  await project.says(fresh, 'waits for the check ci/test');
  await repo.report(fresh.head, 'ci/test', true);
  await project.waitFor(second!, { resolution: 'merged' });
  expect(await project.states()).toEqual(['open', 'merged']);

  await repo.approve(behind);
  const last = await project.movesOn(updated);
  await repo.approve(behind);
  await repo.report(last.head, 'ci/test', true);
  await project.waitFor(first!, { resolution: 'merged' });
  expect(await project.origin.git('rev-parse', 'main^{tree}')).toBe(
    await project.origin.git('rev-parse', `${last.head}^{tree}`),
  );
});

test('with no token, only a change that some pull request has had waits. With one, a blocked commit is found among many', async () => {
  const project = await teamProject(stack, github, { open: true });
  const { repo, steward } = project;
  const pull = await project.open('a');
  github.state.tokenless.add(repo.remote.url);
  const waits = ({ id }: { id: string }, words: string) =>
    until(`${id} waits for ${words}`, async () => (await steward.getTask(id)).mergeDetail?.includes(words));
  await steward.removeSecret('FORGE_TOKEN');

  await expect(steward.submitBranches([`#${pull.number}`])).rejects.toThrow('needs a token');
  const [held] = await steward.submitBranches(['a']);
  await project.waitFor(await project.submit({ b: 'b' }), { resolution: 'merged' });
  await waits(held!, `whether #${pull.number}`);

  await repo.requestChanges(pull, 'No.');
  await project.origin.git('branch', 'copy', 'a');
  const names = Array.from({ length: 11 }, (_, n) => `other-${n}`);
  await addFileBranches(project.origin, 'main', names);
  for (const name of names) await repo.openPull(name);
  await project.origin.git('branch', '--force', 'a', names[0]!);
  await steward.closeTask(held!.id);
  await steward.setSecret({ name: 'FORGE_TOKEN', value: github.tokens.writer, purposes: ['forge'] });
  const [copy] = await steward.submitBranches(['copy']);
  await waits(copy!, `a new review of ${pull.url}`);
  expect(await project.files()).toEqual(['README.md', 'b']);
  await steward.cancelTask(copy!.id);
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
