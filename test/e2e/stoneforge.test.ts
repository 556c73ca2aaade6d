import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repository, useCluster } from '../harness';

const stack = useCluster();

const jsonLines = (lines: unknown[]) =>
  lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');
const task = (id: string, fields = {}) => ({ id, type: 'task', title: id, status: 'open', ...fields });
const agent = (name: string, fields: object) => ({
  id: name,
  type: 'entity',
  name,
  metadata: { agent: fields },
});
const link = (blockedId: string, blockerId: string, type = 'blocks') => ({ blockedId, blockerId, type });

async function withExport(elements: unknown[], dependencies: unknown[] = []) {
  const project = await stack.project();
  const dir = join(project.dir, 'export');
  await repository(dir).write({
    'elements.jsonl': jsonLines(elements),
    'dependencies.jsonl': jsonLines(dependencies),
  });
  return {
    ...project,
    exported: dir,
    run: async () =>
      JSON.parse(
        (await stack.cli(['import', 'stoneforge', dir, '--json', '--project', project.name])).stdout,
      ),
    byTitle: async () => Object.fromEntries((await project.steward.listTasks()).map((it) => [it.title, it])),
  };
}

test('tasks, plans, dependencies and agents come over, once, and no finished task is started', async () => {
  const triggers = [
    { type: 'cron', schedule: '0 3 * * *' },
    { type: 'event', event: 'custom.ready' },
  ];
  const project = await withExport(
    [
      task('next', { priority: 1, tags: ['api'], acceptanceCriteria: 'It works', descriptionRef: 'doc' }),
      task('done', { status: 'closed' }),
      task('started', { status: 'in_progress' }),
      task('later', { status: 'backlog' }),
      task('reviewed', { status: 'review' }),
      { id: 'doc', type: 'document', content: '# Ünï <b>\n$(text)' },
      { id: 'plan', type: 'plan', title: 'Checkout', status: 'draft' },
      agent('helper', { agentRole: 'worker', workerMode: 'persistent' }),
      agent('tidy', { agentRole: 'steward', stewardFocus: 'docs', triggers }),
    ],
    [link('next', 'done'), link('next', 'plan'), link('started', 'plan', 'parent-child')],
  );
  await project.worker('w', 'echo "$STEWARD_TASK_TITLE" >> "$SCRATCH/began"');
  const counts = { tasks: 5, plans: 1, playbooks: 0, agents: 2 };
  const none = { tasks: 0, plans: 0, playbooks: 0, agents: 0 };

  expect(await project.run()).toEqual({ created: counts, existing: none, skipped: [], stopped: [] });

  const tasks = await project.byTitle();
  const [plan] = await project.steward.listPlans();
  expect(plan).toMatchObject({ title: 'Checkout', status: 'draft' });
  expect(tasks).toMatchObject({
    next: {
      status: 'open',
      priority: 1,
      tags: ['api'],
      acceptance: 'It works',
      description: '# Ünï <b>\n$(text)',
      blockedBy: [tasks.started!.id],
    },
    done: { resolution: 'done', fence: 0 },
    started: { status: 'open', planId: plan!.id },
    later: { status: 'deferred' },
    reviewed: { deferredReason: expect.stringContaining('steward submit') },
  });
  expect(await project.steward.getAgent('helper')).toMatchObject({
    role: 'worker',
    workerMode: 'persistent',
  });
  expect(await project.steward.getAgent('tidy')).toMatchObject({ stewardFocus: 'docs', triggers });
  expect(await project.steward.getProject()).toMatchObject({ paused: false });

  await project.steward.removeAgent('w');
  await project.steward.reopenTask(tasks.later!.id);
  const edited = await project.byTitle();
  expect(await project.run()).toEqual({ created: none, existing: counts, skipped: [], stopped: [] });
  expect(await project.byTitle()).toEqual(edited);
  expect(await project.scratchLines('began')).toEqual([]);
});

