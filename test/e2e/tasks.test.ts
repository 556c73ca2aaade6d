import { expect, test } from '@jest/globals';
import { useCluster } from '../harness';
import { mcpOverHttp } from '../harness/mcp';

const stack = useCluster();
const titles = (tasks) => tasks.map(({ title }) => title);
const jsonLines = (tasks) => tasks.map((task) => JSON.stringify(task)).join('\n');

test('tasks are ready by priority, then age', async () => {
  const { steward } = await stack.project();
  await steward.createTask({ title: 'old' });
  const late = await steward.createTask({ title: 'late', priority: 5 });
  await steward.createTask({ title: 'new' });
  await steward.createTask({ title: 'urgent', priority: 1 });
  expect(titles(await steward.listTasks({ ready: true }))).toEqual(['urgent', 'old', 'new', 'late']);

  await steward.updateTask(late.id, { priority: 1 });

  expect(titles(await steward.listTasks({ ready: true, limit: 2 }))).toEqual(['late', 'urgent']);
  expect((await steward.claimTask({ agent: 'a' })).title).toBe('late');
});

test('a task keeps its fields as typed, and is found by them', async () => {
  const { steward } = await stack.project();
  const fields = {
    title: '-$where: `x` $(y)\nz',
    description: '$$NOW é 🙂',
    acceptance: 'a',
    tags: ['$ne', 'b'],
    files: ['a b.ts'],
  };
  const { id } = await steward.createTask(fields);
  await steward.createTask({ title: 'other' });

  expect(await steward.getTask(id)).toMatchObject({
    ...fields,
    status: 'open',
    priority: 3,
    createdBy: 'admin',
  });
  expect(await steward.listTasks({ tag: '$ne' })).toMatchObject([{ id }]);
  expect(await steward.updateTask(id, { tags: [] })).toMatchObject({ tags: [], files: ['a b.ts'] });
});

const badTasks = [
  [{ title: ' ' }, 'title must not be empty'],
  [{ title: 'x'.repeat(1001) }, 'title has 1001 characters; the limit is 1000'],
  [{ title: 'a\0b' }, 'title must not contain a NUL character'],
  [{ title: 'x', priority: 0 }, 'priority must be a whole number from 1 to 5'],
  [{ title: 'x', description: 'x'.repeat(70_000) }, 'description has 70000 characters'],
  [{ title: 'x', description: 'x'.repeat(2 ** 25) }, 'the limit is 32 MiB'],
  [{ title: 'x', after: ['t-missing'] }, 'no task has the id "t-missing"'],
  [{ title: 'x', planId: 'pl-missing' }, 'no plan has the id "pl-missing"'],
  [{ title: 'x', target: '--force' }, 'target "--force" is not a valid branch name'],
  [{ title: 'x', target: 'no-such-branch' }, 'no-such-branch'],
];

test('a bad task is refused by name, and nothing is written', async () => {
  const { steward } = await stack.project();

  for (const [input, message] of badTasks) await expect(steward.createTask(input)).rejects.toThrow(message);

  expect(await steward.listTasks()).toEqual([]);
});

test('a repeated request takes effect once', async () => {
  const { steward } = await stack.project();
  const created = await Promise.all(
    [1, 2, 3].map(() => steward.createTask({ title: 'one', requestId: 'create-1' })),
  );
  await steward.createTask({ title: 'two' });
  const claimed = await Promise.all(
    [1, 2, 3].map(() => steward.claimTask({ agent: 'a', requestId: 'claim-1' })),
  );
  const handOff = () => steward.handOffTask(claimed[0].id, { agent: 'a', message: 'm', requestId: 'off-1' });
  await handOff();

  expect(new Set([...created, ...claimed].map(({ id }) => id)).size).toBe(1);
  expect(await handOff()).toMatchObject({ fence: 1, notes: [{ message: 'm' }] });
  expect(await steward.listTasks()).toMatchObject([{ status: 'open' }, { status: 'open', fence: 0 }]);
});

test("two agents that choose the same request id do not get each other's claim", async () => {
  const { steward } = await stack.project();
  await steward.importTasks(jsonLines([{ title: 'one' }, { title: 'two' }]));

  const claimed = [
    await steward.claimTask({ agent: 'a', requestId: '1' }),
    await steward.claimTask({ agent: 'b', requestId: '1' }),
  ];

  expect(claimed).toMatchObject([
    { title: 'one', assignee: 'a' },
    { title: 'two', assignee: 'b' },
  ]);
});

