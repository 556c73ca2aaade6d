import { expect, test } from '@jest/globals';
import { isAlive, noteProcess, sandboxModes, until, useCluster, waitFor } from '../harness';
import { evidenceScenarios } from './evidence-scenarios';

const stack = useCluster();
evidenceScenarios(stack);
const refuseBad = 'for file in bad*; do [ ! -e "$file" ] || { echo "FAIL $file"; exit 1; }; done';
const holds = async (project) => (await project.steward.getQueue()).holds.map(({ kind }) => kind);

test('many good branches land in one push, one commit each, in order', async () => {
  const project = await stack.project();
  const names = Array.from({ length: 12 }, (_, n) => `good-${n}`);
  await project.steward.updateAgent('m-steward-1', { maxConcurrentTasks: 4 });
  await project.setGate(`[ -e good-11 ] || { ${waitFor('never')}; }`);

  await project.submitFiles(names);
  await project.settle();

  expect(await project.subjects()).toEqual(['Start', ...names]);
  expect((await project.origin.git('reflog', 'main')).split('\n')).toHaveLength(2);
  expect(
    (await project.steward.listGates()).map(({ status }) => status).filter((it) => it !== 'cancelled'),
  ).toEqual(['passed']);
  await project.branchesBecome(['main']);
});

test('among many branches exactly the bad ones are ejected', async () => {
  const project = await stack.project({ test: refuseBad, slots: 4 });
  const names = Array.from({ length: 14 }, (_, n) => ([3, 4, 11].includes(n) ? `bad-${n}` : `good-${n}`));

  const tasks = await project.submitFiles(names);
  await project.settle();

  expect(await project.mergeStatuses(...tasks)).toEqual(
    names.map((name) => (name.startsWith('bad') ? 'test_failed' : 'merged')),
  );
  expect(await project.untestedTips()).toEqual([]);
  const { entries, flakes } = await project.steward.getQueue();
  const { suspicion, proof } = entries.find(({ taskId }) => taskId === tasks[11].id);
  const [alone, base, ...others] = await Promise.all(
    proof.match(/g-\w+/g).map((id) => project.steward.getGate(id)),
  );
  expect(suspicion).toContain('names "bad-11"');
  expect([alone.status, base.status, others[0].status]).toEqual(['failed', 'passed', 'failed']);
  expect(alone.taskIds).toContain(tasks[11].id);
  const { description } = (await project.fixesOf(tasks[11]))[0];
  for (const text of ['FAIL bad-11', suspicion, proof]) expect(description).toContain(text);
  expect(flakes).toEqual([]);
});

test('a gate that fails once and then passes lands, and the flake is recorded', async () => {
  const project = await stack.project({
    test: '[ ! -e a ] || [ -e "$SCRATCH/once" ] || { touch "$SCRATCH/once"; exit 1; }',
  });
  const [task] = await project.submitFiles(['a']);

  await project.waitFor(task, { resolution: 'merged' });

  expect((await project.steward.getQueue()).flakes).toMatchObject([
    { taskIds: [task.id], attempt: 1, flaky: true },
  ]);
  expect(await project.fixesOf(task)).toEqual([]);
});

test('on a red target nobody is blamed, and a change that repairs it lands', async () => {
  const project = await stack.project({
    files: { 'bad-old': 'x', 'README.md': 'r' },
    test: refuseBad,
    slots: 2,
  });
  const [good, bad] = await project.submitFiles(['good', 'bad-new']);
  await until('the target is seen to be red', async () => (await holds(project)).includes('red_target'));
  expect((await project.steward.listTasks()).filter(({ fixes }) => fixes)).toEqual([]);

  const repair = await project.submit({ 'bad-old': null });
  await project.settle();

  expect(await project.mergeStatuses(good, bad, repair)).toEqual(['merged', 'test_failed', 'merged']);
  expect(await holds(project)).toEqual([]);
  expect(await project.untestedTips()).toEqual([]);
});

test('a change that conflicts only with one ahead waits for its verdict', async () => {
  const project = await stack.project({
    files: { 'x.txt': '0\n' },
    test: `${waitFor('gate')}; ${refuseBad}`,
    slots: 2,
  });
  const branches = [
    await project.pushBranch({ 'x.txt': '1\n', bad: '' }),
    await project.pushBranch({ 'x.txt': '2\n' }),
    await project.pushBranch({ 'x.txt': '3\n' }),
  ];
  const tasks = await project.steward.submitBranches(branches);
  await project.reached('gate');
  expect((await project.steward.getQueue()).entries[1]).toMatchObject({
    mergeStatus: 'pending',
    detail: expect.stringContaining('waits for that one'),
  });

  await project.release('gate');
  await project.settle();

  expect(await project.mergeStatuses(...tasks)).toEqual(['test_failed', 'merged', 'conflict']);
  expect((await project.fixesOf(tasks[2]))[0].description).toContain('x.txt');
});

