import { request } from 'node:http';
import { afterAll, expect, test } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import { SessionServiceDefinition } from '@steward/api/agent_registry/v1/session';
import { ProjectServiceDefinition } from '@steward/api/git/v1/project';
import { PauseQueueRequest, QueueServiceDefinition } from '@steward/api/task/v1/queue';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { useStack } from '../harness';

const stack = useStack();
let channel;
const client = (service) =>
  createClient(service, (channel ??= openChannel(stack.address)), { token: stack.token });
afterAll(() => channel?.close());

const post = (path, secret, more = {}) =>
  fetch(`http://${stack.address}${path}`, {
    method: 'POST',
    ...more,
    headers: { authorization: `Bearer ${secret}`, ...more.headers },
  });

async function pauseQueue(project, secret, headers = {}) {
  const message = PauseQueueRequest.encode({ project }).finish();
  const body = Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message]);
  const response = await post('/web/steward.task.v1.QueueService/PauseQueue', secret, {
    body,
    headers: { 'content-type': 'application/grpc-web+proto', ...headers },
  });
  return response.ok ? /grpc-status: \d+/.exec(await response.text())[0] : response.status;
}

test('a ticket signs in once, its pass works only in the dashboard, and a reader is refused by the server', async () => {
  const { name, steward } = await stack.project();
  const { token } = await steward.createToken({ role: 'reader', name: 'viewer' });
  const { url } = JSON.parse(
    (
      await stack.cli(['open', '--no-browser', '--json', '--project', name], {
        env: { STEWARD_TOKEN: token },
      })
    ).stdout,
  );
  const ticket = new URLSearchParams(new URL(url).hash.slice(1)).get('ticket');

  const { pass, ...visitor } = await (await post('/sign-in', ticket)).json();

  expect([url.includes(token), visitor]).toEqual([
    false,
    { name: 'viewer', role: 'reader', cluster: 'default' },
  ]);
  expect([
    (await post('/sign-in', ticket)).status,
    (await post('/sign-in/ticket', pass)).status,
    (await post('/mcp', pass)).status,
  ]).toEqual([401, 401, 401]);
  expect(await pauseQueue(name, pass)).toBe('grpc-status: 7');
  expect((await steward.getQueue()).paused).toBe(false);
  expect(await pauseQueue(name, stack.token)).toBe('grpc-status: 0');
});

test('other origins and hosts are refused, internal calls are out of reach, and the page may load nothing from elsewhere', async () => {
  const { name } = await stack.project();
  const withHost = (host) =>
    new Promise((resolve) =>
      request(`http://${stack.address}/`, { headers: { host } }, (answer) =>
        resolve(answer.resume().statusCode),
      ).end(),
    );

  expect(await pauseQueue(name, stack.token, { origin: 'http://127.0.0.1:1' })).toBe(403);
  expect([await withHost('rebound.example'), await withHost('localhost')]).toEqual([403, 200]);
  const internal = await post('/web/steward.internal.git.v1.TreeService/ListFiles', stack.token, {
    headers: { 'content-type': 'application/grpc-web' },
  });
  expect(await internal.text()).toContain('grpc-status: 12');
  const page = await fetch(`http://${stack.address}/projects/x/tasks`);
  expect(page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'(; [\w-]+ '(self|none)')+$/,
  );
  expect(JSON.parse((await stack.cli(['status', '--json'])).stdout).dashboardUrl).toBe(
    `http://${stack.address}/`,
  );
});

test('tasks are searched as text, counted, and listed by when they closed', async () => {
  const { steward, name: project } = await stack.project();
  const tasks = client(TaskServiceDefinition);
  const made = [];
  for (const title of ['Fix (a.*)', 'fix the Äpfel', 'Other']) made.push(await steward.createTask({ title }));
  const titles = async (filter) =>
    (await tasks.listTasks({ project, ...filter })).tasks.map(({ title }) => title);
  for (const index of [1, 0, 2]) await steward.closeTask(made[index].id);

  expect(
    await Promise.all(['(A.*', 'äpfel FIX', made[2].id.slice(3, 9)].map((search) => titles({ search }))),
  ).toEqual([['Fix (a.*)'], ['fix the Äpfel'], ['Other']]);
  const { nextPageToken: pageToken } = await tasks.listTasks({ project, lastClosed: true, pageSize: 1 });
  expect(await titles({ lastClosed: true, pageToken })).toEqual(['Fix (a.*)', 'fix the Äpfel']);
  expect((await tasks.getTaskStats({ project })).counts).toMatchObject({ open: 0, closed: 3 });
});

