import { expect, test } from '@jest/globals';
import { until, waitFor, type Stack } from '../../harness';
import type { Protection, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import { protectedProject } from './projects';

/** Steward's own rules for a batch's pull request. They make no call that the other scenarios do not, so one forge is enough. */
export function batchRuleScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    protectedProject(stack, forge, protection, options);

  test("no secret reaches a pull request's branch or its words", async () => {
    const project = await create();
    const value = 'correct horse battery';
    await project.steward.setSecret({ name: 'DEPLOY', value, purposes: ['agent'] });
    await project.worker('w', 'if [ -e leak ]; then rm leak; else echo "$DEPLOY" > leak; echo a > a; fi');

    const task = await project.steward.createTask({ title: 'Deploy', acceptance: `It takes ${value}.` });
    await project.waitFor(task, { resolution: 'merged' });

    expect((await project.repo.pulls()).map(({ body }) => body)).toEqual([
      expect.stringContaining('It takes ***.'),
    ]);
    expect(await project.origin.git('log', '--all', '-p')).not.toContain(value);
  });

  test('an open pull request is not merged by a stopped steward, and is closed for a new reviewer', async () => {
    const project = await create({ approvals: 1 });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('an approving review');

    await project.steward.stopAgent('m-steward-1');
    await project.repo.approve(pull);
    await project.waitsFor('a merge steward');
    await project.steward.updateAgent('m-steward-1', { command: 'exit 1', stopped: false });

    await project.waitFor(task!, { mergeStatus: 'rejected' });
    await until('it is closed', async () => (await project.states()).join() === 'closed');
  });

  test("where no review is required, the fix of a request for changes waits for a person's approval", async () => {
    const project = await create({ checks: ['ci/test'] });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('check');
    await project.repo.requestChanges(pull, 'Not yet.');
    await project.waitFor(task!, { mergeStatus: 'rejected' });
    await project.worker('w', 'echo mended > a');

    const [fix] = await project.fixesOf(task!);
    await project.waitFor(fix!, {
      mergeStatus: 'awaiting_approval',
      mergeDetail: 'acme sent an earlier commit back',
    });
    await project.steward.approveTask(task!.id);
    await project.repo.report((await project.waitsFor('check', pull)).head, 'ci/test', true);

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.origin.git('show', 'main:a')).toBe('mended');
  });

  test('a merge by a person during a rebuild is noticed, and lands nothing twice', async () => {
    const gate = `test ! -e other || { ${waitFor('rebuild')}; }`;
    const project = await create({ approvals: 1, upToDate: false }, { test: gate });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('review');
    await project.pushToTarget({ other: 'other' });
    await project.reached('rebuild');

    await project.repo.merge(pull);
    await project.release('rebuild');

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.subjects()).toHaveLength(3);
    expect(await project.states()).toEqual(['merged']);
  });

  test.each(['close', 'requestChanges', 'merge'] as const)(
    'a person is heeded who does this during a rebuild that ends in another pull request: %s',
    async (act) => {
      const gate = `test ! -e other || { ${waitFor('rebuild')}; }`;
      const project = await create({ approvals: 1, upToDate: false }, { test: gate });
      const [kept, cancelled] = await project.submitAll('a', 'b');
      const pull = await project.waitsFor('review');
      await project.pushToTarget({ other: 'other' });
      await project.reached('rebuild');

      await project.repo[act](pull, 'Not like this.');
      await project.steward.cancelTask(cancelled!.id);

      if (act === 'merge')
        await until('a person is told', async () => (await project.inbox()).includes('given it up'));
      else
        await project.waitFor(kept!, act === 'close' ? { status: 'deferred' } : { mergeStatus: 'rejected' });
      await project.release('rebuild');
      expect((await project.steward.getQueue()).paused).toBe(act === 'merge');
      expect(await project.states()).toHaveLength(1);
    },
  );
}
