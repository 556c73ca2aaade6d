import { expect, test } from '@jest/globals';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { publicEvents } from '@steward/api';
import { Client, Connection } from '@temporalio/client';
import { isAlive, noteProcess, until, useStack, waitFor } from '../harness';
import { command, cron, customSteward, endedRuns, messagesWith, on, runNow } from '../harness/runs';
import { connectNats } from '../harness/nats';

const stack = useStack();
const nothing = ['Run: `true`'];

async function withTemporal(work) {
  const connection = await Connection.connect({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
  return work(new Client({ connection })).finally(() => connection.close());
}

const schedulesOf = (agent) =>
  withTemporal(async ({ schedule }) => {
    const found = [];
    for await (const { scheduleId } of schedule.list())
      if (scheduleId.includes(agent.id)) found.push(await schedule.getHandle(scheduleId).describe());
    return found;
  });

test('every documented event starts a run, with its fields', async () => {
  const project = await stack.project({ test: 'test ! -e bad', leaseMs: 1000 });
  const { steward } = project;
  const events = Object.keys(publicEvents);
  await customSteward(project, 'all', nothing, {
    triggers: events.map((event) => on(event)),
    maxConcurrentTasks: 2,
  });

  const task = await steward.createTask({ title: 'Eventful' });
  await steward.claimTask({ id: task.id, agent: 'outsider' });
  await project.waitFor(task, { status: 'open' });
  await steward.updateProject({ leaseMs: 600_000 });
  const branch = await project.pushBranch({ good: '' });
  await steward.claimTask({ id: task.id, agent: 'outsider' });
  await steward.completeTask(task.id, { agent: 'outsider', branch });
  await project.submit({ bad: '' });
  await steward.reportError({ message: 'Broken', taskId: task.id });

  const triggers = await until('each has started a run', async () => {
    const all = (await steward.listRuns({ agent: 'all' })).map(({ trigger }) => trigger);
    return events.every((event) => all.some((it) => it.event === event)) && all;
  });
  for (const [event, fields] of Object.entries(publicEvents)) {
    const given = triggers.flatMap((it) => (it.event === event ? Object.keys(it.data) : []));
    expect({ event, given }).toEqual({ event, given: expect.arrayContaining(fields) });
  }
  await steward.removeAgent('all');
});

test('each custom steward gets a run of an event that meets its condition, once however often it comes', async () => {
  const project = await stack.project();
  const { steward } = project;
  await customSteward(project, 'any', nothing, { triggers: [on('custom.once'), on('custom.last')] });
  await customSteward(project, 'picky', nothing, { triggers: [on('custom.once', 'event.env == "live"')] });
  await steward.emitEvent({ type: 'custom.once', data: { env: 'test' } });
  const live = { type: 'custom.once', data: { env: 'live' }, requestId: 'once' };
  const { id } = await steward.emitEvent(live);
  await endedRuns(project, 'any', 2);

  expect(await steward.emitEvent(live)).toEqual({ id });
  const nats = await connectNats(stack.servers);
  const subject = 'steward.events.default.custom.once';
  const { data } = await (
    await jetstreamManager(nats)
  ).streams.getMessage('STEWARD_EVENTS', { last_by_subj: subject });
  for (let n = 0; n < 5; n++) await jetstream(nats).publish(subject, data);
  await nats.close();
  await steward.emitEvent({ type: 'custom.last' });

  expect((await endedRuns(project, 'any', 3)).map(({ trigger }) => trigger.event)).toEqual([
    'custom.once',
    'custom.once',
    'custom.last',
  ]);
  expect(await endedRuns(project, 'picky', 1)).toMatchObject([
    { status: 'completed', trigger: { eventId: id } },
  ]);
  expect((await steward.explainAgent('picky')).reasons.at(-1)).toMatch(
    /condition on the custom.once .* was false/,
  );
});

test('a condition can read the task, and built-in stewards of one focus share a run', async () => {
  const { steward } = await stack.project();
  const triggers = [on('task_created', 'task.priority == 1')];
  for (const name of ['r-2', 'r-3'])
    await steward.registerSteward({ name, stewardFocus: 'recovery', triggers });
  const ofEvents = async () => (await steward.listRuns()).filter(({ trigger }) => trigger.event);

  await steward.createTask({ title: 'Later' });
  const { id } = await steward.createTask({ title: 'Now', priority: 1 });
  await until('its run has ended', async () => (await ofEvents())[0].endedAt);

  expect(await ofEvents()).toMatchObject([
    { focus: 'recovery', status: 'completed', trigger: { data: { taskId: id } } },
  ]);
});

test('a schedule fires, never overlaps, and follows disabling, enabling and removing at once', async () => {
  const project = await stack.project();
  const { steward } = project;
  const triggers = [cron('* * * * * *')];
  await customSteward(project, 'ticker', [command(waitFor('go'))], { triggers, maxConcurrentTasks: 3 });
  const agent = await steward.getAgent('ticker');
  await project.reached('go');

  await until('it has fired twice more', async () => (await schedulesOf(agent))[0].info.numActionsTaken >= 4);
  expect(await steward.listRuns({ agent: 'ticker' })).toMatchObject([
    { status: 'running', trigger: { type: 'cron' } },
  ]);

  await steward.updateAgent('ticker', { maxConcurrentTasks: 0 });
  await project.release('go');
  await until('its schedule is gone', async () => (await schedulesOf(agent)).length === 0);
  expect(await endedRuns(project, 'ticker', 1)).toMatchObject([{ status: 'completed' }]);
  await expect(steward.runSteward('ticker')).rejects.toThrow('it is disabled');

  await steward.updateAgent('ticker', { maxConcurrentTasks: 1 });
  await until('it runs again', async () => (await steward.listRuns({ agent: 'ticker' })).length > 1);
  await steward.removeAgent('ticker');
  await until('its schedule is gone', async () => (await schedulesOf(agent)).length === 0);
});

test('Temporal fires once for a time that the clocks skip or repeat', async () => {
  const project = await stack.project();
  const year = new Date().getUTCFullYear();
  const lastSunday = (month) =>
    Date.UTC(year, month - 1, 31 - new Date(Date.UTC(year, month - 1, 31)).getUTCDay());
  await customSteward(project, 'nightly', nothing, { triggers: [cron('30 2 * * *', 'Europe/Berlin')] });
  const agent = await project.steward.getAgent('nightly');
  const { scheduleId } = await until('it has a schedule', async () => (await schedulesOf(agent))[0]);
  const timesOn = (day) =>
    withTemporal(async ({ workflowService }) => {
      const { startTime } = await workflowService.listScheduleMatchingTimes({
        namespace: 'default',
        scheduleId,
        startTime: { seconds: day / 1000 },
        endTime: { seconds: day / 1000 + 12 * 3600 },
      });
      return startTime.map(({ seconds }) => new Date(Number(seconds) * 1000).toISOString().slice(11, 16));
    });

  expect([await timesOn(lastSunday(3)), await timesOn(lastSunday(10))]).toEqual([['01:30'], ['00:30']]);
});

test('Temporal fires at the time that `agent why` names, in the zone that was given', async () => {
  const project = await stack.project();
  await customSteward(project, 'weekly', nothing, { triggers: [cron('30 9 13 * MON', 'asia/tokyo')] });
  const agent = await project.steward.getAgent('weekly');

  const { nextRunAt, state } = await project.steward.explainAgent('weekly');
  const { info } = await until('it has a schedule', async () => (await schedulesOf(agent))[0]);

  expect(state).toBe('idle');
  expect(nextRunAt.toISOString()).toMatch(/T00:30:00/);
  expect(info.nextActionTimes[0]).toEqual(nextRunAt);
});

test('the times that were missed during downtime make one run', async () => {
  const project = await stack.project();
  await customSteward(project, 'ticker', [command(waitFor('go'))], { triggers: [cron('@every 1s')] });
  const agent = await project.steward.getAgent('ticker');
  await project.steward.pauseProject();
  await until('it has a schedule', async () => (await schedulesOf(agent))[0]);
  for (const { id } of await project.steward.listRuns({ agent: 'ticker' }))
    await project.steward.cancelRun(id);

  await stack.processes.all.stop();
  await until(
    'times have been missed',
    async () => (await schedulesOf(agent))[0].info.numActionsSkippedOverlap >= 3,
  );
  await stack.start();
  await project.steward.resumeProject();
  await project.reached('go');

  expect(
    await project.steward.listRuns({ agent: 'ticker', statuses: ['queued', 'running', 'completed'] }),
  ).toHaveLength(1);
  await project.steward.removeAgent('ticker');
});

test('removing a steward ends its run and its processes, and cancels those that wait', async () => {
  const project = await stack.project();
  const { steward } = project;
  await customSteward(project, 'slow', [command(`${noteProcess('pid')}; ${waitFor('never')}`)]);
  const runs = [await steward.runSteward('slow'), await steward.runSteward('slow')];
  await project.reached('never');
  expect(await steward.explainAgent('slow')).toMatchObject({
    state: 'working',
    reasons: expect.arrayContaining(['1 of its runs is queued.']),
  });

  await steward.removeAgent('slow');

  for (const { id } of runs) expect(await steward.getRun(id)).toMatchObject({ status: 'cancelled' });
  const [pid] = await project.scratchLines('pid');
  await until('its process has ended', () => !isAlive(pid));
});

test.each([
  ['custom.again', 'steward event emit custom.again', ''],
  ['task_created', 'steward task create --title "$STEWARD_RUN_ID"', ''],
  ['error_recorded', 'steward task create --title "$STEWARD_RUN_ID"', 'exit 1'],
  ['main_branch_updated', 'echo 1 > "$STEWARD_RUN_ID"', ''],
  ['main_branch_updated', 'steward task create --title "$STEWARD_RUN_ID"', 'echo 1 > "$STEWARD_TASK_ID"'],
])('a steward that keeps triggering itself through %s is stopped: %s', async (event, script, work) => {
  const project = await stack.project();
  await customSteward(project, 'echo', [command(script)], { triggers: [on(event)] });
  if (work) await project.worker('w', work);

  await runNow(project, 'echo');

  expect(await messagesWith(project, 'inbox', 'echo is in a loop')).toMatchObject([{ kind: 'escalation' }]);
  await until('it is stopped', async () => (await project.steward.getAgent('echo')).stopped);
  expect((await endedRuns(project, 'echo', 1)).length).toBeLessThan(15);
  await project.steward.pauseProject();
  expect(await project.steward.explainAgent('echo')).toMatchObject({
    state: 'blocked',
    reasons: expect.arrayContaining([expect.stringContaining(`kept triggering itself through ${event}`)]),
  });
  expect(await stack.cli(['agent', 'start', 'echo', '--project', project.name])).toMatchObject({ status: 0 });
  expect(await project.steward.getAgent('echo')).toMatchObject({ stopped: false });
});

test.each([
  [['--cron', '0 25 * * *'], 'Did you mean "0 23 * * *"?'],
  [['--cron', '@daily', '--timezone', 'Berlin'], 'Did you mean "Europe/Berlin"?'],
  [['--on', 'task_complete'], 'Did you mean "task_completed"?'],
  [['--on', 'task_merged', '--when', 'task.priorty < 2'], 'Did you mean "priority"?'],
])('%j is refused at registration', async (flags, hint) => {
  const { name, steward } = await stack.project();

  const result = await stack.cli([
    'agent',
    'register',
    'x',
    '--project',
    name,
    '--role',
    'steward',
    '--focus',
    'recovery',
    ...flags,
  ]);

  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(hint) });
  expect(await steward.listAgents()).toHaveLength(2);
});

test("only Steward fires its own events, and a name cannot reach into NATS's subjects", async () => {
  const { steward } = await stack.project();

  await expect(steward.emitEvent({ type: 'task_merged' })).rejects.toThrow('which only Steward fires');
  await expect(steward.emitEvent({ type: 'custom.>' })).rejects.toThrow('type must be "custom."');
});
