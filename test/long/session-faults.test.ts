import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createClient, openChannel } from '@steward/api';
import { RegistryServiceDefinition } from '@steward/api/internal/agent_registry/v1/session';
import { WorkServiceDefinition } from '@steward/api/internal/task/v1/work';
import { afterEach, expect, test } from '@jest/globals';
import { isAlive, noteProcess, repository, until, useStack, waitFor } from '../harness';
import { savedWork } from '../harness/work';

const stack = useStack({ split: true });
const runners = ['runner-1', 'runner-2'];
const worktreesOn = (runner) =>
  readdir(join(stack.dataDir(runner), 'runner/sessions/default')).catch(() => []);

afterEach(() => stack.start());

/** A task whose first session makes a commit, an edit and a new file, and then waits. Later sessions note what they find. */
async function busyTask() {
  const project = await stack.project();
  await project.steward.pauseQueue();
  await project.worker(
    'w-1',
    `if [ -e "$SCRATCH/pid" ]; then git status --short > "$SCRATCH/found"; echo 1 > second; exit; fi
    ${noteProcess('pid')}; pwd > "$SCRATCH/path"
    echo 1 > committed; git add .; git commit -qm Part; echo more >> README.md; echo 1 > untracked
    ${waitFor('go')}`,
  );
  const task = await project.steward.createTask({ title: 'Busy' });
  await project.reached('go');
  const [path] = await project.scratchLines('path');
  const runner = runners.find((name) => path!.startsWith(stack.dataDir(name)))!;
  return { project, task, runner, pid: (await project.scratchLines('pid'))[0] };
}

test.each(['stop', 'kill'] as const)(
  'after a %s and a restart of its runner, a task goes on with all its work',
  async (end) => {
    const other = (name) => stack.processes[runners.find((each) => each !== name)!]!;
    const { project, task, runner, pid } = await busyTask();
    // Otherwise it might take the task over before a slow restart has saved the work.
    await other(runner).stop();

    await stack.processes[runner]![end]();
    stack.processes[runner]!.start();

    await project.waitFor(task, { status: 'review', fence: 2, attempts: 0 });
    expect(await project.scratchLines('found')).toEqual([' M README.md', '?? untracked']);
    expect(await (await savedWork(project, task)).log('%s')).toEqual(['Start', 'Part', 'Busy']);
    expect(isAlive(pid)).toBe(false);
    await until('no worktree is left', async () => (await worktreesOn(runner)).length === 0);
  },
);

test("another runner takes over a killed one's task, whose work is saved when it returns", async () => {
  const { project, task, runner, pid } = await busyTask();

  await stack.processes[runner]!.kill();
  const { commit } = await project.waitFor(task, { status: 'review', fence: 2, attempts: 0, resumeCount: 1 });
  await stack.start();

  await until('no worktree is left', async () => (await worktreesOn(runner)).length === 0);
  expect(isAlive(pid)).toBe(false);
  expect((await project.steward.getTask(task.id)).commit).toBe(commit);
  const mirror = repository(join(stack.dataDir('git'), 'mirrors', `${project.id}.git`));
  const late = await mirror.git('ls-tree', '--name-only', `refs/steward/work/${task.id}/1`);
  expect(late.split('\n')).toEqual(['README.md', 'committed', 'untracked']);
});

test('a session outlasts the death of Temporal, NATS and every other service', async () => {
  const { project, task } = await busyTask();

  process.kill(stack.servers.pids.temporal!, 'SIGKILL');
  process.kill(stack.servers.pids.nats!, 'SIGKILL');
  await Promise.all(['task', 'agent-registry', 'git'].map((name) => stack.processes[name]!.kill()));
  await project.release('go');
  await stack.start();

  await project.waitFor(task, { status: 'review', fence: 1, attempts: 0 });
  expect(await (await savedWork(project, task)).files()).toEqual(['README.md', 'committed', 'untracked']);
  await project.waitFor(await project.steward.createTask({ title: 'Next' }), { status: 'review' });
});

test('slots that a dying dispatcher reserved or claimed are used or freed', async () => {
  const project = await stack.project();
  await project.steward.pauseProject();
  await project.worker('w-1', 'true', 2);
  const task = await project.steward.createTask({ title: 'Stranded' });
  const { env } = stack.processes.task!;
  const channels = [env.STEWARD_AGENT_REGISTRY_ADDRESS!, env.STEWARD_TASK_ADDRESS!].map((address) =>
    openChannel(address),
  );
  const asService = { token: env.STEWARD_SERVICE_TOKEN!, cluster: 'default' };
  const registry = createClient(RegistryServiceDefinition, channels[0]!, asService);
  const work = createClient(WorkServiceDefinition, channels[1]!, asService);
  const session = (sessionId) => ({ projectId: project.id, agent: 'w-1', sessionId });

  await registry.reserveSession(session('s-claimed'));
  await work.claimForSession(session('s-claimed'));
  await registry.reserveSession(session('s-reserved'));

  await until('no slot is taken', async () => (await registry.listSessions({})).sessions.length === 0);
  expect(await project.steward.getTask(task.id)).toMatchObject({ resolution: 'done', fence: 1 });
  for (const channel of channels) channel.close();
});

test('work is not submitted if a message comes after its agent has ended', async () => {
  const { id: projectId, steward } = await stack.project();
  const { id: taskId } = await steward.createTask({ title: 'Nearly done' });
  const { env } = stack.processes.task!;
  const channel = openChannel(env.STEWARD_TASK_ADDRESS!);
  const work = createClient(WorkServiceDefinition, channel, {
    token: env.STEWARD_SERVICE_TOKEN!,
    cluster: 'default',
  });
  await work.claimForSession({ projectId, agent: 'w-1', sessionId: 's-ending' });
  await steward.tellTask(taskId, 'One more thing');

  expect(await work.finishSession({ taskId, fence: 1, outcome: 'completed' })).toEqual({ hasUnread: true });

  expect(await steward.getTask(taskId)).toMatchObject({
    ready: true,
    attempts: 0,
    messages: [{ state: 'queued' }],
  });
  channel.close();
});
