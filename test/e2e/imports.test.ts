import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { InvalidInputError, type ImportedTask } from '@steward/sdk';
import { until, useCluster } from '../harness';
import { useDatabase } from '../harness/database';

const stack = useCluster();
const collection = useDatabase(stack);
const titles = (tasks) => tasks.map(({ title }) => title);
const jsonLines = (tasks) => tasks.map((task) => JSON.stringify(task)).join('\n');

test('an import with a bad line names it and imports nothing', async () => {
  const { steward } = await stack.project();
  const bad = steward.importTasks(jsonLines([{ title: 'a' }, { title: 'b', after: ['nowhere'] }]));

  await expect(bad).rejects.toThrow(InvalidInputError);
  await expect(bad).rejects.toThrow('line 2: after names "nowhere"');
  expect(await steward.listTasks()).toEqual([]);
});

const backlog = [
  { title: 'Add the model', key: 'model' },
  { title: 'Add the page', key: 'page', after: ['model'] },
  { title: 'Tidy up' },
  { title: 'Tidy up' },
];
const idsOf = (tasks) => tasks.map(({ id }) => id);

test('a file that is imported again adds only its new lines, whatever became of the others', async () => {
  const [{ steward }, other] = [await stack.project(), await stack.project()];
  const first = await steward.importTasks(jsonLines(backlog));
  await steward.closeTask(first[0].id);
  await steward.updateTask(first[1].id, { title: 'Renamed' });
  const longer = jsonLines([{ title: 'Announce it', after: ['model', 'page'] }, ...backlog]);

  const second = await steward.importTasks(longer, { requestId: 'second' });

  expect(idsOf(second.slice(1))).toEqual(idsOf(first));
  expect(second.map(({ existing }) => existing)).toEqual([false, true, true, true, true]);
  expect(await steward.getTask(second[0].id)).toMatchObject({ blockedBy: [first[1].id] });
  expect(await steward.importTasks(longer, { requestId: 'second' })).toEqual(second);
  expect(idsOf(await steward.importTasks(longer))).toEqual(idsOf(second));
  expect(await steward.listTasks()).toHaveLength(5);
  expect(await other.steward.importTasks(jsonLines(backlog))).not.toContainEqual(
    expect.objectContaining({ existing: true }),
  );
});

test('a file may name earlier keys, and may not give one to another task', async () => {
  const { steward } = await stack.project();
  const [model] = await steward.importTasks(jsonLines(backlog));
  const typed = await steward.createTask({ title: 'Typed', key: 'typed' });

  const [next] = await steward.importTasks(
    jsonLines([{ title: 'Next', after: ['model', 'typed', model.id] }]),
  );

  expect(await steward.getTask(next.id)).toMatchObject({ blockedBy: [model.id, typed.id] });
  expect(await steward.createTask({ title: 'Again', key: 'model' })).toMatchObject({
    id: model.id,
    key: 'model',
  });
  await expect(
    steward.importTasks(jsonLines([{ title: 'New' }, { title: 'Other', key: 'model' }])),
  ).rejects.toThrow(`line 2: the key "model" belongs to ${model.id}, "Add the model"`);
  expect(await steward.listTasks()).toHaveLength(6);
});

test('a key is the same however its accents are encoded', async () => {
  const { steward } = await stack.project();
  const file = jsonLines([{ title: 'Café', key: 'café' }]);
  const [{ id }] = await steward.importTasks(file.normalize('NFD'));

  expect(await steward.importTasks(file.normalize('NFC'))).toMatchObject([{ id, existing: true }]);
});

test('imports of one file at the same moment make each task once', async () => {
  const { steward } = await stack.project();

  const results = await Promise.all([1, 2, 3, 4].map(() => steward.importTasks(jsonLines(backlog))));

  const tasks = await steward.listTasks();
  expect(tasks).toHaveLength(4);
  for (const result of results) expect(idsOf(result)).toEqual(idsOf(tasks));
});

test('keys that 0.1.0 imported hold, and one that it gave twice is not guessed at', async () => {
  const { steward } = await stack.project();
  const [model, page, twin] = await steward.importTasks(
    jsonLines([...backlog.slice(0, 2), { ...backlog[0], key: 'x' }]),
  );
  const tasks = collection('task', 'tasks');
  await tasks.updateMany({ _id: { $in: idsOf([model, page, twin]) } }, { $unset: { importTitle: '' } });
  await tasks.updateOne({ _id: twin.id }, { $set: { importKey: 'model' } });
  const next = jsonLines([{ title: 'Next', after: ['model'] }]);

  expect(idsOf(await steward.importTasks(jsonLines(backlog.slice(0, 2))))).toEqual([model.id, page.id]);
  await expect(steward.importTasks(next)).rejects.toThrow(`the key of ${model.id} and ${twin.id}`);
  await steward.cancelTask(model.id);
  expect(await steward.getTask((await steward.importTasks(next))[0].id)).toMatchObject({ after: [twin.id] });
});