test('after three fix rounds the task is deferred for a person, who can reopen it', async () => {
  const project = await stack.project({ test: refuseBad, slots: 2 });
  // The second round changes nothing, which spends it all the same.
  await project.worker(
    'w',
    'echo >> "$SCRATCH/rounds"; [ "$(wc -l < "$SCRATCH/rounds")" -eq 2 ] || echo again >> bad',
  );
  const [task] = await project.submitFiles(['bad']);

  const { deferredReason } = await project.waitFor(task, { status: 'deferred' });

  expect(deferredReason).toMatch(/^3 fix tasks did not get it to land: .*status 1/);
  expect((await project.fixesOf(task)).map(({ status }) => status)).toEqual(['closed', 'closed', 'closed']);
  expect((await stack.cli(['status'])).stdout).toContain(task.id);

  await project.steward.updateAgent('w', { command: 'git mv bad good' });
  await project.steward.reopenTask(task.id);
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.read('good')).toContain('again');
});

test('submitting a branch again replaces its failed change and cancels the fix task', async () => {
  const project = await stack.project({ test: `[ ! -e a ] || [ -e "$SCRATCH/mended" ]`, slots: 2 });
  const [task] = await project.submitFiles(['a']);
  await project.waitFor(task, { mergeStatus: 'test_failed' });

  await project.release('mended');
  const [again] = await project.steward.submitBranches(['a']);

  expect(again.id).toBe(task.id);
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.fixesOf(task)).toMatchObject([{ resolution: 'cancelled' }]);
});

test('cancelling a root cancels its fix, and cancelling a fix hands its root to a person', async () => {
  const project = await stack.project({ test: refuseBad, slots: 2 });
  const [a, b] = await project.submitFiles(['bad-a', 'bad-b']);
  await project.settle();

  await project.steward.cancelTask(a.id);
  await project.steward.cancelTask((await project.fixesOf(b))[0].id);

  expect(await project.fixesOf(a)).toMatchObject([{ resolution: 'cancelled' }]);
  expect(await project.steward.getTask(b.id)).toMatchObject({
    status: 'deferred',
    deferredReason: expect.stringContaining('was cancelled'),
  });
});

test.each(sandboxModes)(
  'a gate that hangs and exits 0 on SIGTERM fails as a timeout, and leaves no process, %s',
  async (_, mode) => {
    const hang = `sh -c 'trap "" TERM; ${noteProcess('pids')}; sleep 600' & trap 'exit 0' TERM; wait`;
    const project = await stack.project({
      test: `[ ! -e a ] || { ${hang}; }`,
      testTimeoutMs: 1500,
      slots: 2,
      ...mode,
    });
    const [task] = await project.submitFiles(['a']);

    const { mergeDetail } = await project.waitFor(task, { mergeStatus: 'test_failed' });

    expect(mergeDetail).toContain('--test-timeout');
    const pids = await project.scratchLines('pids');
    expect(pids).not.toEqual([]);
    await until('its children are gone', () => !pids.some(isAlive), 10_000);
  },
);

test('a passing gate that prints 200 MB passes, and its log is bounded', async () => {
  const project = await stack.project({
    test: 'yes "a line of output" | head -c 200000000; echo; echo the end',
  });
  const [task] = await project.submitFiles(['a']);

  await project.waitFor(task, { resolution: 'merged' });

  const log = await project.gateLog(task);
  expect(log.length).toBeLessThan(4_000_000);
  expect(log).toMatch(/the end\n$/);
});

test.each(sandboxModes)(
  'two gates that listen on a port of their own at once both pass, %s',
  async (_, mode) => {
    const listen = `require('net').createServer().listen(process.env.PORT, '127.0.0.1', () => {
    fs.appendFileSync(process.env.SCRATCH + '/ports', process.env.PORT + '\\n');
    setInterval(() => fs.readFileSync(process.env.SCRATCH + '/ports', 'utf8').split('\\n').length > 2 && process.exit(), 20);
  })`;
    const project = await stack.project({
      files: { 'listen.js': `const fs = require('fs');\n${listen}` },
      test: 'node listen.js',
      slots: 2,
      batch: 1,
      ...mode,
    });

    const tasks = await project.submitFiles(['a', 'b']);
    await project.settle();

    expect(await project.mergeStatuses(...tasks)).toEqual(['merged', 'merged']);
    expect((await project.steward.listGates()).map(({ status }) => status)).toEqual(['passed', 'passed']);
  },
);
