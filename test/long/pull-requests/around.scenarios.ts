import { expect, test } from '@jest/globals';
import { until, waitFor, type Stack } from '../../harness';
import type { Protection, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import { teamProject } from './projects';

/** Nothing lands around a pull request, or around its reviews. */
export function aroundScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    teamProject(stack, forge, protection, options);

  test('nothing lands around a pull request, even one that is opened late, and tasks follow what people do to it', async () => {
    const project = await create({ open: true }, { test: waitFor('gate') });
    const { repo, steward } = project;
    await project.pushBranch({ late: 'late' }, { name: 'late' });
    await project.pushBranch({ above: 'above' }, { name: 'above', from: 'HEAD' });
    const [above] = await steward.submitBranches(['above']);
    const own = await project.submit({ own: 'own' }, { name: 'own' });
    await project.reached('gate');
    const [late, ofOwn] = [await repo.openPull('late'), await repo.openPull('own')];
    await repo.requestChanges(ofOwn, 'No.');
    await project.release('gate');

    await project.says(ofOwn, 'who requested changes');
    await project.waitFor(above!, {
      mergeDetail: `it waits for ${late.url} to be merged or closed, since that is open for some of its commits`,
    });
    expect(await project.files()).toEqual(['README.md']);

    await repo.retarget(ofOwn, 'late');
    await project.waitFor(own, { resolution: 'cancelled' });
    await steward.pauseQueue();
    const [lateTask] = await steward.submitBranches([`#${late.number}`]);
    await repo.merge(late);
    await project.waitFor(lateTask!, {
      resolution: 'merged',
      mergeCommit: await project.origin.git('rev-parse', 'main'),
    });
    await steward.resumeQueue();
    await project.waitFor(above!, { resolution: 'merged' });
    await project.says(late, 'Merged past the queue');
    expect(await project.states()).toEqual(['merged', 'open']);
    await expect(steward.submitBranches([`#${late.number}`])).rejects.toThrow('is merged');
    await expect(steward.submitBranches(['#99'])).rejects.toThrow('no pull request #99');
  });

  test('neither a force-push nor a change of base lets a commit land that a reviewer has blocked', async () => {
    const project = await create({ open: true }, { review: 'forge' });
    const { repo, steward } = project;
    const lower = await project.open('lower');
    await project.pushBranch({ upper: 'upper' }, { name: 'upper', from: 'HEAD' });
    const upper = await repo.openPull('upper', { base: 'lower' });
    await repo.requestChanges(lower, 'No.');
    await repo.approve(upper);
    await repo.retarget(upper, 'main');
    const retargetedAt = Date.now();
    await project.pushBranch({ lower: 'rewritten' }, { name: 'lower' });
    await project.movesOn(lower);

    const [task] = await steward.submitBranches([upper.url]);
    await project.says(upper, 'an approving review, since its base has changed');
    // One in the very second of the change would not count.
    await until('that second is over', () => Date.now() > retargetedAt + 1000);
    await repo.approve(upper);
    await project.says(upper, `a new review of ${lower.url}`);
    expect(await project.files()).toEqual(['README.md']);
    await repo.approve(lower);

    await project.waitFor(task!, { resolution: 'merged' });
  });

  test("a stranger who closes their pull request for the team's branch does not cancel its task", async () => {
    const project = await create({ open: true });
    const { repo, steward } = project;
    await steward.pauseQueue();
    const pull = await project.open('ours', undefined, { login: 'reader' });
    const [task] = await steward.submitBranches(['ours']);
    expect(task!.pullRequestUrl).toBe(pull.url);

    await repo.close(pull, 'reader');
    await steward.resumeQueue();

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'ours']);
    expect(await project.states()).toEqual(['closed']);
  });
}
