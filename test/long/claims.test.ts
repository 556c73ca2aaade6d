import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { MongoClient } from 'mongodb';
import { until, useStack, waitFor } from '../harness';
import { useDatabase } from '../harness/database';

const stack = useStack();
const collection = useDatabase(stack);

async function asAgent(project) {
  const { token } = await project.steward.createToken({ role: 'agent' });
  return stack.connect({ token, project: project.name });
}

const closing = [];
afterAll(() => Promise.all(closing.map((it) => it.close())));

/** A client whose calls carry `steward-agent`, unless `agent` is undefined. */
function naming(agent, service, token) {
  const channel = openChannel(stack.address);
  closing.push(channel);
  return createClient(service, channel, { token, headers: () => (agent ? { 'steward-agent': agent } : {}) });
}

async function pushWork(project, client, { id, fence }, files) {
  const { url, headers } = await client.getGitAccess();
  await project.clone.commit(files);
  return project.clone.tryGit([
    '-c',
    `http.extraHeader=Authorization: ${headers.Authorization}`,
    'push',
    url,
    `HEAD:refs/steward/work/${id}/${fence}`,
  ]);
}

test('of 50 connections that claim one task, one wins', async () => {
  const project = await stack.project();
  const { id } = await project.steward.createTask({ title: 'wanted' });

  const results = await Promise.allSettled(
    Array.from({ length: 50 }, (_, n) =>
      stack.connect({ project: project.name }).claimTask({ id, agent: `agent-${n}` }),
    ),
  );

  const winners = results.filter((result) => result.status === 'fulfilled');
  expect(winners).toMatchObject([{ value: { fence: 1, status: 'in_progress' } }]);
  for (const { reason } of results.filter((result) => result.status === 'rejected')) {
    expect(reason.message).toBe(`${id} is claimed by ${winners[0].value.assignee}`);
  }
  await expect(project.steward.claimTask({ id, agent: winners[0].value.assignee })).rejects.toMatchObject({
    reason: 'already_claimed',
    message: expect.stringContaining(`you hold ${id} already`),
  });
});

test('racing callers each get a different next task', async () => {
  const { steward } = await stack.project();
  await steward.importTasks('{"title": "t"}\n'.repeat(60));

  const claimed = await Promise.all(
    Array.from({ length: 60 }, (_, n) => steward.claimTask({ agent: `agent-${n % 6}` })),
  );

  expect(new Set(claimed.map(({ id }) => id)).size).toBe(60);
  expect((await steward.listAgents({ role: 'worker' })).map(({ outside }) => outside)).toEqual(
    Array(6).fill(true),
  );
});

test('an agent that returns after losing its lease has its writes and pushes refused', async () => {
  const project = await stack.project({ leaseMs: 1000 });
  const [first, second] = [await asAgent(project), await asAgent(project)];
  await project.steward.createTask({ title: 'contested' });
  const stale = await first.claimTask({ agent: 'first' });
  await project.waitFor(stale, { status: 'open', resumeCount: 1 });
  await project.steward.updateProject({ leaseMs: 600_000 });
  const { id } = await second.claimTask({ agent: 'second' });

  const lost = { reason: 'claim_lost', message: `you do not hold ${id}: second holds it under fence 2` };
  await expect(first.completeTask(id, { agent: 'first' })).rejects.toMatchObject(lost);
  await expect(first.updateTask(id, { title: 'mine' })).rejects.toMatchObject(lost);
  await expect(first.renewClaim(id, { agent: 'second', fence: 2 })).rejects.toMatchObject(lost);
  await expect(project.steward.handOffTask(id, { fence: 1, message: 'm' })).rejects.toMatchObject(lost);
  for (const fence of [1, 2])
    expect((await pushWork(project, first, { id, fence }, { 'a.txt': 'stale' })).status).not.toBe(0);

  expect(await second.completeTask(id, { noChanges: true })).toMatchObject({
    title: 'contested',
    resolution: 'done',
    assignee: 'second',
  });
});

test('an agent whose claim lapsed gets it back if nobody took the task', async () => {
  const project = await stack.project({ leaseMs: 1000 });
  await project.steward.createTask({ title: 'slow' });
  const task = await project.steward.claimTask({ agent: 'slow' });
  await project.waitFor(task, { status: 'open' });

  await expect(project.steward.renewClaim(task.id, { agent: 'other' })).rejects.toMatchObject({
    reason: 'claim_lost',
  });
  expect(await project.steward.renewClaim(task.id, { agent: 'slow' })).toMatchObject({
    status: 'in_progress',
    fence: 1,
  });
});

