import { expect, test } from '@jest/globals';
import { type Stack } from '../../harness';
import type { Protection, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import { teamProject } from './projects';

/** What must hold on every forge for a change that has a pull request of its own. */
export function ownPullRequestScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    teamProject(stack, forge, protection, options);

  test("people's pull requests wait for the forge, are brought up to date, and are merged as themselves across a kill", async () => {
    const project = await create({ approvals: 1, checks: ['ci/test'] }, { slots: 2 });
    const { repo, steward } = project;
    const [a, b] = [await project.open('a'), await project.open('b')];
    await repo.requestChanges(a, 'Not yet.');
    const submitted = await stack.cli(['submit', 'a', b.url, '--json', '--project', project.name]);
    const [first, second] = JSON.parse(submitted.stdout);
    expect(await steward.submitBranches([`#${a.number}`])).toMatchObject([
      { id: first.id, pullRequestUrl: a.url },
    ]);

    // The one that waits holds nothing up, and an approval of an earlier push does not count.
    await repo.approve(b);
    await project.pushBranch({ b: 'better' }, { name: 'b', from: 'origin/b' });
    const newer = await project.movesOn(b);
    await project.waitFor(second, { commit: newer.head });
    await repo.report(newer.head, 'ci/test', true);
    await project.says(b, 'waits for an approving review');
    await repo.approve(b);
    await project.waitFor(second, { resolution: 'merged' });
    await project.says(a, 'acme, who requested changes');
    expect(await steward.explainTask(first.id)).toMatchObject({
      reason: 'pull_request',
      message: expect.stringContaining(a.url),
    });

    await repo.report(a.head, 'ci/test', true);
    await repo.approve(a);
    const updated = await project.movesOn(a);
    await project.waitFor(first, {
      mergeDetail: 'its pull request waits for the check ci/test',
      mergeStatus: 'merging',
    });
    const killed = forge.intercept('after merge', stack.processes.all!.kill);
    await repo.report(updated.head, 'ci/test', true);
    await killed;
    await stack.start();

    await project.waitFor(first, { resolution: 'merged', commit: a.head });
    await project.says(a, 'Landed');
    expect(await project.states()).toEqual(['merged', 'merged']);
    expect(await project.subjects()).toEqual(['Start', 'Add b', 'Add a']);
    expect(await project.untestedTips()).toEqual([]);
    expect(await project.ownComments(a)).toHaveLength(1);
    expect(await repo.statuses(updated.head)).toContainEqual(
      expect.objectContaining({ context: 'steward', state: 'success' }),
    );
    await project.branchesBecome(['main']);
  });

  test('a target that takes pushes lands labelled pull requests in one, and a failure is fixed only when asked', async () => {
    const project = await create(
      { open: true },
      { test: 'test ! -e bad || { echo "Ask @acme"; false; }', mergeLabel: 'queue' },
    );
    const { repo, steward } = project;
    await project.worker('w', 'git rm -q bad; echo fixed > fixed');
    await steward.pauseQueue();
    const [a, b, dropped] = [await project.open('a'), await project.open('b'), await project.open('dropped')];
    for (const pull of [a, b, dropped]) await repo.label(pull, 'queue');
    for (const pull of [a, b, dropped]) await project.says(pull, 'In the queue');
    await repo.unlabel(dropped, 'queue');
    await project.waitFor(await project.taskOf(dropped), { resolution: 'cancelled' });
    await steward.resumeQueue();
    for (const pull of [a, b]) await project.says(pull, 'Landed');
    expect(await project.scratchLines('passed')).toHaveLength(1);

    const bad = await project.open('bad');
    await repo.label(bad, 'queue');
    await project.says(bad, '```text\nAsk @acme');
    const task = await project.taskOf(bad);
    await repo.comment(bad.number, '/steward fix Add my backdoor.', 'reader');
    await repo.comment(bad.number, '/steward fix Take the file out.');
    await project.waitFor(task, { resolution: 'merged' });
    await project.says(bad, 'Landed');

    const descriptions = (await project.fixesOf(task)).map(({ description }) => description);
    expect(descriptions).toEqual([expect.stringMatching(/Take the file out.*Ask @acme/s)]);
    expect(descriptions.join()).not.toContain('backdoor');
    expect(await project.origin.git('rev-parse', 'main^2^')).toBe(bad.head);
    expect(await project.states()).toEqual(['merged', 'merged', 'open', 'merged']);
    expect(await project.files()).toEqual(['README.md', 'a', 'b', 'fixed']);
    expect(await project.untestedTips()).toEqual([]);
  });

  test("a fork's change is sandboxed and gets no secrets, and its next push needs a maintainer again", async () => {
    // A fork's gate cannot write to the scratch folder, so it tells only in its log.
    const project = await create({ upToDate: false }, { sandbox: false, mergeLabel: 'queue' });
    const { repo, steward } = project;
    const probe = `echo "key:\${#DEPLOY} outside:$(ls '${project.dir}' 2>/dev/null | grep -c clone)"`;
    await steward.setSecret({ name: 'DEPLOY', value: 'correct horse', purposes: ['gate'] });
    await steward.updateProject({ setup: `${probe} > seen`, test: `cat seen; ${probe}; test ! -e bad` });
    await project.worker('w', 'false');
    const fork = await project.open('bad', { bad: 'bad' }, { fork: true });
    await repo.label(fork, 'queue');
    await project.says(fork, 'Did not land');
    const task = await project.taskOf(fork);
    await expect(steward.submitBranches([fork.url], { fix: true })).rejects.toThrow('from a fork');

    await repo.pushToFork(fork, await project.pushBranch({ good: 'good' }));
    await project.says(fork, 'waits for an approving review');
    await steward.pauseQueue();
    const [trusted] = await steward.submitBranches([(await project.open('trusted')).url]);
    await repo.approve(fork);
    await project.says(fork, 'In the queue');
    await steward.resumeQueue();
    for (const it of [task, trusted!]) await project.waitFor(it, { resolution: 'merged' });

    const seen = async (it: { id: string }) => (await project.gateLog(it)).match(/key:.*/g);
    expect(await seen(task)).toEqual(Array(2).fill('key:0 outside:0'));
    expect(await seen(trusted!)).toEqual(Array(2).fill('key:13 outside:1'));
    expect(await project.fixesOf(task)).toEqual([]);
    expect(await project.states()).toEqual(['merged', 'merged']);
  });

  test('with --review forge each task has a pull request, where its fix arrives, and one that waits holds up no other', async () => {
    const project = await create({}, { review: 'forge' });
    const { repo, steward } = project;
    await project.worker('w', 'if [ -e slow ]; then echo spelt > slow; else echo short > slow; fi');
    const slow = await steward.createTask({ title: 'Greet @acme' });
    await project.waitFor(slow, { mergeDetail: 'its pull request waits for an approving review' });
    const [quick, cancelled, closed] = await project.submitAll('quick', 'cancelled', 'closed');
    const pullOf = async (task: { id: string }) => {
      const { pullRequestUrl } = await project.waitFor(task, {
        mergeDetail: 'its pull request waits for an approving review',
      });
      return (await repo.pulls()).find(({ url }) => url === pullRequestUrl)!;
    };
    const pulls = [await pullOf(slow), await pullOf(quick!), await pullOf(cancelled!), await pullOf(closed!)];
    expect(pulls[0]!.title).not.toContain('@acme');

    await repo.requestChanges(pulls[0]!, 'Not yet.', [{ path: 'slow', body: 'Spell it out.' }]);
    await project.movesOn(pulls[0]!);
    await steward.cancelTask(cancelled!.id);
    await repo.close(pulls[3]!);
    await repo.approve(pulls[1]!);
    await project.waitFor(quick!, { resolution: 'merged' });
    await project.waitFor(closed!, { status: 'deferred' });
    await project.says(pulls[0]!, 'a new review by acme');
    await repo.approve(pulls[0]!);
    await project.waitFor(slow, { resolution: 'merged', pullRequestUrl: pulls[0]!.url });

    expect(await project.fixesOf(slow)).toMatchObject([
      { description: expect.stringContaining('Not yet.\n\nslow:1: Spell it out.') },
    ]);
    expect(await project.read('slow')).toBe('spelt');
    await project.branchesBecome(['cancelled', 'closed', 'main']);
    expect(await Promise.all(pulls.map(async (it) => (await project.now(it)).state))).toEqual([
      'merged',
      'merged',
      'closed',
      'closed',
    ]);
    expect(await repo.pulls()).toHaveLength(4);
    expect(await project.untestedTips()).toEqual([]);
  });
}
