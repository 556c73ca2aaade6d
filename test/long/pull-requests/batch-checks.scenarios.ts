import { expect, test } from '@jest/globals';
import { until, type Stack } from '../../harness';
import type { Protection, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import { protectedProject } from './projects';

/** What the forge's checks do to a batch's pull request. */
export function batchCheckScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    protectedProject(stack, forge, protection, options);
  const checks = ['ci/test'];

  test("a failing check is narrowed to its culprit, with the forge's checks as the only gate", async () => {
    const project = await create({ checks }, { forgeGate: true, test: 'false' });
    const tasks = await project.submitAll('a', 'b', 'bad', 'c');

    await project.runChecks(async () => (await project.mergeStatuses(tasks[3]!))[0] === 'merged');

    expect(await project.mergeStatuses(...tasks)).toEqual(['merged', 'merged', 'test_failed', 'merged']);
    expect(await project.files()).toEqual(['README.md', 'a', 'b', 'c']);
    expect((await project.fixesOf(tasks[2]!))[0]!.description).toContain('ci/test: 3 tests fail');
    expect(await project.gateLog(tasks[2]!)).toContain('ci/test: 3 tests fail');
    await project.branchesBecome(['bad', 'main']);
    expect(await project.states()).toEqual(['closed', 'merged', 'closed', 'merged']);
  });

  test('the same pull request is rebuilt and tested again when the target moves, and when a check fails once', async () => {
    const project = await create({ checks });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('check');

    const moved = await project.pushToTarget({ other: 'other' });
    await project.repo.report(pull.head, 'ci/test', true);
    const rebuilt = await project.waitsFor('check', pull);
    expect(await project.origin.git('rev-parse', `${rebuilt.head}^`)).toBe(moved);
    await project.repo.report(rebuilt.head, 'ci/test', false);
    await project.repo.report((await project.waitsFor('check', rebuilt)).head, 'ci/test', true);

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.states()).toEqual(['merged']);
    expect(await project.untestedTips()).toEqual([]);
  });

  test('a check that is cancelled blames nobody, and runs again twice before a person is asked', async () => {
    const project = await create({ checks });
    const [task] = await project.submitAll('a');
    const seen = new Set<string>();

    const pull = await until('a person is asked', async () => {
      const [now] = await project.repo.pulls();
      const run = now && `${now.head} ${project.repo.attemptsOn?.(now.head) ?? 1}`;
      if (run && !seen.has(run)) {
        seen.add(run);
        await project.repo.report(now.head, 'ci/test', 'cancelled');
      }
      return (
        (await project.steward.getQueue()).pullRequests[0]?.waitsFor.includes('somebody must start') && now
      );
    });
    expect(seen.size).toBe(3);
    await project.repo.report(pull.head, 'ci/test', true);

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.fixesOf(task!)).toEqual([]);
    expect(await project.states()).toEqual(['merged']);
  });

  test('a check that fails on the target too blames nobody, and a repair lands', async () => {
    const project = await create({ checks });
    await project.repo.report(await project.pushToTarget({ bad: 'bad' }), 'ci/test', false);
    const [task] = await project.submitAll('a');
    await project.runChecks(async () => (await project.mergeStatuses(task!))[0] === 'failed');
    expect((await project.steward.getQueue()).holds).toMatchObject([{ kind: 'red_target' }]);

    await project.submit({ bad: null });
    await project.runChecks(async () => (await project.mergeStatuses(task!))[0] === 'merged');

    expect(await project.files()).toEqual(['README.md', 'a']);
    expect(await project.fixesOf(task!)).toEqual([]);
  });

  test('with the forge as the only gate, a message cannot skip it, a change cannot rewrite it, and a merge without it pauses', async () => {
    const project = await create({ checks }, { forgeGate: true });
    await project.waitFor(await project.submit({ '.github/workflows/ci.yml': '' }), {
      mergeStatus: 'awaiting_approval',
    });
    const task = await project.submit({ a: 'a' }, { message: 'Add a [skip ci]' });
    const pull = await project.waitsFor('check');
    expect(await project.origin.git('log', '-1', '--format=%s', pull.head)).toBe('Add a (skip ci)');
    expect(pull.title).toBe('Add a (skip ci)');

    await project.repo.merge(pull);

    await project.waitFor(task, { resolution: 'merged' });
    expect(await project.steward.getQueue()).toMatchObject({
      paused: true,
      holds: [{ kind: 'untested_landing', detail: expect.stringContaining('ci/test had not passed') }],
    });
  });
}
