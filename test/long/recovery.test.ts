import { spawn } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { isAlive, noteProcess, pidOf, until, useStack, waitFor } from '../harness';
import { agentScript } from '../harness/agent-script';
import { messagesWith, runNow } from '../harness/runs';
import { savedWork } from '../harness/work';

const stack = useStack();

/** Only a person starts it, so that no scheduled run comes between a test's own. */
async function recovering(options, settings = {}) {
  const project = await stack.project(options);
  await project.steward.removeAgent('r-steward-1');
  const triggers = [{ type: 'event', event: 'custom.never' }];
  await project.steward.registerSteward({ name: 'r', stewardFocus: 'recovery', triggers, ...settings });
  return project;
}

const runUntil = (project, kind, options?) =>
  until(`recovery finds ${kind}`, async () => {
    const run = await runNow(project, 'r', options);
    return run.findings.some((it) => it.kind === kind) && run;
  });

/** A task that an outside agent has claimed and left twice. */
async function keepsGettingStuck(project, task?) {
  const { steward } = project;
  const { id } = task ?? (await steward.createTask({ title: 'Tar pit' }));
  for (let round = 0; ; round++) {
    await steward.claimTask({ id, agent: 'idler' });
    const run = await runUntil(project, 'stuck_task');
    if (round === 1) return { id, run };
  }
}

test('a task with no progress is saved, reopened and dispatched again; a dry run and a second run change nothing', async () => {
  const project = await recovering({ stuckAfterMs: 1000 });
  const { steward } = project;
  const namesake = spawn('sleep', ['600'], { argv0: 'w-1', stdio: 'ignore' });
  await project.worker(
    'w-1',
    `if [ -e untracked ]; then exit; fi
    echo 1 > committed; git add .; git commit -qm Part; echo more >> README.md; echo 1 > untracked
    ${noteProcess('pid')}; ${waitFor('never')}`,
  );
  const task = await steward.createTask({ title: 'Stalls' });
  await project.reached('never');

  const dry = await runUntil(project, 'stuck_task', { dryRun: true });
  expect(await steward.getTask(task.id)).toMatchObject({ status: 'in_progress', fence: 1, resumeCount: 0 });
  await steward.pauseProject();
  const run = await runUntil(project, 'stuck_task');
  await steward.updateProject({ stuckAfterMs: 600_000 });
  await steward.resumeProject();

  for (const { findings } of [dry, run]) {
    expect(findings).toMatchObject([{ taskId: task.id, action: 'save its work and reopen it' }]);
    expect(findings[0].ageMs).toBeGreaterThanOrEqual(1000);
  }
  await project.waitFor(task, { resolution: 'merged', fence: 2, resumeCount: 1, attempts: 0 });
  expect(await project.files()).toEqual(['README.md', 'committed', 'untracked']);
  expect(await project.read('README.md')).toBe('Example\nmore');
  expect(isAlive((await project.scratchLines('pid'))[0])).toBe(false);
  expect(isAlive(namesake.pid)).toBe(true);
  namesake.kill();
  expect(await runNow(project, 'r')).toMatchObject({ status: 'completed', findings: [] });
  expect(await messagesWith(project, '@r', `${run.id} completed`)).toMatchObject([
    { content: expect.stringContaining(task.id) },
  ]);
});

test('a renewal or a read is no progress, and an edit is', async () => {
  const project = await recovering({ stuckAfterMs: 6000 });
  const { steward } = project;
  await project.worker(
    'w-1',
    `touch "$SCRATCH/go.reached"; until [ -e "$SCRATCH/go" ]; do echo 1 >> log; sleep 0.2; done`,
  );
  const busy = await steward.createTask({ title: 'Busy' });
  await project.reached('go');
  const idle = await steward.createTask({ title: 'Idle' });
  await steward.claimTask({ id: idle.id, agent: 'idler' });

  const idler = stack.connect({ agent: 'idler' });

  const { findings } = await until('recovery finds something', async () => {
    await steward.renewClaim(idle.id, { agent: 'idler' });
    await idler.getTask(idle.id);
    const run = await runNow(project, 'r');
    return run.findings.length > 0 && run;
  });

  expect(findings).toMatchObject([{ kind: 'stuck_task', taskId: idle.id }]);
  expect(await steward.getTask(busy.id)).toMatchObject({ status: 'in_progress', fence: 1 });
  await expect(steward.completeTask(idle.id, { agent: 'idler' })).rejects.toMatchObject({
    name: 'RefusedError',
  });
  await project.release('go');
});

test('a killed agent loses no work, and its task goes on', async () => {
  const project = await recovering({});
  await project.worker(
    'w-1',
    `[ -e half ] && exit; echo 1 > half; ${noteProcess('pid')}; ${waitFor('never')}`,
  );
  const task = await project.steward.createTask({ title: 'Killed' });
  await project.reached('never');

  process.kill(pidOf((await project.scratchLines('pid'))[0]), 'SIGKILL');

  await project.waitFor(task, { resolution: 'merged', fence: 2 });
  expect(await project.files()).toContain('half');
  expect(await runNow(project, 'r')).toMatchObject({ findings: [] });
});

