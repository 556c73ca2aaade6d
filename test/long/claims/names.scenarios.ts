import { expect, test } from '@jest/globals';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { MongoClient } from 'mongodb';
import { until, waitFor } from '../../harness';
import { asAgent, closing, naming, pushWork, stack } from './setup';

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
