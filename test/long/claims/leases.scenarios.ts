import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { until } from '../../harness';
import { asAgent, naming, pushWork, stack } from './setup';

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
