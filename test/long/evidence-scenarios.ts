import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { until, type useCluster } from '../harness';
import { useDatabase } from '../harness/database';

const NAME = 'wobbles "$(exit)" #12';
/** It fails while a tree has `breaks`, and once for each time that the test asks for it. */
const flakySuite = `const [test, fs] = [require('node:test'), require('node:fs')];
test('is steady', () => {});
test(${JSON.stringify(NAME)}, () => {
  if (fs.existsSync('breaks')) throw new Error('wrong');
  try { fs.unlinkSync(process.env.SCRATCH + '/flake'); } catch { return; }
  throw new Error('by chance');
});`;

export function evidenceScenarios(stack: ReturnType<typeof useCluster>) {
  const collection = useDatabase(stack);
  const failedGate = (project, { id }) =>
    until('a gate fails', async () =>
      (await project.steward.listGates({ taskId: id })).findLast(({ status }) => status === 'failed'),
    );

  describe('evidence', () => {
    test('a failure points to the change whose file it names, even by an earlier commit of it', async () => {
      const project = await stack.project({
        test: '[ ! -e bad-17 ] || { echo bad-17; false; }',
        strategy: 'rebase',
        slots: 1,
      });
      const from = `origin/${await project.pushBranch({ 'bad-17': '' })}`;
      const branches = [
        await project.pushBranch({ 'bad-1': '' }),
        await project.pushBranch({ more: '' }, { from }),
      ];

      const [, bad] = await project.steward.submitBranches(branches);

      expect((await failedGate(project, bad)).suspects).toEqual([
        { taskId: bad!.id, cause: 'named', path: 'bad-17' },
      ]);
      await project.settle();
    });

    test('a flake is known once its tree has landed, and has one task until it is mended', async () => {
      const project = await stack.project({
        files: { 'a.test.js': flakySuite },
        test: 'node --test',
        autoMerge: false,
      });
      const { steward } = project;
      const flakeOnce = () => writeFile(join(project.scratch, 'flake'), '');
      const stored = async (task) =>
        collection('task', 'gates').findOne({ _id: (await failedGate(project, task)).id });
      const mends = () => steward.listTasks({ tag: 'flaky-test' });
      await flakeOnce();
      const held = await project.submit({ a: '' });
      await project.waitFor(held, { mergeStatus: 'awaiting_approval' });

      const broken = await project.submit({ breaks: '' });
      await project.waitFor(broken, { mergeStatus: 'test_failed' });

      expect(await stored(broken)).toMatchObject({ flakeRetries: 0, retestable: true, suspects: [] });
      expect((await project.fixesOf(broken))[0].description).toContain(
        `## Failed tests\n\n\`\`\`\na.test.js: ${NAME}\n`,
      );
      expect(await steward.listFlakyTests()).toEqual([]);

      await steward.updateProject({ autoMerge: true });
      await steward.approveTask(held.id);
      await project.waitFor(held, { resolution: 'merged' });
      await flakeOnce();
      const next = await project.submit({ b: '' });
      await until('both flakes count', async () => (await steward.listFlakyTests())[0]?.flakes === 2);

      expect((await stored(next))!.flakeRetries).toBeGreaterThanOrEqual(3);
      const [mend, ...others] = await mends();
      expect([mend!.title, ...others]).toEqual(['Mend the flaky test "wobbles exit 12"']);
      const listed = await stack.cli(['queue', 'flaky', '--json', '--project', project.name]);
      expect(JSON.parse(listed.stdout)).toMatchObject([{ name: NAME, file: 'a.test.js', taskId: mend!.id }]);

      await steward.closeTask(mend!.id);
      expect(await steward.listFlakyTests()).toEqual([]);
      const again = await project.submit({ breaks: 'again' });
      expect(await stored(again)).toMatchObject({
        flakeRetries: 0,
        suspects: [{ taskId: again.id, cause: 'history', path: 'breaks' }],
      });
      await project.settle();
    });

    test.each([
      ['is detected', undefined],
      ['is given', 'grep -qx "a.test.js.is quick" "$STEWARD_FAILED_TESTS" || exit 127; [ ! -e bad ]'],
    ])('probes run the failed test alone, with a command that %s', async (_, retest) => {
      const suite = `const [test, fs] = [require('node:test'), require('node:fs')];
test('is quick', () => { if (fs.existsSync('b' + 'ad')) throw new Error('wrong'); });
test('is slow', () => new Promise((resolve) => setTimeout(resolve, 2000, console.log('the slow rest'))));`;
      const files = { 'a.test.js': suite, 'package.json': '{"scripts": {"test": "node --test"}}' };
      const project = await stack.project({ files, test: 'npm test', retest, slots: 2 });

      const tasks = await project.submitFiles(['a', 'b', 'c', 'bad', 'd', 'e']);
      await project.settle();

      expect((await project.mergeStatuses(...tasks)).join()).toBe(
        'merged,merged,merged,test_failed,merged,merged',
      );
      expect(await project.untestedTips()).toEqual([]);
      const probes = (await project.steward.listGates()).filter(
        (it) => it.probeOf && it.status !== 'cancelled',
      );
      expect(new Set(probes.map(({ status }) => status))).toEqual(new Set(['passed', 'failed']));
      for (const probe of probes) {
        expect(probe.status).toBe(probe.taskIds.includes(tasks[3]!.id) ? 'failed' : 'passed');
        expect(await project.gateLog(probe)).not.toContain('the slow rest');
      }
      expect(await project.gateLog(tasks[3]!)).toContain('the slow rest');
    });
  });
}