test.each([
  ['agent', undefined, ['a', 'b']],
  ['agent', 'a', ['a']],
  ['operator', undefined, []],
  ['operator', 'b', ['b']],
  ['operator', '*', ['a', 'b']],
])('a call to another service by an %s token that names %s renews %j', async (role, named, renewed) => {
  const { steward, id: project } = await stack.project();
  const [{ token }, witness] = [
    await steward.createToken({ role }),
    await steward.createToken({ role: 'agent' }),
  ];
  await steward.importTasks('{"title": "t"}\n'.repeat(3));
  const claims = [];
  for (const [agent, its] of [
    ['a', token],
    ['b', token],
    ['witness', witness.token],
  ])
    claims.push(await stack.connect({ token: its, project }).claimTask({ agent }));
  // Activity is sent in order, so once the witness's has arrived, all earlier calls have been counted.
  async function settled() {
    const sent = Date.now();
    await naming(undefined, LockServiceDefinition, witness.token).listLocks({ project });
    await until(
      'the witness is renewed',
      async () => +(await steward.getTask(claims[2].id)).leaseExpiresAt! > sent + 600_000,
    );
    return steward.listTasks();
  }
  await stack.connect({ token: witness.token, project }).listTasks();
  await until(
    'the claims were counted',
    async () => (await steward.getTask(claims[2].id)).leaseExpiresAt! > claims[2].leaseExpiresAt,
  );
  const before = await settled();

  await naming(named, LockServiceDefinition, token).listLocks({ project });

  const renewedIn = (tasks) =>
    tasks
      .slice(0, 2)
      .filter((task, n) => task.leaseExpiresAt > before[n].leaseExpiresAt!)
      .map((it) => it.assignee);
  // An earlier call of the witness may still be on its way, and pass for the next.
  await until('they are renewed', async () => renewedIn(await steward.listTasks()).length >= renewed.length);
  expect(renewedIn(await settled())).toEqual(renewed);
});

test('the time that the services were frozen is added to a claim', async () => {
  const project = await stack.project({ leaseMs: 4000 });
  await project.steward.createTask({ title: 'asleep' });
  const task = await project.steward.claimTask({ agent: 'asleep' });

  process.kill(stack.processes.all.pid, 'SIGSTOP');
  await sleep(task.leaseExpiresAt!.getTime() - Date.now() + 1000);
  process.kill(stack.processes.all.pid, 'SIGCONT');
  const woke = Date.now();
  await project.waitFor(task, { status: 'open' });

  const expiry = (await project.steward.getTaskHistory(task.id)).find(
    ({ action }) => action === 'lease_expired',
  );
  expect(expiry!.at!.getTime() - woke).toBeGreaterThan(2500);
});

test('a handoff unassigns, keeps the work and the note, and the next agent lands it', async () => {
  const project = await stack.project();
  const [first, second] = [await asAgent(project), await asAgent(project)];
  await project.steward.createTask({ title: 'Two hands' });
  const task = await first.claimTask({ agent: 'first' });
  await pushWork(project, first, task, { 'a.txt': 'half' });

  expect(await first.handOffTask(task.id, { message: 'b.txt is left' })).toMatchObject({
    status: 'open',
    ready: true,
    assignee: undefined,
    branch: `agent/first/${task.id}-two-hands`,
    commit: await project.clone.git('rev-parse', 'HEAD'),
    notes: [{ by: 'first', message: 'b.txt is left' }],
  });

  await pushWork(project, second, await second.claimTask({ agent: 'second' }), { 'b.txt': 'rest' });
  await second.completeTask(task.id);
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'a.txt', 'b.txt']);
});

test('an outside agent completes a task with a branch of the origin', async () => {
  const project = await stack.project();
  const task = await project.steward.createTask({ title: 'From outside' });
  await project.steward.claimTask({ agent: 'outsider' });
  await expect(project.steward.completeTask(task.id, { agent: 'outsider', branch: 'typo' })).rejects.toThrow(
    'typo',
  );

  await project.steward.completeTask(task.id, {
    agent: 'outsider',
    branch: await project.pushBranch({ 'a.txt': 'a' }),
    summary: 'Added a.',
  });

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.origin.git('log', '-1', '--format=%B')).toMatch(/^Change a\.txt\n\nSteward-Task/);
});

test('a disabled agent cannot claim', async () => {
  const { steward } = await stack.project();
  await steward.createTask({ title: 'a' });
  await steward.registerWorker({ name: 'off', maxConcurrentTasks: 0 });

  await expect(steward.claimTask({ agent: 'off' })).rejects.toMatchObject({ reason: 'agent_disabled' });
});

