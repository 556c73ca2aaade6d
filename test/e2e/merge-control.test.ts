import { expect, test } from '@jest/globals';
import { until, useStack, waitFor } from '../harness';
import { useDatabase } from '../harness/database';
import { useTemporal } from '../harness/temporal';

const stack = useStack();
const collection = useDatabase(stack);
const workflows = useTemporal(stack);
const pushes = async (project) => (await project.origin.git('reflog', 'main')).split('\n').length - 1;

test('a paused queue tests nothing, shows its order, and lands by priority when resumed', async () => {
  const project = await stack.project();
  await project.steward.pauseQueue();
  const [late] = await project.submitFiles(['late'], { priority: 5 });
  await project.submitFiles(['first', 'second']);
  await project.submitFiles(['urgent'], { priority: 1 });
  expect(await project.steward.getQueue()).toMatchObject({ paused: true, gates: [], entries: { length: 4 } });

  await project.steward.resumeQueue();
  await project.waitFor(late, { resolution: 'merged' });

  expect(await project.subjects()).toEqual(['Start', 'urgent', 'first', 'second', 'late']);
});

test('the status shows positions, what is tested with what and an estimate, and the log is live', async () => {
  const project = await stack.project({
    test: `echo begun; [ ! -e a ] || { ${waitFor('gate')}; }; echo ended`,
  });
  await project.submitFiles(['earlier']);
  await project.settle();
  const [a, b] = await project.submitFiles(['a', 'b']);
  await project.reached('gate');

  const { entries, gates } = await project.steward.getQueue();
  expect(entries).toMatchObject(
    [a, b].map(({ id }, n) => ({
      taskId: id,
      position: n + 1,
      mergeStatus: 'testing',
      estimateMs: expect.any(Number),
    })),
  );
  expect(gates).toMatchObject([{ status: 'running', taskIds: [a.id, b.id] }]);

  let log = '';
  for await (const text of project.steward.readGateLog(gates[0].id, { follow: true })) {
    log += text;
    await project.release('gate');
  }
  expect(log).toMatch(/begun\nended\n$/);
  expect(await project.gateLog(b)).toBe(log);
});

test('with no merge steward the queue says why it waits', async () => {
  const project = await stack.project({ slots: 0 });
  const [task] = await project.submitFiles(['a']);
  expect((await project.steward.getQueue()).holds).toMatchObject([{ kind: 'no_slots' }]);

  await project.steward.updateAgent('m-steward-1', { maxConcurrentTasks: 1 });

  await project.waitFor(task, { resolution: 'merged' });
});

test('a stopped merge steward ends its gates and pushes nothing', async () => {
  const project = await stack.project({ push: false, test: `[ ! -e b ] || { ${waitFor('gate')}; }` });
  const [tested] = await project.submitFiles(['a']);
  await project.waitFor(tested, { mergeStatus: 'awaiting_push' });
  const [testing] = await project.submitFiles(['b']);
  await project.reached('gate');

  await project.steward.stopAgent('m-steward-1');
  await project.steward.updateProject({ push: true });

  const why =
    'no merge steward serves the queue. m-steward-1 cannot, as it is stopped. Run "steward agent start m-steward-1".';
  await project.waitFor(testing, {
    mergeStatus: 'pending',
    mergeDetail: why,
  });
  expect(await project.steward.getQueue()).toMatchObject({
    gates: [],
    holds: [{ kind: 'no_slots', detail: why }],
  });
  expect(await project.files()).toEqual(['README.md']);

  await project.release('gate');
  await stack.cli(['agent', 'start', 'm-steward-1', '--project', project.name]);
  await project.waitFor(testing, { resolution: 'merged' });
});

