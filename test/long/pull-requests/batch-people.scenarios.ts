import { expect, test } from '@jest/globals';
import { until, type Stack } from '../../harness';
import type { Protection, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import { protectedProject } from './projects';

/** What people do to a batch's pull request. */
export function batchPeopleScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    protectedProject(stack, forge, protection, options);

  test('a required review is waited for and asked for, is not stuck, and does not end a pause', async () => {
    const project = await create({ approvals: 1 });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('an approving review');
    await until('a person is told', async () => (await project.inbox()).includes(pull.url));
    await project.steward.updateProject({ stuckMergeAfterMs: 100 });

    const run = await stack.cli([
      'agent',
      'run',
      'r-steward-1',
      '--wait',
      '--json',
      '--project',
      project.name,
    ]);
    expect(JSON.parse(run.stdout)).toMatchObject({ status: 'completed', findings: [] });
    await project.steward.updateProject({ stuckMergeAfterMs: 3600_000 });
    await project.steward.pauseQueue();
    await project.repo.approve(pull);
    await project.waitsFor('the queue to be resumed');
    await project.steward.resumeQueue();

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.states()).toEqual(['merged']);
  });

  test('requested changes make a fix task for the change that they are about', async () => {
    const project = await create({ approvals: 1 });
    const [good, faulty] = await project.submitAll('a', 'b');
    const pull = await project.waitsFor('review');

    await project.repo.requestChanges(pull, 'Not yet.', [{ path: 'b', body: 'Spell it out.' }]);
    await project.waitFor(faulty!, { mergeStatus: 'rejected', pullRequestUrl: pull.url });
    await project.repo.approve(await project.waitsFor('review', pull));
    await project.waitFor(good!, { resolution: 'merged' });

    const [fix] = await project.fixesOf(faulty!);
    expect(fix!.description).toContain('acme rejected the change');
    expect(fix!.description).toContain('Not yet.\n\nb:1: Spell it out.');
    // The forge will ask for the fix's approval, so Steward does not.
    expect((await project.steward.getTask(faulty!.id)).reviews).toEqual([]);
    expect(await project.files()).toEqual(['README.md', 'a']);
    expect(await project.states()).toEqual(['closed', 'merged']);
  });

  test('tasks follow a pull request that a person merges, or closes', async () => {
    const project = await create({ approvals: 1 });
    const [merged] = await project.submitAll('a');
    const first = await project.waitsFor('review');
    await project.repo.merge(first);
    await project.waitFor(merged!, {
      resolution: 'merged',
      mergeCommit: await project.origin.git('rev-parse', 'main'),
    });

    const [closed] = await project.submitAll('b');
    const second = await project.waitsFor('review', first);
    await project.repo.close(second);

    await project.waitFor(closed!, { deferredReason: `somebody closed its pull request, ${second.url}` });
    expect(await project.steward.getQueue()).toMatchObject({ paused: false, holds: [], pullRequests: [] });
    await project.branchesBecome(['b', 'main']);
  });

  test("cancelling a task closes its pull request, and somebody's push to the branch is kept but never lands", async () => {
    const project = await create({ approvals: 1 });
    const [kept, cancelled] = await project.submitAll('a', 'b');
    const first = await project.waitsFor('review');
    await project.steward.cancelTask(cancelled!.id);
    const second = await project.waitsFor('review', first);

    await project.pushBranch({ extra: 'extra' }, { name: second.branch, from: `origin/${second.branch}` });
    await until('there is a third', async () => (await project.states()).join() === 'closed,closed,open');
    await project.repo.approve((await project.repo.pulls())[2]!);

    await project.waitFor(kept!, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'a']);
    await project.branchesBecome(['b', 'main', second.branch]);
  });
}