test('a large import appears whole, and its oldest urgent task is first', async () => {
  const { steward } = await stack.project();
  const tasks = Array.from({ length: 10_500 }, (_, n) => ({
    title: `task ${n}`,
    priority: n >= 10_400 ? 1 : 3,
  }));
  const state = { importing: true };
  const imported = steward
    .importTasks(jsonLines(tasks), { requestId: 'import-1' })
    .finally(() => (state.importing = false));

  // The urgent tasks are written last, so any list that lacks them has seen part of the import.
  const firsts = new Set();
  while (state.importing) {
    firsts.add((await steward.listTasks({ limit: 1 }))[0]?.title ?? 'task 10400');
    await sleep(100);
  }

  expect([...firsts]).toEqual(['task 10400']);
  expect(await steward.importTasks(jsonLines(tasks), { requestId: 'import-1' })).toEqual(await imported);
  expect(await steward.listTasks()).toHaveLength(10_500);
  expect(titles(await steward.listTasks({ ready: true, limit: 1 }))).toEqual(['task 10400']);
  expect((await steward.claimTask({ agent: 'w' })).title).toBe('task 10400');
});

test.concurrent.each([
  [[{ key: 'a' }, { key: 'a' }], 'line 2: the key "a" is used on line 1 already'],
  [[{ key: 'a' }, ...Array(1000).fill({}), { key: 'a' }], 'line 1002: the key "a" is used on line 1 already'],
  [[{ key: 'b', after: ['b'] }], 'line 1: after makes a cycle: b after b'],
  [
    Array.from({ length: 1100 }, (_, key) => ({ key, after: [(key + 1) % 1100] })),
    /^line 1100: after makes a cycle: 0 after 1 after .* 19 after … after 1099 after 0$/,
  ],
])('an import with a repeated key or a cycle leaves nothing (%#)', async (lines, message) => {
  const { id: projectId, steward } = await stack.project();

  await expect(steward.importTasks(jsonLines(lines.map((it) => ({ title: 't', ...it }))))).rejects.toThrow(
    message,
  );

  expect(await collection('task', 'tasks').countDocuments({ projectId })).toBe(0);
  expect(await collection('task', 'importScratch').countDocuments({ _id: new RegExp(projectId) })).toBe(0);
});

test.concurrent('a file that is streamed in parts can be imported again with more lines', async () => {
  const { id: projectId, steward } = await stack.project();
  const done = await steward.closeTask((await steward.createTask({ title: 'Done' })).id);
  const description = '🚀'.repeat(150);
  const lines = [
    { title: 'First', after: ['last', done.id] },
    ...Array(1100).fill({ title: 'Same', description }),
    { title: 'Last', key: 'last', after: [done.id] },
  ];
  async function stream(file) {
    const [tasks, steps] = [new Array<ImportedTask>(), new Set()];
    const onProgress = ({ step }) => steps.add(step);
    for await (const batch of steward.importTaskStream(Readable.from([jsonLines(file)]), { onProgress }))
      tasks.push(...batch);
    expect(steps).toContain('sending');
    return tasks;
  }

  const first = await stream(lines);
  const second = await stream([...lines, { title: 'Same' }]);

  expect(second).toEqual([
    ...first.map((task) => ({ ...task, existing: true })),
    expect.objectContaining({ title: 'Same', existing: false }),
  ]);
  expect(await steward.getTask(first[0].id)).toMatchObject({ blockedBy: [first.at(-1).id] });
  expect(await steward.getTask(first.at(-1).id)).toMatchObject({ blockedBy: [], ready: true });
  expect(await collection('task', 'tasks').countDocuments({ projectId, description })).toBe(1100);
  await until(
    'nothing is left',
    async () => !(await collection('task', 'importScratch').findOne({ _id: new RegExp(projectId) })),
  );
});

test.concurrent(
  'a streamed import goes on when its connection is cut, and makes each task once',
  async () => {
    const { id: project } = await stack.project();
    const { hostname, port } = new URL(`http://${stack.address}`);
    const sockets: Socket[] = [];
    const relay = createServer((socket) => {
      sockets.push(socket);
      pipeline(socket, connect(Number(port), hostname), socket, () => undefined);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const steward = stack.connect({ address: `127.0.0.1:${(relay.address() as AddressInfo).port}`, project });
    const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
    const lines = Array.from({ length: 2100 }, (_, n) => ({ title: `task ${n}` }));
    const [tasks, steps] = [new Array<ImportedTask>(), new Set()];
    function onProgress({ step }) {
      if (step !== 'sending' && steps.size === 1) cut();
      steps.add(step);
    }

    try {
      for await (const batch of steward.importTaskStream(Readable.from([jsonLines(lines)]), { onProgress })) {
        if (tasks.length === 0) cut();
        tasks.push(...batch);
      }
    } finally {
      relay.close();
      cut();
    }

    expect(titles(tasks)).toEqual(titles(lines));
    expect(await collection('task', 'tasks').countDocuments({ projectId: project })).toBe(lines.length);
  },
);