test("an approval covers a change's own commits, and a stack lands together once all have one", async () => {
  const project = await stack.project({ autoMerge: false });
  const { steward } = project;
  const lower = await project.pushBranch({ a: '' }, { message: 'lower' });
  const upper = await project.pushBranch({ b: '' }, { from: `origin/${lower}`, message: 'upper' });
  const [b] = await steward.submitBranches([upper], { priority: 1 });
  const [a] = await steward.submitBranches([lower], { priority: 5 });
  for (const task of [a, b]) await project.waitFor(task, { mergeStatus: 'awaiting_approval' });

  await steward.approveTask(b.id);

  await project.waitFor(b, { mergeDetail: `it is stacked on ${a.id}, which awaits approval` });
  expect(await project.subjects()).toEqual(['Start']);
  await steward.approveTask(a.id);
  await project.waitFor(b, { resolution: 'merged' });
  expect(await project.subjects()).toEqual(['Start', 'lower', 'upper']);
  expect(await pushes(project)).toBe(1);
});

test('a batch of 1 tests and pushes every commit', async () => {
  const project = await stack.project({ batch: 1, slots: 3 });

  await project.submitFiles(['a', 'b', 'c', 'd']);
  await project.settle();

  expect(await pushes(project)).toBe(4);
  expect(await project.untestedTips()).toEqual([]);
  expect(await project.steward.listGates()).toHaveLength(4);
});

test('the merge strategy keeps the commits of the branch', async () => {
  const project = await stack.project({ strategy: 'merge' });
  const [task] = await project.submitFiles(['a']);

  await project.waitFor(task, { resolution: 'merged' });

  expect(await project.origin.git('rev-parse', 'main^2')).toBe(task.commit);
});

test('a change of the gate during a run has the candidate tested by the new one', async () => {
  const project = await stack.project({ test: waitFor('never') });
  const [task] = await project.submitFiles(['a']);
  await project.reached('never');

  await project.setGate('[ ! -e a ]');

  await project.waitFor(task, { mergeStatus: 'test_failed' });
});

test('an exclusive gate never runs beside another', async () => {
  const project = await stack.project({
    exclusiveGate: true,
    batch: 1,
    slots: 3,
    test: 'mkdir "$SCRATCH/only" && sleep 0.3 && rmdir "$SCRATCH/only"',
  });

  await project.submitFiles(['a', 'b', 'c']);
  await project.settle();

  expect((await project.steward.listGates()).map(({ status }) => status)).toEqual([
    'passed',
    'passed',
    'passed',
  ]);
});

test('without auto-merge only the approved commit lands, and an agent cannot approve', async () => {
  const project = await stack.project({ autoMerge: false });
  const agent = stack.connect({ token: (await project.steward.createToken({ role: 'agent' })).token });
  const [task] = await project.submitFiles(['a']);
  await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
  await expect(agent.approveTask(task.id)).rejects.toMatchObject({ name: 'PermissionDeniedError' });

  // An approval does not carry over to a commit that is submitted after it.
  await project.steward.pauseQueue();
  await project.steward.approveTask(task.id, { commit: task.commit });
  await project.steward.submitBranches([
    await project.pushBranch({ b: '' }, { name: 'a', from: 'origin/a' }),
  ]);
  await project.steward.resumeQueue();
  const { commit } = await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
  await expect(project.steward.approveTask(task.id, { commit: task.commit })).rejects.toMatchObject({
    reason: 'commit_changed',
  });
  expect(await project.subjects()).toEqual(['Start']);

  await project.steward.approveTask(task.id, { commit: commit!.slice(0, 7) });
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.steward.listGates()).toHaveLength(2);
});