test('a frozen gate is ended, and its change is tested again with no blame', async () => {
  const test = `[ -e "$SCRATCH/pid" ] && exit; sh -c '${noteProcess('pid')}; touch "$SCRATCH/frozen.reached"; kill -STOP $$'`;
  const project = await recovering({ test, stuckMergeAfterMs: 1000 });
  const task = await project.submit({ a: '' });
  await project.reached('frozen');

  const { findings } = await runUntil(project, 'stuck_merge');

  expect(findings).toMatchObject([{ taskId: task.id, detail: expect.stringContaining('it was testing') }]);
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.fixesOf(task)).toEqual([]);
  expect(await project.untestedTips()).toEqual([]);
  const [pid] = await project.scratchLines('pid');
  await until('the gate has ended', () => !isAlive(pid));
});

test('a change that hangs after its push is seen to have landed, once', async () => {
  const project = await recovering({ stuckMergeAfterMs: 1000 });
  await project.hook('post-receive', waitFor('pushed'));
  const task = await project.submit({ a: '' }, { message: 'Add a' });
  await project.reached('pushed');

  const { findings } = await runUntil(project, 'stuck_merge');
  await project.release('pushed');

  expect(findings).toMatchObject([{ taskId: task.id, detail: expect.stringContaining('it was merging') }]);
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.subjects()).toEqual(['Start', 'Add a']);
});

test('at the second loss, a steward with no agent makes one recovery task and tells a person', async () => {
  const project = await recovering({ stuckAfterMs: 1000 });

  const { id, run } = await keepsGettingStuck(project);

  const [recovery] = await project.steward.listTasks({ tag: 'recovery' });
  expect(await project.steward.getTask(id)).toMatchObject({ status: 'deferred', resumeCount: 1 });
  expect(run.findings.at(-1)).toMatchObject({
    kind: 'resumed_too_often',
    action: expect.stringContaining(recovery.id),
  });
  expect(await runNow(project, 'r')).toMatchObject({ findings: [] });
  expect(await messagesWith(project, 'inbox', id)).toMatchObject([
    { content: expect.stringContaining(recovery.id) },
  ]);
});

test("at the second loss, the steward's agent reads the history, names the cause and repairs it", async () => {
  const project = await recovering({ stuckAfterMs: 1000 });
  const { steward } = project;
  const report = {
    tool: 'acs_report_outcome',
    args: { outcome: 'done', summary: 'The watcher never exits.' },
  };
  const script = agentScript(project.scratch, [{ do: [{ edit: 'no-watch', text: '1' }, report] }]);
  await steward.updateAgent('r', { provider: 'acp', command: script.command });
  const task = await steward.createTask({ title: 'Tar pit' });
  await steward.claimTask({ id: task.id, agent: 'idler' });
  await steward.handOffTask(task.id, { agent: 'idler', message: 'The tests hang for me.' });

  const { run } = await keepsGettingStuck(project, task);

  expect(script.prompts()).toMatchObject([
    { text: expect.stringMatching(/made no progress[^]*The tests hang for me/) },
  ]);
  expect(run.findings.at(-1).detail).toContain('The watcher never exits.');
  const { notes } = await project.waitFor(task, { status: 'open', ready: true });
  expect(notes.at(-1)).toMatchObject({ by: 'r', message: 'The watcher never exits.' });
  expect(await project.files()).toContain('no-watch');
});

test('a full pool holds up no run, and an agent that cannot repair a task escalates with the cause', async () => {
  await stack.connect().setPool('one', { maxSessions: 1 });
  const project = await recovering(
    { stuckAfterMs: 1000 },
    { command: 'echo It needs a licence; exit 1', pool: 'one' },
  );
  const other = await stack.project();
  await other.worker('w', waitFor('go'));
  await other.steward.updateAgent('w', { pool: 'one' });
  await other.steward.createTask({ title: 'Fills the pool' });
  await other.reached('go');

  const { id, run } = await keepsGettingStuck(project);
  expect(run.findings.at(-1).action).toContain('leave it for the next run');
  await other.release('go');
  await until('it is escalated', async () =>
    (await runNow(project, 'r')).findings[0].action.includes('tell a person'),
  );

  expect(await messagesWith(project, 'inbox', 'It needs a licence')).toMatchObject([{ taskId: id }]);
});

test("an outside agent's pushed work is kept when its task is taken away", async () => {
  const project = await recovering({ stuckAfterMs: 1000 });
  const { steward, clone } = project;
  const task = await steward.claimTask({
    id: (await steward.createTask({ title: 'Left' })).id,
    agent: 'idler',
  });
  const { url, headers } = await steward.getGitAccess();
  const config = Object.entries(headers).flatMap(([name, value]) => [
    '-c',
    `http.extraHeader=${name}: ${value}`,
  ]);
  await clone.commit({ half: '' });
  await clone.git(...config, 'push', '--quiet', url, `HEAD:refs/steward/work/${task.id}/${task.fence}`);

  await runUntil(project, 'stuck_task');

  expect(await (await savedWork(project, task)).files()).toContain('half');
});

test('restarts of the stack are no losses', async () => {
  const project = await recovering({});
  await project.worker(
    'w',
    `echo 1 >> "$SCRATCH/starts"; [ "$(wc -l < "$SCRATCH/starts")" -gt 2 ] || { ${waitFor('never')}; }`,
  );
  const task = await project.steward.createTask({ title: 'Long' });

  for (const starts of [1, 2]) {
    await project.reached('never');
    await until('its session runs', async () => (await project.scratchLines('starts')).length >= starts);
    await stack.processes.all.stop();
    await stack.start();
  }

  await project.waitFor(task, { status: 'closed', attempts: 0 });
  expect((await runNow(project, 'r')).findings.filter(({ kind }) => kind === 'lost_session')).toEqual([]);
});