test('a name belongs to one token until that is revoked, the name is idle, or the agent is removed', async () => {
  const { steward, id: project } = await stack.project();
  const tokens = await Promise.all([0, 1, 2].map(() => steward.createToken({ role: 'agent' })));
  const [first, second, third] = tokens.map(({ token }) => stack.connect({ token, project }));
  const taken = { reason: 'name_taken', message: expect.stringContaining('Choose another name') };
  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  closing.push(mongo);
  const records = mongo.db('steward_agent_registry').collection('presence');
  const idle = () =>
    records.updateOne({ projectId: project, name: 'ada' }, { $set: { lastActivityAt: new Date(0) } });

  const created = await naming('ada', TaskServiceDefinition, tokens[0].token).createTask({
    project,
    title: 't',
  });
  expect(created.task.createdBy).toBe('ada');
  await expect(second.claimTask({ agent: 'ada' })).rejects.toMatchObject(taken);
  await expect(
    naming('ada', TaskServiceDefinition, tokens[1].token).createTask({ project, title: 't' }),
  ).rejects.toMatchObject(taken);

  const { id } = await first.claimTask({ agent: 'ada' });
  const isFree = () => idle().then(() => second.setPresence({ agent: 'ada' }));
  for (const _ of [1, 2, 3]) await expect(isFree()).rejects.toMatchObject(taken);
  await expect(isFree()).rejects.toThrow(`steward task handoff ${id}`);

  // An operator acts for the agent, which keeps its name and goes on with the claim.
  expect(await steward.setPresence({ agent: 'ada', purpose: 'Told to' })).toMatchObject({
    purpose: 'Told to',
  });
  await steward.handOffTask(id, { message: 'again' });
  await steward.claimTask({ id, agent: 'ada' });
  await first.completeTask(id, { agent: 'ada', noChanges: true });
  await until('the idle name is free', isFree);

  await expect(third.setPresence({ agent: 'ada' })).rejects.toMatchObject(taken);
  await steward.revokeToken(tokens[1].id);
  await third.setPresence({ agent: 'ada' });
  const asAda = naming('ada', TaskServiceDefinition, tokens[2].token);
  await asAda.createTask({ project, title: 't' });
  await steward.removeAgent('ada');
  await first.setPresence({ agent: 'ada' });
  // No event tells the task service of this.
  await until('the task service knows who has the name', async () => {
    await expect(asAda.createTask({ project, title: 't' })).rejects.toMatchObject(taken);
    return true;
  });

  const racing = await Promise.allSettled([first, third].map((it) => it.setPresence({ agent: 'new' })));
  expect(racing.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});

test("the names of Steward's own agents are theirs alone, and a session has no other", async () => {
  const project = await stack.project();
  const agent = await asAgent(project);
  await project.worker('w', `echo "$STEWARD_TOKEN" > "$SCRATCH/token"; ${waitFor('done')}`);
  const task = await project.steward.createTask({ title: 't' });
  await project.reached('done');
  const [token] = await project.scratchLines('token');
  const session = stack.connect({ token, project: project.id });
  const taken = { reason: 'name_taken' };

  for (const name of ['w', 'm-steward-1', 'admin'])
    await expect(agent.claimTask({ agent: name })).rejects.toMatchObject(taken);
  await expect(session.claimTask({ agent: 'other' })).rejects.toMatchObject(taken);
  await expect(naming('other', TaskServiceDefinition, token).getTask({ id: task.id })).rejects.toMatchObject(
    taken,
  );
  expect(await session.setPresence({ agent: 'w', purpose: 'p' })).toMatchObject({
    taskIds: [task.id],
    purpose: 'p',
  });
  expect(await session.acquireLocks(task.id, ['a'])).toMatchObject([{ agent: 'w' }]);

  await project.release('done');
  await until('the session is gone', async () => (await project.steward.listPresence()).length === 0);
  expect(await project.steward.listLocks()).toEqual([]);
});

test('presence is listed and streamed, and any call counts as activity', async () => {
  const project = await stack.project();
  const agent = await asAgent(project);
  const stream = project.steward.watchPresence()[Symbol.asyncIterator]();
  const shows = async (wanted) => {
    while (!(await stream.next()).value.some(wanted));
  };
  expect((await stream.next()).value).toEqual([]);

  await agent.setPresence({ agent: 'ada', purpose: 'Add OAuth', application: 'web', component: 'auth' });
  const { lastActivityAt } = await agent.setPresence({ agent: 'ada', component: '' });
  await agent.listProjects();
  await shows((it) => it.lastActivityAt > lastActivityAt!);
  await project.steward.createTask({ title: 't' });
  const { id } = await agent.claimTask({ agent: 'ada' });

  expect(await agent.listPresence()).toMatchObject([
    { agent: 'ada', taskIds: [id], purpose: 'Add OAuth', application: 'web', component: '' },
  ]);
  await shows((it) => it.taskIds.includes(id));
  await stream.return!();

  // What an operator does for an agent, and a push, renew all of the agent's claims.
  const { steward } = project;
  await steward.importTasks('{"title": "t"}\n'.repeat(4));
  const [watched, other] = [{ id }, await agent.claimTask({ agent: 'ada' })];
  const own = await steward.claimTask({ agent: 'bob' });
  const { token } = await steward.createToken({ role: 'agent' });
  const witness = stack.connect({ token, project: project.id });
  const { id: witnessed } = await witness.claimTask({ agent: 'witness' });
  const expiry = async (id) => +(await steward.getTask(id)).leaseExpiresAt!;
  // Activity is sent in order, so once the witness's has arrived, all earlier calls have been counted.
  async function settle() {
    const before = await expiry(witnessed);
    await witness.listLocks();
    await until('the witness is renewed', async () => (await expiry(witnessed)) > before);
  }
  await settle();

  for (const [what, { id }, act] of [
    ['setting presence', watched, () => steward.setPresence({ agent: 'ada' })],
    ['claiming', watched, () => steward.claimTask({ agent: 'ada' })],
    ['locking', watched, () => steward.acquireLocks(other.id, ['a'])],
    ['unlocking', watched, () => steward.releaseLocks(other.id)],
    ['a named connection', own, () => stack.connect({ agent: 'bob' }).listProjects()],
  ] as const) {
    await settle();
    const before = await expiry(id);
    await act();
    await until(`${what} renews`, async () => (await expiry(id)) > before);
  }

  const access = await agent.getGitAccess();
  await settle();
  const before = await expiry(watched.id);
  await pushWork(project, { getGitAccess: () => access }, other, { 'a.txt': 'a' });
  await until('a push renews', async () => (await expiry(watched.id)) > before);
});

test('a task that waits for its files is overtaken three times, and then they are kept for it', async () => {
  const project = await stack.project();
  const { steward } = project;
  await steward.createTask({ title: 'held', files: ['src/a'] });
  const held = await steward.claimTask({ agent: 'outsider' });
  const files = [...Array(40).fill('src/a'), 'src', 'src/b', 'src/c', 'src/d', 'src/e', 'docs'];
  const tasks = await steward.importTasks(
    files.map((file) => JSON.stringify({ title: file, files: [file] })).join('\n'),
  );
  expect((await stack.cli(['task', 'ready', '--limit', '1', '--project', project.name])).stderr).toBe(
    `note: ${tasks[0].id}  files_in_use: It waits for ${held.id}, which is changing src/a. Next: steward task history ${held.id}\n`,
  );
  await project.worker('w', 'echo "$STEWARD_TASK_TITLE" >> "$SCRATCH/order"');

  await project.waitFor(tasks.at(-1), { status: 'closed' });
  expect(await project.scratchLines('order')).toEqual(['src/b', 'src/c', 'src/d', 'docs']);
  await Promise.all(tasks.slice(0, 40).map(({ id }) => steward.cancelTask(id)));
  await steward.completeTask(held.id, { noChanges: true });

  await project.waitFor(tasks.at(-2), { status: 'closed' });
  expect((await project.scratchLines('order')).slice(4)).toEqual(['src', 'src/e']);
});

test('an import that was killed holds no key, and running it again makes each task once', async () => {
  const { id: projectId, steward } = await stack.project();
  const file = Array.from({ length: 4500 }, (_, key) => JSON.stringify({ title: 't', key })).join('\n');
  const tasks = collection('task', 'tasks');
  const killed = steward.importTasks(file).catch(() => 'killed');
  await until('the import has begun', () => tasks.findOne({ projectId }));
  await stack.processes.all!.kill();
  await killed;
  // It would be given 30 seconds to show that it is alive.
  await collection('task', 'imports').updateMany({ projectId }, { $set: { touchedAt: new Date(0) } });
  await stack.start();

  const imported = await stack.connect({ project: projectId }).importTasks(file);

  expect(new Set(imported.map(({ id }) => id)).size).toBe(4500);
  expect(await tasks.countDocuments({ projectId })).toBe(4500);
});