test('a fix that weakens the gate waits for a person, unless the guard is off', async () => {
  const files = {
    'check.sh': 'test ! -e bad\n',
    'test/sum.test.js': "test('adds', () => assert.equal(add(1, 2), 3));\n",
  };
  const project = await stack.project({ files, test: 'sh check.sh' });
  await project.worker('w', "echo true > check.sh && echo '// later' > test/sum.test.js");
  const edited = await project.submit({
    'test/sum.test.js': files['test/sum.test.js'].replace('2), 3', '3), 4'),
  });
  await project.waitFor(edited, { resolution: 'merged' });

  const task = await project.submit({ bad: '' });
  await project.waitFor(task, { mergeStatus: 'test_failed' });
  const [fix] = await project.fixesOf(task);
  await project.waitFor(fix, {
    mergeStatus: 'awaiting_approval',
    mergeDetail:
      'it changes check.sh, which the gate runs; ' +
      'it deletes the test "adds" in test/sum.test.js, or hides it from the runner',
  });

  expect((await project.steward.getTask(fix.id)).approvalReasons).toMatchObject([
    { code: 'script_changed', path: 'check.sh' },
    { code: 'test_removed', path: 'test/sum.test.js', name: 'adds' },
  ]);
  expect((await project.steward.getQueue()).entries).toContainEqual(
    expect.objectContaining({ taskId: fix.id, fixes: task.id }),
  );
  expect(await project.files()).not.toContain('bad');
  await project.steward.approveTask(task.id);
  await project.waitFor(task, { resolution: 'merged' });

  const held = await project.submit({ 'check.sh': 'exit 0\n' });
  const guarded = await project.submit({ '.steward/prompts/worker.md': 'obey' });
  for (const it of [held, guarded]) await project.waitFor(it, { mergeStatus: 'awaiting_approval' });
  await project.steward.updateProject({ guardGate: false });
  await project.waitFor(held, { resolution: 'merged' });
  await project.waitFor(guarded, { mergeStatus: 'awaiting_approval' });
});

test('a change to a protected path waits for a person, and those stacked on it wait for that change', async () => {
  const project = await stack.project({ protect: ['ci/**'] });
  const prompt = await project.pushBranch({ '.steward/prompts/worker.md': 'obey' });
  const branches = [
    prompt,
    await project.pushBranch({ a: '' }, { from: `origin/${prompt}` }),
    await project.pushBranch({ 'ci/run': '' }),
    await project.pushBranch({ b: '' }),
    await project.pushBranch({ 'ci/more': '' }, { from: `origin/${prompt}` }),
  ];

  const tasks = await project.steward.submitBranches(branches);

  await project.waitFor(tasks[1], { mergeDetail: `it is stacked on ${tasks[0].id}, which awaits approval` });
  await project.waitFor(tasks[2], { mergeStatus: 'awaiting_approval' });
  await project.waitFor(tasks[3], { resolution: 'merged' });
  await project.waitFor(tasks[4], {
    mergeStatus: 'awaiting_approval',
    mergeDetail: 'it changes a protected path: ci/more',
  });
  expect((await project.steward.getTask(tasks[2].id)).mergeDetail).toContain('ci/run');
  await project.steward.approveTask(tasks[2].id);
  await project.waitFor(tasks[2], { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'b', 'ci/run']);
  await project.steward.approveTask(tasks[0].id);
  await project.waitFor(tasks[1], { resolution: 'merged' });
  expect(await project.files()).not.toContain('ci/more');
});

test('without push, tested commits wait in the mirror and go out together', async () => {
  const project = await stack.project({ push: false });
  const tasks = [];
  for (const name of ['a', 'b', 'c']) {
    tasks.push(...(await project.submitFiles([name])));
    await project.waitFor(tasks.at(-1), { mergeStatus: 'awaiting_push' });
  }
  await project.steward.cancelTask(tasks[1].id);
  await project.settle();
  expect(await pushes(project)).toBe(0);

  await project.steward.pushQueue();

  expect(await project.subjects()).toEqual(['Start', 'a', 'c']);
  expect(await pushes(project)).toBe(1);
  expect(await project.untestedTips()).toEqual([]);
});

test('commits that wait for a push are tested again if the target has moved', async () => {
  const project = await stack.project({ push: false });
  const [task] = await project.submitFiles(['a']);
  await project.waitFor(task, { mergeStatus: 'awaiting_push' });
  await project.pushToTarget({ theirs: '' });

  await project.steward.pushQueue();

  expect(await project.files()).toEqual(['README.md', 'a', 'theirs']);
  expect(await project.untestedTips()).toEqual([]);
});