test('what cannot come over is listed with its reason, and the rest does', async () => {
  const project = await withExport(
    [
      task('a', { descriptionRef: 'lost' }),
      task('b'),
      '{"id": "cut',
      task('gone', { status: 'tombstone' }),
      task('urgent', { priority: 9 }),
      task('behind'),
      task('untitled', { title: 7 }),
      { id: 'chat', type: 'message' },
      { id: 'notes', type: 'document', content: '' },
      { id: 'person', type: 'entity', name: 'operator' },
      agent('nurse', { agentRole: 'steward', stewardFocus: 'health' }),
    ],
    [
      link('a', 'b'),
      link('b', 'a'),
      link('a', 'gone'),
      link('behind', 'urgent'),
      link('a', 'b', 'relates-to'),
    ],
  );

  const { skipped } = await project.run();

  expect(Object.keys(await project.byTitle()).sort()).toEqual(['a', 'b']);
  expect(Object.fromEntries(skipped.map(({ id, reason }) => [id, reason]))).toEqual({
    'elements.jsonl:3': expect.stringContaining('not JSON'),
    gone: 'it was deleted',
    chat: 'the type "message" is not imported',
    untitled: expect.stringContaining('title is not valid'),
    'a -> gone': 'gone is not among the tasks and plans',
    'a -> b': 'the type "relates-to" is not imported',
    'b -> a': 'it would close a cycle',
    lost: 'the description of a is missing',
    urgent: expect.stringContaining('priority'),
    behind: 'it waits for urgent, which was skipped',
    person: 'operator is not an agent',
    nurse: expect.stringContaining('stewardFocus'),
    notes: 'it is the description of no task or plan',
  });
});

test('a task that could not have started there does not start here', async () => {
  const project = await withExport(
    [
      task('waiting', { status: 'blocked' }),
      task('dropped'),
      { id: 'plan', type: 'plan', title: 'Old', status: 'cancelled' },
    ],
    [link('waiting', 'approval', 'awaits'), link('dropped', 'plan', 'parent-child')],
  );

  await project.run();

  expect(await project.byTitle()).toMatchObject({
    waiting: { deferredReason: expect.stringContaining('was blocked') },
    dropped: { deferredReason: expect.stringContaining('cancelled') },
  });
});

test('a blocked task does not start because a line of the dependencies is damaged', async () => {
  const elements = [task('first'), task('waiting', { status: 'blocked' }), task('free')];
  const project = await withExport(elements, [link('free', 'first'), '{"blockedId": "waiting", "blo']);

  await project.run();

  expect(await project.byTitle()).toMatchObject({
    waiting: { status: 'deferred' },
    free: { status: 'open' },
  });
});

test('planned starts, disabled agents and playbooks come over', async () => {
  const custom = (name, fields) => agent(name, { agentRole: 'steward', stewardFocus: 'custom', ...fields });
  const steps = [{ id: 'a', title: 'Audit', stepType: 'function', runtime: 'shell', command: 'npm audit' }];
  const project = await withExport([
    task('later', { scheduledFor: '2999-01-01T00:00:00.000Z' }),
    task('due', { scheduledFor: '2020-01-01T00:00:00.000Z' }),
    { id: 'pb', type: 'playbook', name: 'audit', title: 'Audit', steps, variables: [] },
    agent('idle', { agentRole: 'worker', workerMode: 'ephemeral', maxConcurrentTasks: 2, disabled: true }),
    custom('auditor', { playbookId: 'pb' }),
    custom('writer', { playbook: 'Write the notes.', provider: 'codex' }),
    custom('lost', { playbookId: 'gone' }),
  ]);
  const { steward } = project;

  expect(await project.run()).toMatchObject({
    stopped: ['writer'],
    skipped: [{ id: 'lost', reason: 'its playbook gone was not imported' }],
  });
  expect(await project.run()).toMatchObject({ created: { playbooks: 0 }, existing: { playbooks: 2 } });

  expect(await project.byTitle()).toMatchObject({
    later: { status: 'open', ready: false, notBefore: new Date('2999-01-01') },
    due: { ready: true },
  });
  const [audit, notes] = await steward.listPlaybooks();
  expect(audit!.steps).toMatchObject([{ command: 'npm audit' }]);
  expect(notes!.steps).toMatchObject([{ instruction: expect.stringContaining('Write the notes.') }]);
  expect(await steward.getAgent('idle')).toMatchObject({ maxConcurrentTasks: 0 });
  expect(await steward.getAgent('auditor')).toMatchObject({ playbookId: audit!.id, provider: undefined });
  expect(await steward.getAgent('writer')).toMatchObject({
    playbookId: notes!.id,
    provider: 'codex',
    stopped: true,
  });
});

test.each([[[]], [[task('changed')]]])('an export made without --full is refused (%#)', async (elements) => {
  const project = await withExport(elements, [link('changed', 'a'), link('a', 'b')]);

  expect(
    await stack.cli(['import', 'stoneforge', project.exported, '--project', project.name]),
  ).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('sf export --full'),
  });
  expect(await project.byTitle()).toEqual({});
});

test('a second run finishes one that was cut short, and a wrong folder is refused', async () => {
  const project = await withExport([task('done', { status: 'closed' })]);
  const half = await project.steward.createTask({ title: 'done', key: 'stoneforge:done' });

  await project.run();

  expect(await project.steward.listTasks()).toMatchObject([{ id: half.id, resolution: 'done' }]);
  expect(await stack.cli(['import', 'stoneforge', project.scratch])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('has no elements.jsonl'),
  });
});