test("a task's edit is saved whole or not at all, and only an operator's may change dependencies", async () => {
  const { steward, name: project } = await stack.project();
  const first = await steward.createTask({ title: 'First' });
  const other = await steward.createTask({ title: 'Other' });
  const { id } = await steward.createTask({ title: 'Second', after: [first.id] });
  const third = await steward.createTask({ title: 'Third', after: [id] });
  const edit = { title: 'Renamed', removeAfter: [first.id], addAfter: [other.id] };
  const agent = stack.connect({ project, token: (await steward.createToken({ role: 'agent' })).token });
  await agent.claimTask({ id: other.id, agent: 'outsider' });

  await expect(steward.updateTask(id, { ...edit, addAfter: [other.id, third.id] })).rejects.toMatchObject({
    reason: 'dependency_cycle',
    field: 'after',
  });
  await expect(agent.updateTask(other.id, { removeAfter: [id] })).rejects.toMatchObject({
    reason: 'permission_denied',
  });

  expect(await steward.getTask(id)).toMatchObject({ title: 'Second', after: [first.id] });
  expect(await steward.updateTask(id, edit)).toMatchObject({ title: 'Renamed', blockedBy: [other.id] });
});

test("a stacked task's diff leaves out the change beneath it, before and after that lands", async () => {
  const project = await stack.project({ autoMerge: false });
  const lower = await project.submit({ a: '' }, { name: 'lower' });
  const { id } = await project.submit({ b: '' }, { from: 'origin/lower' });
  const files = async () => (await client(TaskServiceDefinition).getTaskDiff({ id })).files;
  expect(await files()).toMatchObject([{ path: 'b' }]);

  await project.waitFor(lower, { mergeStatus: 'awaiting_approval' });
  await project.steward.approveTask(lower.id);
  await project.waitFor(lower, { resolution: 'merged' });

  expect(await files()).toMatchObject([{ path: 'b' }]);
});

test("a task's diff is its own before and after it lands, and a log is read by its lines", async () => {
  const project = await stack.project({ test: 'seq 30000; printf end', autoMerge: false });
  const { id } = await project.waitFor(
    await project.submit({ 'a [1].txt': 'x\n', big: 'y\n'.repeat(200_000) }),
    { mergeStatus: 'awaiting_approval' },
  );
  await project.pushToTarget({ other: '' });
  const diff = (path?) => client(TaskServiceDefinition).getTaskDiff({ id, path });
  const files = [
    { path: 'a [1].txt', added: 1, removed: 0 },
    { path: 'big', added: 200_000, removed: 0 },
  ];

  expect((await diff()).files).toEqual(files);
  await project.steward.approveTask(id);
  await project.waitFor({ id }, { resolution: 'merged' });
  expect((await diff()).files).toEqual(files);
  expect([await diff('a [1].txt'), await diff('big')]).toMatchObject([
    { patch: expect.stringMatching(/\+x\n$/), truncated: false },
    { truncated: true },
  ]);

  const all = (await project.gateLog({ id })).replace(/\n$/, '').split('\n');
  const read = [];
  for (let first = 0; first < all.length; first += 997)
    read.push(...(await client(QueueServiceDefinition).getGateLogLines({ id, first, count: 997 })).lines);
  expect([all.length > 30_000, read]).toEqual([true, all]);
});

test('a transcript is read from its end backwards, and the ledger by its states', async () => {
  const ledger =
    '| id | path | state |\n|-|-|-|\n| c-1 | a.ts | done |\n| c-2 | b.ts | proposed |\n| c-3 | c.ts | ? |\n';
  const project = await stack.project({ files: { '.steward/backlog.md': ledger } });
  await project.worker('w', 'for n in 1 2 3; do echo line $n; sleep 0.5; done');
  await project.waitFor(await project.steward.createTask({ title: 'Talk' }), { status: 'closed' });
  const [{ id: sessionId }] = await project.steward.listSessions();
  async function read(range) {
    const pieces = [];
    for await (const piece of client(SessionServiceDefinition).readTranscript({ sessionId, ...range }))
      if (piece.entries.length > 0) pieces.push(piece);
    return pieces;
  }

  const last = await read({ last: 1 });
  expect(last).toHaveLength(1);
  expect([...(await read({ before: last[0].start })), ...last]).toEqual(await read({}));
  expect(
    await client(ProjectServiceDefinition).listCleanupRows({ project: project.name, states: ['proposed'] }),
  ).toMatchObject({
    rows: [{ id: 'c-2', path: 'b.ts' }],
    problems: [expect.stringContaining('Line 5')],
  });
});