test('a task waits for its blockers, and a cancelled one keeps blocking', async () => {
  const { steward } = await stack.project();
  const a = await steward.createTask({ title: 'a' });
  const b = await steward.createTask({ title: 'b' });
  const { id } = await steward.createTask({ title: 'c', after: [a.id, b.id] });
  await expect(steward.claimTask({ id, agent: 'w' })).rejects.toThrow(`it waits for ${a.id}, ${b.id}`);

  await steward.closeTask(a.id);
  await steward.cancelTask(b.id);
  expect(await steward.getTask(id)).toMatchObject({ ready: false, blockedBy: [b.id] });

  await steward.removeDependency(id, b.id);
  expect(await steward.getTask(id)).toMatchObject({ ready: true, after: [a.id] });

  await steward.reopenTask(a.id);
  expect(await steward.getTask(id)).toMatchObject({ ready: false, blockedBy: [a.id] });
});

test('a cycle is refused and named, even when its edges are added at once', async () => {
  const { steward } = await stack.project();
  const [a, b, c, d] = await steward.importTasks(
    jsonLines([
      { title: 'a', key: 'a' },
      { title: 'b', after: ['a'] },
      { title: 'c', key: 'c' },
      { title: 'd', after: ['c'] },
    ]),
  );
  await expect(steward.addDependency(a.id, b.id)).rejects.toThrow(`${a.id} after ${b.id} after ${a.id}`);
  await expect(steward.addDependency(a.id, a.id)).rejects.toMatchObject({ reason: 'dependency_cycle' });

  const results = await Promise.allSettled([
    steward.addDependency(a.id, d.id),
    steward.addDependency(c.id, b.id),
  ]);

  expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test('a task that is created while its blocker closes is not left waiting', async () => {
  const { steward } = await stack.project();
  const blockers = await steward.importTasks(jsonLines(Array(20).fill({ title: 'blocker' })));

  await Promise.all(
    blockers.flatMap(({ id }, index) => [
      index % 2
        ? steward.createTask({ title: 'next', after: [id] })
        : steward.importTasks(jsonLines([{ title: 'next', after: [id] }])),
      steward.closeTask(id),
    ]),
  );

  expect(await steward.listTasks({ ready: true })).toHaveLength(20);
});

test("a draft plan's tasks are not ready, and a plan counts its tasks", async () => {
  const { steward } = await stack.project();
  const plan = await steward.createPlan({ title: 'Plan', draft: true });
  const a = await steward.createTask({ title: 'a', planId: plan.id });
  const b = await steward.createTask({ title: 'b', planId: plan.id });
  await expect(steward.claimTask({ agent: 'w' })).rejects.toMatchObject({ reason: 'nothing_ready' });

  await steward.activatePlan(plan.id);
  await steward.claimTask({ agent: 'w' });
  expect(await steward.getPlan(plan.id)).toMatchObject({
    status: 'active',
    progress: { total: 2, open: 1, inProgress: 1 },
  });

  await steward.completeTask(a.id, { agent: 'w', noChanges: true });
  await steward.closeTask(b.id);
  expect(await steward.listPlans()).toMatchObject([{ status: 'completed', progress: { closed: 2 } }]);
});

test('a deferred task is not ready until it is reopened, and its history says who did what', async () => {
  const { steward } = await stack.project();
  const { id } = await steward.createTask({ title: 'a' });
  await steward.claimTask({ agent: 'w' });

  expect(await steward.deferTask(id, { reason: 'later' })).toMatchObject({
    status: 'deferred',
    deferredReason: 'later',
    assignee: undefined,
  });
  await expect(steward.completeTask(id, { agent: 'w' })).rejects.toMatchObject({ reason: 'claim_lost' });
  expect(await steward.reopenTask(id)).toMatchObject({
    status: 'open',
    ready: true,
    deferredReason: undefined,
  });

  const history = (await steward.getTaskHistory(id)).map(({ by, action }) => `${by} ${action}`);
  expect(history).toEqual(['admin created', 'w claimed', 'admin deferred', 'admin reopened']);
});

test("an outside agent cannot finish another's task with nothing to land, unless it says so", async () => {
  const project = await stack.project();
  const { steward } = project;
  const { token } = await steward.createToken({ role: 'agent' });
  const agent = stack.connect({ token, project: project.name });
  const mcp = await mcpOverHttp(`http://${stack.address}/mcp?project=${project.name}`, token);
  const claimed = async (maker = steward) =>
    (await agent.claimTask({ id: (await maker.createTask({ title: 'a' })).id, agent: 'ada' })).id;
  const cli = (...args) =>
    stack.cli(['task', 'complete', ...args, '--agent', 'ada'], { env: { STEWARD_TOKEN: token } });
  const [id, second, third] = [await claimed(), await claimed(), await claimed()];
  const next = await steward.createTask({ title: 'next', after: [id] });
  const undone = await project.pushBranch(
    { 'README.md': 'Example\n' },
    { from: `origin/${await project.pushBranch({ 'README.md': 'Changed\n' })}` },
  );
  await project.origin.git('branch', 'untouched', 'main');

  for (const branch of [undefined, 'untouched', undone])
    await expect(agent.completeTask(id, { branch })).rejects.toMatchObject({ reason: 'no_work' });
  await expect(steward.completeTask(id, { agent: 'ada' })).rejects.toMatchObject({ reason: 'no_work' });
  expect(await cli(id)).toMatchObject({ status: 1, stderr: expect.stringContaining('--no-changes') });
  const release = { agent_id: 'ada', task_id: id };
  expect(await mcp.refusal('acs_release_work', release)).toMatchObject({ reason: 'no_work' });
  expect(await steward.getTask(id)).toMatchObject({ status: 'in_progress', assignee: 'ada' });
  expect(await steward.getTask(next.id)).toMatchObject({ ready: false });

  await mcp.call('acs_release_work', { ...release, no_changes: true });
  await cli(second, '--no-changes');
  await agent.completeTask(third, { branch: undone, noChanges: true });
  await agent.completeTask(await claimed(agent));
  await mcp.close();

  const closed = await steward.listTasks({ statuses: ['closed'] });
  expect(closed.map(({ resolution }) => resolution)).toEqual(['done', 'done', 'done', 'done']);
  expect(await steward.getTask(next.id)).toMatchObject({ ready: true });
});

test('a task with a planned start becomes ready at that time', async () => {
  const project = await stack.project();
  const notBefore = new Date(Date.now() + 3600_000);
  const later = await project.steward.createTask({ title: 'later', notBefore });
  const soon = await project.steward.createTask({ title: 'soon', notBefore: new Date(Date.now() + 200) });

  await project.waitFor(soon, { ready: true });

  expect(await project.steward.getTask(later.id)).toMatchObject({ ready: false, notBefore });
});

test('similar tasks are found by a fuzzy title and by shared files, unless they are closed', async () => {
  const { steward, name } = await stack.project();
  const login = await steward.createTask({ title: 'Fix the login redirect', files: ['./src\\auth/'] });
  const cache = await steward.createTask({ title: 'Refactor caching', files: ['lib/cache/*.ts'] });
  await steward.closeTask((await steward.createTask({ title: 'Fix the login redirect' })).id);
  await steward.importTasks(
    Array.from({ length: 1200 }, (_, n) => `{"title": "Fix widget ${n}"}`).join('\n'),
  );
  const similar = async (title, rest = {}) =>
    (await steward.findSimilarTasks({ title, ...rest })).map(({ task, sharedFiles }) => [
      task.id,
      ...sharedFiles,
    ]);

  expect(login.files).toEqual(['src/auth']);
  expect(await similar('Redirect after lgoin: fix')).toEqual([[login.id]]);
  expect(await similar('Rfactor cahcing')).toEqual([[cache.id]]);
  expect(await similar('Fix the login redirect', { excludeId: login.id })).toEqual([]);
  expect(await similar('Write the changelog', { files: ['lib/cache/a.css'] })).toEqual([]);
  expect(await similar('Other', { files: ['src/auth/a.ts', 'b'] })).toEqual([[login.id, 'src/auth/a.ts']]);
  expect(await similar('Other', { files: ['lib'] })).toEqual([[cache.id, 'lib']]);
  expect((await steward.findSimilarTasks({ title: 'widget 1199 fix' }))[0].task.title).toBe(
    'Fix widget 1199',
  );

  await steward.updateTask(cache.id, { title: 'Speed up the search' });
  const created = await stack.cli([
    'task',
    'create',
    '--project',
    name,
    '--title',
    'Speed up serach',
    '--json',
  ]);
  expect(JSON.parse(created.stdout).title).toBe('Speed up serach');
  expect(created.stderr).toBe(`note: similar to ${cache.id} (open) "Speed up the search"\n`);
  await expect(steward.createTask({ title: 'a', files: ['../b'] })).rejects.toThrow(
    'files[0] "../b" is outside',
  );
});
