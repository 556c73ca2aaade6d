import { existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { until, useStack, waitFor } from '../harness';
import { command, customSteward, messagesWith, runNow, waitingAt } from '../harness/runs';
import { useTemporal } from '../harness/temporal';

const stack = useStack();
const workflows = useTemporal(stack);
const workflowOf = (id) => workflows().getHandle(`default/run/${id}/1`);
const count = (name) => command(`echo ${name} >> "$SCRATCH/steps"`);

test('a condition skips a step, and each step is an activity or a timer with its name', async () => {
  const project = await stack.project();
  const steps = ['Run: `exit 1`', 'Run: `echo 2 > two`', 'Run: `touch three`', 'Wait: 1s', 'Run: `cat two`'];
  await customSteward(project, 'c', steps, {
    front: `steps: { 1: { exitCodes: [0, 1] }, 2: { if: "steps[1].exitCode == 1" }, 3: { if: "steps[2].output != ''" } }`,
  });

  const run = await runNow(project, 'c');

  expect(run.steps.map(({ status }) => status).join()).toBe(
    'completed,completed,skipped,completed,completed',
  );
  expect(run.steps[4].output).toBe('2');
  await project.waitFor({ id: run.taskId }, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'two']);
  const { events } = await workflowOf(run.id).fetchHistory();
  const named = events.flatMap(({ activityTaskScheduledEventAttributes: activity, userMetadata }) =>
    userMetadata?.summary
      ? `${activity?.activityType.name ?? 'timer'} ${JSON.parse(String(userMetadata.summary.data))}`
      : [],
  );
  expect(named).toEqual(
    expect.arrayContaining([
      'runCommand Step 1 ("exit 1")',
      'checkCondition Step 3 ("touch three")',
      'timer Step 4 ("Wait: 1s")',
      'runCommand Step 5 ("cat two")',
    ]),
  );
});

test('a condition that cannot be worked out fails its step', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', ['Run: `echo many`', 'Run: `true`'], {
    front: 'steps: { 2: { if: "int(steps[1].output) > 3" } }',
  });

  expect(await runNow(project, 'c')).toMatchObject({
    status: 'failed',
    steps: [{}, { status: 'failed', failure: expect.stringContaining('could not be worked out') }],
  });
});

test('a question reaches the inbox, holds nothing, outlasts a restart, and lands only after a yes', async () => {
  const project = await stack.project();
  const { steward } = project;
  await customSteward(project, 'c', [command('pwd >> "$SCRATCH/paths"; echo 1 >> made'), 'Ask: Land it?']);
  const [first, second] = [await steward.runSteward('c'), await steward.runSteward('c')];

  // The steward has one slot.
  await Promise.all([waitingAt(project, first.id, 2), waitingAt(project, second.id, 2)]);
  expect((await project.scratchLines('paths')).map((path) => existsSync(path))).toEqual([false, false]);
  await until('no session runs', async () => (await steward.listSessions()).every(({ endedAt }) => endedAt));
  await stack.processes.all.kill();
  await stack.start();
  expect(await messagesWith(project, 'inbox', `steward run answer ${first.id} yes`)).toMatchObject([
    { content: expect.stringContaining('Land it?') },
  ]);

  const no = await stack.cli([
    'run',
    'answer',
    first.id,
    'no',
    '--note',
    'Not on a Friday',
    '--wait',
    '--json',
  ]);

  expect(no.status).toBe(1);
  expect(JSON.parse(no.stdout)).toMatchObject({
    status: 'cancelled',
    summary: expect.stringContaining('Not on a Friday'),
  });
  expect(await steward.listTasks()).toEqual([]);
  await expect(steward.answerRun(first.id, 'yes')).rejects.toMatchObject({ reason: 'no_question' });

  await steward.resumeRun(first.id);
  await waitingAt(project, first.id, 2);
  await steward.answerRun(first.id, 'yes');

  await project.waitFor({ id: (await steward.waitForRun(first.id)).taskId }, { resolution: 'merged' });
  expect(await project.read('made')).toBe('1');
  expect(await project.scratchLines('paths')).toHaveLength(2);
  expect(await messagesWith(project, 'inbox', `steward run answer ${first.id}`)).toHaveLength(2);
});