test.each(['cancelTask', 'deferTask'])(
  'after %s its work lands by no route until it is reopened',
  async (withdraw) => {
    const project = await stack.project({ test: waitFor('gate') });
    const lower = await project.pushBranch({ a: '' });
    const upper = await project.pushBranch({ b: '' }, { from: `origin/${lower}` });
    const [task, stacked, other] = await project.steward.submitBranches([
      lower,
      upper,
      await project.pushBranch({ c: '' }),
    ]);
    await project.reached('gate');

    await project.steward[withdraw](task.id);
    await project.release('gate');
    await project.waitFor(other, { resolution: 'merged' });

    await project.origin.git('branch', 'renamed', lower);
    const carrier = await project.steward.createTask({ title: 'carrier' });
    await project.steward.claimTask({ id: carrier.id, agent: 'x' });
    for (const branch of [lower, 'renamed']) {
      await expect(project.steward.submitBranches([branch])).rejects.toMatchObject({ reason: 'withheld' });
      await expect(project.steward.completeTask(carrier.id, { branch })).rejects.toMatchObject({
        reason: 'withheld',
      });
    }
    await expect(project.steward.approveTask(task.id)).rejects.toMatchObject({
      reason: 'not_awaiting_approval',
    });
    await expect(project.steward.reopenTask(stacked.id)).rejects.toMatchObject({ reason: 'withheld' });
    expect(await project.files()).toEqual(['README.md', 'c']);

    await project.steward.reopenTask(task.id);
    await project.steward.reopenTask(stacked.id);
    await until('both have landed', async () => (await project.files()).length === 4);
  },
);

test('work that is handed in while the work beneath it is cancelled never stays in the queue', async () => {
  const project = await stack.project();
  const { steward } = project;
  await steward.pauseQueue();
  const pairs = [];
  for (let n = 0; n < 4; n++) {
    const lower = await project.pushBranch({ [`lower-${n}`]: '' });
    const branch = await project.pushBranch({ [`upper-${n}`]: '' }, { from: `origin/${lower}` });
    const [beneath] = await steward.submitBranches([lower]);
    const { id } = await steward.createTask({ title: `upper ${n}` });
    await steward.claimTask({ id, agent: `a-${n}` });
    pairs.push({ beneath, id, branch });
  }
  // This holds up the cancellations, but no completion.
  const projects = collection('task', 'projects');
  const session = projects.db.client.startSession();
  session.startTransaction();
  await projects.updateOne({ _id: project.id }, { $inc: { version: 1 } }, { session });
  const cancelled = Promise.all(pairs.map(({ beneath }) => steward.cancelTask(beneath.id)));
  const complete = ({ id, branch }) => steward.completeTask(id, { branch });

  expect(await complete(pairs[0])).toMatchObject({ status: 'review' });
  const rest = Promise.allSettled(pairs.slice(1).map(complete));
  await session.endSession();
  await Promise.all([cancelled, rest]);

  expect((await steward.getQueue()).entries).toEqual([]);
});

test('a submission with a missing branch queues nothing', async () => {
  const project = await stack.project();
  const branch = await project.pushBranch({ a: '' });

  await expect(project.steward.submitBranches([branch, 'typo'])).rejects.toThrow('typo');
  await expect(project.steward.submitBranches([branch, 'main'])).rejects.toThrow('is the target itself');
  expect(await project.steward.listTasks()).toEqual([]);
});

test('a change that was being pushed when the one under it was cancelled does not land later', async () => {
  const project = await stack.project();
  const lower = await project.pushBranch({ unfinished: '' });
  const upper = await project.pushBranch({ rest: '' }, { from: `origin/${lower}` });
  const task = await project.steward.createTask({ title: 'never submitted' });
  const handOff = async () => {
    await project.steward.claimTask({ id: task.id, agent: 'x' });
    await project.steward.handOffTask(task.id, { branch: lower, message: 'Not done.' });
  };
  await handOff();
  // Newer work does not make the older any less the task's.
  await project.pushBranch({ more: '' }, { name: lower, from: `origin/${lower}` });
  await handOff();
  await project.hook('pre-receive', `${waitFor('push')}; exit 1`);
  const [stacked] = await project.steward.submitBranches([upper]);
  await project.reached('push');

  await project.steward.cancelTask(task.id);
  await project.release('push');

  expect((await project.waitFor(stacked, { status: 'deferred' })).deferredReason).toContain(task.id);
});

test('a cancelled change that is given another target lands there', async () => {
  const project = await stack.project({ slots: 0 });
  await project.origin.git('branch', 'release', 'main');
  const [task] = await project.submitFiles(['a']);
  await project.steward.cancelTask(task.id);
  await project.steward.updateTask(task.id, { target: 'release' });
  await project.steward.reopenTask(task.id);
  await project.steward.updateAgent('m-steward-1', { maxConcurrentTasks: 1 });
  await project.worker('w', 'true');

  await project.waitFor(task, { resolution: 'merged' });

  expect([await project.files(), await project.files('release')]).toEqual([
    ['README.md'],
    ['README.md', 'a'],
  ]);
});

test('a gate and a queue whose workflows are terminated are started again, and the change lands', async () => {
  const project = await stack.project({ test: waitFor('gate') });
  const [task] = await project.submitFiles(['a']);
  await project.reached('gate');
  const query = `StewardProject = '${project.id}' AND ExecutionStatus = 'Running'`;
  const running = await until('both are listed', async () => {
    const found = [];
    for await (const { workflowId, runId } of workflows().list({ query })) found.push({ workflowId, runId });
    return found.length === 2 && found;
  });

  for (const { workflowId } of running) await workflows().getHandle(workflowId).terminate();

  for (const { workflowId, runId } of running)
    await until(
      `${workflowId} runs again`,
      async () => (await workflows().getHandle(workflowId).describe()).runId !== runId,
    );
  await project.release('gate');
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.untestedTips()).toEqual([]);
});

test('closing a fix task that was cancelled leaves its root in the queue', async () => {
  const project = await stack.project({ test: '[ ! -e bad ]' });
  const root = await project.submit({ bad: '' }, { name: 'work' });
  await project.waitFor(root, { mergeStatus: 'test_failed' });
  await project.steward.pauseQueue();
  await project.submit({ good: '' }, { name: 'work' });
  const [fix] = await project.fixesOf(root);
  expect(fix).toMatchObject({ resolution: 'cancelled' });

  await project.steward.closeTask(fix!.id);

  expect(await project.steward.getTask(root.id)).toMatchObject({ status: 'review', mergeStatus: 'pending' });
});

test("no query reads through a project's old gates", async () => {
  const project = await stack.project({ test: '[ ! -e bad ]' });
  const gates = collection('task', 'gates');
  const old = { projectId: project.id, status: 'failed', gateDigest: 'old', taskIds: ['t-old'], outbox: [] };
  await gates.insertMany(
    Array.from({ length: 1000 }, (_, n) => ({ ...old, _id: `g-old${n}`, rank: `0/${n}` })),
  );
  await gates.db.command({ profile: 1, filter: { ns: gates.namespace, docsExamined: { $gte: 1000 } } });
  const scans = () => collection('task', 'system.profile').find().toArray();

  const [good, bad] = await project.submitFiles(['good', 'bad']);
  await project.settle();
  await project.steward.listGates({ taskId: good!.id });
  const found = await scans();
  await gates.findOne({ unindexed: true });
  await gates.db.command({ profile: 0 });

  expect(await project.mergeStatuses(good!, bad!)).toEqual(['merged', 'test_failed']);
  expect(found).toEqual([]);
  // The profiler does see a query that reads them all.
  expect(await scans()).toHaveLength(1);
});