test('later steps can depend on an answer, and a repeated request answers no second question', async () => {
  const project = await stack.project();
  const { steward } = project;
  await customSteward(project, 'c', ['Ask: Tea?', count('tea'), 'Ask: Coffee?'], {
    front: 'steps: { 1: { exitCodes: [0, 1] }, 2: { if: "steps[1].exitCode == 0" } }',
  });
  const { id } = await steward.runSteward('c');
  await waitingAt(project, id, 1);
  await steward.answerRun(id, 'no', { requestId: 'once' });
  await waitingAt(project, id, 3);

  const { steps } = await steward.answerRun(id, 'no', { requestId: 'once' });

  expect(steps).toMatchObject([{ exitCode: 1 }, { status: 'skipped' }, { answeredBy: undefined }]);
  await expect(steward.answerRun(id, 'yes', { step: 1 })).rejects.toMatchObject({ reason: 'no_question' });
});

test('a run does not wait with work that its snapshot lacks, and its resume lands no half of it', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [
    command('touch top; git init -q nested; touch nested/file'),
    'Ask: Land?',
  ]);
  const refused = { status: 'failed', summary: expect.stringContaining('nested repository') };

  const { id, ...run } = await runNow(project, 'c');
  await project.steward.resumeRun(id);

  expect([run, await project.steward.waitForRun(id)]).toMatchObject([refused, refused]);
});

test('a setup that fails after a wait fails the next step', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', ['Run: `true`', 'Ask: Go on?', count('three')]);
  const { id } = await project.steward.runSteward('c');
  await waitingAt(project, id, 2);
  await project.steward.updateProject({ setup: 'echo no registry; false' });

  await project.steward.answerRun(id, 'yes');

  expect(await project.steward.waitForRun(id)).toMatchObject({
    status: 'failed',
    summary: expect.stringContaining('no registry'),
  });
});

test('a run that changed nothing submits nothing, though the target moved while it waited', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [`${'🦉'.repeat(200)}. Run: \`true\``, 'Ask: Done?']);
  const { id } = await project.steward.runSteward('c');
  await waitingAt(project, id, 2);
  await project.waitFor(await project.submit({ 'a.txt': 'a' }), { resolution: 'merged' });

  await project.steward.answerRun(id, 'yes');

  expect(await project.steward.waitForRun(id)).toMatchObject({ status: 'completed', taskId: undefined });
});

test("an earlier version's workflow is replaced from the records, with the same deadline, and a cancel ends it", async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [count('one'), 'Wait: 7d']);
  const { id } = await project.steward.runSteward('c');
  const { steps } = await waitingAt(project, id, 2);

  const handle = workflowOf(id);
  await workflows().start('stewardRun', {
    workflowId: handle.workflowId,
    taskQueue: 'steward-default',
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
  });
  await until('its timer runs again', async () =>
    (await handle.fetchHistory()).events.some((it) => it.timerStartedEventAttributes),
  );
  expect(await project.steward.getRun(id)).toMatchObject({ status: 'waiting', steps });

  await project.steward.cancelRun(id);

  await until('it is cancelled', async () => (await handle.describe()).status.name === 'CANCELLED');
  expect(await project.scratchLines('steps')).toEqual(['one']);
});

test('a workflow that is terminated during a step starts again, and no step runs twice', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [
    count('one'),
    command(`echo two >> "$SCRATCH/steps"; ${waitFor('go')}`),
  ]);
  const { id } = await project.steward.runSteward('c');
  await project.reached('go');

  await workflowOf(id).terminate();
  await project.release('go');

  expect(await project.steward.waitForRun(id)).toMatchObject({ status: 'completed' });
  expect(await project.scratchLines('steps')).toEqual(['one', 'two']);
});

test("a step's count of retries outlasts its runner", async () => {
  const project = await stack.project();
  const step = `echo 1 >> "$SCRATCH/tries"; [ "$(wc -l < "$SCRATCH/tries")" != 2 ] || { ${waitFor('never')}; }; false`;
  await customSteward(project, 'c', [command(step)], { front: 'retries: 1' });
  const { id } = await project.steward.runSteward('c');
  await project.reached('never');

  await stack.processes.all.kill();
  await stack.start();

  // The first try, the retry that was cut short, and that retry again.
  expect(await project.steward.waitForRun(id)).toMatchObject({ status: 'failed', steps: [{ tries: 3 }] });
});
