import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { jetstreamManager } from '@nats-io/jetstream';
import { createClient, openChannel } from '@steward/api';
import { Event } from '@steward/api/events/v1/event';
import { RegistryServiceDefinition } from '@steward/api/internal/agent_registry/v1/session';
import { QueueStateServiceDefinition } from '@steward/api/internal/task/v1/queue';
import { MongoClient } from 'mongodb';
import { cleanEnv, stewardBin, until, useStack, type TestProject } from '../harness';
import { useDatabase } from '../harness/database';
import { connectNats } from '../harness/nats';

/** The version of the registry's database in release 0.1.0. */
const RELEASE_FORMAT = 10;

const stack = useStack({ split: true });
const collection = useDatabase(stack);
let project: TestProject;
let replicas;
let secondRegistry: string;
let agent;

beforeAll(async () => {
  const [registry, memory] = await Promise.all([
    stack.addReplica('agent-registry'),
    stack.addReplica('memory'),
  ]);
  secondRegistry = registry;
  project = await stack.project();
  const at = (address) => [project.steward, stack.connect({ address, project: project.name })];
  replicas = { registry: at(registry), memory: at(memory) };
  await project.steward.registerAgent({ name: 'ana', role: 'director' });
  const { token } = await project.steward.createToken({ role: 'agent', name: 'ana' });
  agent = stack.connect({ token, project: project.name });
});

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const cli = (args, input?) => stack.cli([...args, '--project', project.name], { input });
const denied = { name: 'PermissionDeniedError' };

async function lastEvent(type) {
  const nats = await connectNats(stack.servers);
  try {
    const { streams } = await jetstreamManager(nats);
    const stored = await streams.getMessage('STEWARD_EVENTS', {
      last_by_subj: `steward.events.default.${type}`,
    });
    return stored && Event.decode(stored.data);
  } finally {
    await nats.close();
  }
}

describe('errors', () => {
  test('reports that race on two replicas count exactly, and a repeated request once', async () => {
    const report = (index) => ({ message: `order ${index} timed out`, requestId: `report-${index}` });
    const [first] = await times(40, (index) => replicas.memory[index % 2].reportError(report(index >> 1)));
    await project.steward.reportError(report(0));

    const group = await project.steward.getError(first.id);
    expect(group).toMatchObject({ count: 20, status: 'open', source: 'agent' });
    expect(group.occurrences).toHaveLength(10);
    await until(
      'the event is out',
      async () => (await lastEvent('error_recorded'))?.data.errorId === first.id,
    );
  });

  test('an acknowledged error stays so, and a resolved one reopens', async () => {
    const report = () => agent.reportError({ message: 'the cache is stale' });
    const { id } = await report();

    await project.steward.acknowledgeError(id);
    expect(await report()).toMatchObject({ id, status: 'acknowledged', reopenedCount: 0 });
    await project.steward.resolveError(id);
    expect(await project.steward.listErrors({ statuses: ['resolved'] })).toMatchObject([{ id }]);
    expect(await report()).toMatchObject({ status: 'open', count: 3, reopenedCount: 1 });

    await expect(agent.resolveError(id)).rejects.toMatchObject(denied);
    await expect(agent.reportError({ message: 'x', source: 'gate' })).rejects.toMatchObject(denied);
  });

  test('an investigation is one task, until that is closed', async () => {
    const reported = await cli(
      ['error', 'report', 'The build fails', '--file', '-', '--json'],
      '\x1b[31mError: no linker',
    );
    const { id } = JSON.parse(reported.stdout);

    const groups = await times(8, (index) => replicas.memory[index % 2].investigateError(id));

    const tasks = await project.steward.listTasks({ tag: 'investigation' });
    expect(tasks).toMatchObject([
      { title: 'Investigate: The build fails', description: expect.stringContaining('    Error: no linker') },
    ]);
    expect(new Set(groups.map((group) => group.investigationTaskId))).toEqual(new Set([tasks[0].id]));
    expect((await cli(['error', 'show', id])).stdout).toContain('\n  Error: no linker\n');
    await project.steward.closeTask(tasks[0].id);
    expect((await project.steward.investigateError(id)).investigationTaskId).not.toBe(tasks[0].id);
  });
});

describe('documents', () => {
  test('updates that race on two replicas each keep their version', async () => {
    const { id } = await agent.createDocument({ title: 'Notes', content: 'first' });

    const written = await times(10, (index) =>
      replicas.memory[index % 2].updateDocument('notes', { content: `edit ${index}` }),
    );

    expect((await agent.listDocumentVersions(id)).map(({ version }) => version)).toEqual(upTo(11));
    for (const [index, { version }] of written.entries())
      expect((await agent.getDocument(id, { version })).content).toBe(`edit ${index}`);
    const edits = await Promise.allSettled(
      replicas.memory.map((replica, index) =>
        replica.updateDocument(id, { content: `${index}`, baseVersion: 11 }),
      ),
    );
    expect(edits.filter(({ status }) => status === 'rejected')).toMatchObject([
      { reason: { reason: 'version_changed' } },
    ]);
  });

  test('a title is unique, and a repeated request or an empty change makes no version', async () => {
    const create = { title: 'Draft', content: 'a', requestId: 'create' };
    const [first, again] = await times(2, (index) => replicas.memory[index].createDocument(create));
    const rename = () => agent.updateDocument('Draft', { title: 'Final', requestId: 'rename' });

    expect(again).toEqual(first);
    expect([
      await rename(),
      await rename(),
      await agent.updateDocument('Final', { content: 'a' }),
    ]).toMatchObject(Array(3).fill({ version: 2 }));
    await expect(agent.createDocument({ title: 'FINAL', content: 'b' })).rejects.toMatchObject({
      name: 'AlreadyExistsError',
    });
    await expect(agent.getDocument('Finl')).rejects.toThrow('Did you mean "Final"?');
  });

  test('search takes its query as text, and leaves out what is archived', async () => {
    const { steward } = project;
    await steward.createDocument({
      title: 'Deploying',
      content: 'Run it with --force. Ask about keys first.',
    });
    await steward.createDocument({ title: 'Keys', content: 'We rotate them yearly. 鍵を交換する (a|b)' });
    const found = async (query) =>
      (await steward.searchDocuments(query)).map(({ document }) => document?.title);

    expect(await found('rotating key')).toEqual(['Keys', 'Deploying']);
    expect(await found('--force')).toEqual(['Deploying']);
    expect(await found('"yearly rotate" -them')).toEqual(['Keys']);
    expect([await found('交換'), await found('|'), await found('.*')]).toEqual([['Keys'], ['Keys'], []]);
    expect((await steward.searchDocuments('yearly'))[0].excerpt).toContain('We rotate them yearly.');

    await expect(agent.updateDocument('Keys', { archived: true })).rejects.toMatchObject(denied);
    await steward.updateDocument('Keys', { archived: true });
    expect(await found('key')).toEqual(['Deploying']);
    await expect(agent.updateDocument('Keys', { content: 'x' })).rejects.toMatchObject({
      reason: 'archived',
    });
  });

  test('the directory is Markdown in which titles and texts stay text', async () => {
    const text = '# Steps\r\n```sh\r\nmake é';
    const created = await cli(
      ['document', 'create', '--title', '*Release*', '--category', 'Runbook', '--json'],
      `\uFEFF${text}`,
    );
    const label = `\\*Release\\* (\`${JSON.parse(created.stdout).id}\`, version 1)`;

    expect(await cli(['document', 'update', '*Release*'], '')).toMatchObject({ status: 2 });
    expect((await cli(['docs', 'dir'])).stdout).toContain(`## runbook\n\n- ${label}\n`);
    expect((await cli(['docs', 'dir', '--content'])).stdout).toContain(
      `### ${label}\n\n\`\`\`\`markdown\n# Steps\n\`\`\`sh\nmake é\n\`\`\`\`\n`,
    );
    expect((await cli(['document', 'show', '*release*', '--raw'])).stdout).toBe(text);
  });
});

describe('messages', () => {
  test("the inbox and agents' channels exist, and a misspelled one is refused", async () => {
    const { steward } = project;
    const { id } = await steward.getAgent('ana');

    expect((await steward.listChannels()).map(({ name }) => name)).toEqual([
      '@ana',
      '@m-steward-1',
      '@r-steward-1',
      'inbox',
    ]);
    expect(await steward.getAgentChannel(id)).toEqual(await steward.getAgentChannel('ana'));
    await expect(steward.sendMessage({ channel: '@anna', content: 'x' })).rejects.toThrow(
      'Did you mean "ana"?',
    );
    await expect(steward.getChannelMessages('ana')).rejects.toThrow('Did you mean "@ana"?');
    await expect(steward.createChannel('inbox')).rejects.toMatchObject({ name: 'AlreadyExistsError' });
  });

  test('with senders on two replicas, a watcher on each sees every message once and in order', async () => {
    const { name: channel } = await project.steward.createChannel('busy');
    const watching = replicas.registry.map(async (replica) => {
      const seen: object[] = [];
      for await (const message of replica.watchMessages(channel)) if (seen.push(message) === 30) break;
      return seen;
    });

    await times(60, (index) =>
      replicas.registry[index % 2].sendMessage({
        channel,
        content: `${index % 30}`,
        requestId: `send-${index < 30 ? index : 59 - index}`,
      }),
    );

    const stored = await project.steward.getChannelMessages(channel);
    expect(stored.map(({ sequence }) => sequence)).toEqual(upTo(30));
    expect(await Promise.all(watching)).toEqual([stored, stored]);
    expect(await agent.getChannelMessages(channel, { afterSequence: 10, limit: 2 })).toEqual(
      stored.slice(10, 12),
    );
    await until('the event is out', async () => (await lastEvent('message_sent'))?.data.channel === channel);
  });

  test('an agent speaks only as itself, and marks only its own channel', async () => {
    for (const forged of [
      { sender: 'steward' },
      { kind: 'goal' },
      { kind: 'escalation' },
      { kind: 'permission_request' },
    ])
      await expect(agent.sendMessage({ channel: 'inbox', content: 'x', ...forged })).rejects.toMatchObject(
        denied,
      );
    await expect(agent.markChannelRead('inbox', 0)).rejects.toMatchObject(denied);
    await expect(agent.listWebhooks()).rejects.toMatchObject(denied);

    expect(await agent.sendMessage({ channel: '@ana', content: 'x' })).toMatchObject({
      sender: 'ana',
      sequence: 1,
    });
    await agent.markChannelRead('@ana', 1);
    expect(await agent.markChannelRead('@ana', 0)).toMatchObject({ readSequence: 1 });
    await expect(agent.markChannelRead('@ana', 2)).rejects.toThrow('past the last message');
  });

  test('following a channel prints a line of JSON for each message', async () => {
    const args = ['message', 'list', '@ana', '--follow', '--json', '--project', project.name];
    const env = { ...cleanEnv(stack.dir), STEWARD_ADDRESS: stack.address, STEWARD_TOKEN: stack.token };
    const follower = spawn(process.execPath, [stewardBin, ...args], { env });
    try {
      const lines = createInterface(follower.stdout)[Symbol.asyncIterator]();
      await lines.next();
      await agent.sendMessage({ channel: '@ana', content: 'two\n  lines' });

      expect(JSON.parse((await lines.next()).value)).toMatchObject({ sequence: 2, content: 'two\n  lines' });
    } finally {
      follower.kill();
    }
  });

  test('the inbox shows each message once', async () => {
    await cli(['message', 'send', 'inbox', '-', '--kind', 'blocker'], 'I need a key\x1b[2J');

    expect((await cli(['inbox'])).stdout).toMatch(/^#1 .* admin {2}blocker\n {2}I need a key\\x1b\[2J\n$/);
    expect((await cli(['inbox'])).stdout).toBe('No unread messages.\n');
    expect(JSON.parse((await cli(['inbox', '--all', '--json'])).stdout)).toHaveLength(1);
  });
});

test('another project or cluster sees none of it', async () => {
  const { steward } = project;
  const error = await steward.reportError({ message: 'private' });
  const document = await steward.createDocument({ title: 'Private', content: 'private' });
  const message = await steward.sendMessage({ channel: 'inbox', content: 'private' });
  const [sibling, foreign] = await Promise.all([stack.project(), stack.project({ cluster: 'team-b' })]);

  for (const { steward: other } of [sibling, foreign]) {
    const lists = [
      other.listErrors(),
      other.listDocuments(),
      other.searchDocuments('private'),
      other.getChannelMessages('inbox'),
    ];
    expect((await Promise.all(lists)).flat()).toEqual([]);
  }
  const them = foreign.steward;
  const attempts = await Promise.allSettled([
    them.getError(error.id),
    them.resolveError(error.id),
    them.investigateError(error.id),
    them.getDocument(document.id),
    them.updateDocument(document.id, { content: 'x' }),
    them.getMessage(message.id),
    them.getChannelMessages(message.channelId),
    them.sendMessage({ channel: message.channelId, content: 'x' }),
  ]);
  expect(attempts).toMatchObject(Array(8).fill({ reason: { name: 'NotFoundError' } }));
});

describe('escalations and reports, with two runners', () => {
  const contents = async ({ steward }, channel) =>
    (await steward.getChannelMessages(channel)).map(({ content }) => content);
  const told = (it, text, channel = 'inbox') =>
    until(`${channel} has "${text}"`, async () =>
      (await contents(it, channel)).find((content) => content.includes(text)),
    );
  const errorsOf = (it, count) =>
    until(`${count} occurrences are recorded`, async () => {
      const errors = await it.steward.listErrors();
      return errors.reduce((sum, error) => sum + error.count, 0) >= count && errors;
    });

  test.concurrent('an ejected change is one error with its masked log, and is in the report', async () => {
    const it = await stack.project({
      test: 'if [ -e bad ]; then echo "not ok 1 - logs in with $KEY"; exit 1; fi',
    });
    await it.steward.setSecret({ name: 'KEY', value: 'hunter2-hunter2', purposes: ['gate'] });
    const [a, bad, b] = await it.submitFiles(['a', 'bad', 'b']);

    await told(it, `${bad.id} "bad": the gate exited with status 1`, '@m-steward-1');
    for (const { id, title } of [a, b]) await told(it, `${id} "${title}" as `, '@m-steward-1');

    const errors = await errorsOf(it, 1);
    expect(errors).toMatchObject([{ source: 'gate', count: 1 }]);
    const [{ taskId, trace }] = (await it.steward.getError(errors[0].id)).occurrences;
    expect([taskId, trace]).toEqual([
      bad.id,
      expect.stringMatching(/^not ok 1 - logs in with (?!.*hunter2)/),
    ]);
    expect(await contents(it, 'inbox')).toEqual([]);
  });

  test.concurrent(
    'a task that runs out of fix rounds is escalated, and one that a person defers is not',
    async () => {
      const it = await stack.project({ test: '[ ! -e bad ]' });
      await it.steward.deferTask((await it.steward.createTask({ title: 'later' })).id);
      await it.worker('w', 'true');
      const task = await it.submit({ bad: '' });

      await told(it, `steward task reopen ${task.id}`);

      expect(await it.steward.getChannelMessages('inbox')).toMatchObject([
        { kind: 'escalation', sender: 'steward', taskId: task.id },
      ]);
    },
  );

  test.concurrent(
    'a wait for approval, a rejected push and a queue without slots are each told once',
    async () => {
      const it = await stack.project({ autoMerge: false, slots: 0 });
      await it.hook('update', 'echo "not on Fridays"; exit 1');
      const task = await it.submit({ a: '' });

      await told(it, 'no merge steward serves the queue');
      await it.steward.updateAgent('m-steward-1', { maxConcurrentTasks: 1 });
      await told(it, `steward queue approve ${task.id}`);
      await it.steward.approveTask(task.id);
      await told(it, 'not on Fridays');

      expect(await contents(it, 'inbox')).toHaveLength(3);
    },
  );

  test.concurrent('a red target is one escalation and one error', async () => {
    const it = await stack.project({ test: 'echo "Error: no database"; false' });
    await it.submitFiles(['a', 'b']);

    const errors = await errorsOf(it, 1);

    expect(errors).toMatchObject([
      {
        count: 1,
        message: expect.stringContaining('main fails its own tests'),
        culprit: 'Error: no database',
      },
    ]);
    expect(await contents(it, 'inbox')).toEqual([expect.stringContaining('Push a repair')]);
  });

  test.concurrent('an activity that keeps failing is recorded', async () => {
    const it = await stack.project();
    await it.pushBranch({ r: '' }, { name: 'release' });
    await it.steward.pauseQueue();
    await it.submitFiles(['a'], { target: 'release' });
    await it.origin.git('branch', '-D', 'release');
    await it.steward.resumeQueue();

    expect(await errorsOf(it, 1)).toMatchObject([
      { source: 'workflow', message: expect.stringMatching(/^advanceQueue failed: .*release/) },
    ]);
  });
});

test('usage counts once, through either replica and however often it is reported', async () => {
  const { id: projectId, steward } = await stack.project();
  await steward.registerWorker({ name: 'w', command: 'true' });
  await steward.setBudget({ tokens: 1000, period: 'total' });
  const { env } = stack.processes.task!;
  const channels = [env.STEWARD_AGENT_REGISTRY_ADDRESS!, secondRegistry].map((it) => openChannel(it));
  const asService = { token: env.STEWARD_SERVICE_TOKEN!, cluster: 'default' };
  const registries = channels.map((channel) => createClient(RegistryServiceDefinition, channel, asService));
  const sessionId = 's-spends';
  await until('it has a slot', () => registries[0]!.reserveSession({ projectId, agent: 'w', sessionId }));

  const usage = { inputTokens: 2, outputTokens: 1, costUsd: 0.1 };
  await times(60, (n) => registries[n % 2]!.reportSession({ sessionId, sequence: Math.floor(n / 3), usage }));

  for (const channel of channels) channel.close();
  expect(await steward.listBudgets()).toMatchObject([
    { spent: { inputTokens: 40, outputTokens: 20, costUsd: 2 }, exhausted: false },
  ]);
});

test('a probe that passed lets nothing land', async () => {
  const { id: projectId } = await stack.project();
  const { env } = stack.processes.gateway!;
  const channel = openChannel(env.STEWARD_TASK_ADDRESS!);
  const asService = { token: stack.processes.task!.env.STEWARD_SERVICE_TOKEN!, cluster: 'default' };
  const queues = createClient(QueueStateServiceDefinition, channel, asService);
  const [gateId, tree, gateDigest] = ['g-probe', 'a'.repeat(40), 'digest'];
  const gates = collection('task', 'gates');
  await gates.insertOne({ _id: gateId, tree, gateDigest, status: 'passed', probeOf: 'g-failed' });
  const landing = {
    base: 'b'.repeat(40),
    tip: 'c'.repeat(40),
    tree,
    gateId,
    changes: [{ taskId: 't-gone' }],
  };
  const land = () => queues.storeDecision({ queue: { projectId, target: 'main' }, gateDigest, landing });

  await expect(land()).rejects.not.toMatchObject({ reason: 'queue_changed' });
  await until('the cause is logged', async () =>
    (await stack.logs()).includes(`no gate has passed the tree ${tree}`),
  );

  // As a whole gate it gets past that check, to the one that finds its change gone.
  await gates.updateOne({ _id: gateId }, { $unset: { probeOf: true } });
  await expect(land()).rejects.toMatchObject({ reason: 'queue_changed' });
  channel.close();
});

describe('webhooks', () => {
  const posts: { path?: string; body; at: number; status: number }[] = [];
  const refusals = {};
  const server = createServer((request, response) => {
    void request.toArray().then((chunks) => {
      if (request.url === '/silent') return;
      const [status, headers] = refusals[request.url!]?.() ?? [200];
      posts.push({ path: request.url, body: JSON.parse(chunks.join('')), at: Date.now(), status });
      response.writeHead(status, headers).end();
    });
  });
  const origin = () => `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  const accepted = (path) =>
    posts.filter((it) => it.path === path && it.status === 200).map(({ body }) => body);
  const webhook = async (id) => (await project.steward.listWebhooks()).find((it) => it.id === id)!;

  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => server.close().closeAllConnections());

  test('later messages arrive in order, from one replica, past an endpoint that never answers', async () => {
    const { steward } = project;
    await steward.createChannel('news');
    await steward.sendMessage({ channel: 'news', content: 'before' });
    const add = (path, format?) => steward.addWebhook({ url: origin() + path, format, channels: ['news'] });
    const [silent] = [await add('/silent'), await add('/json'), await add('/slack', 'slack')];

    await times(10, (index) =>
      replicas.registry[index % 2].sendMessage({ channel: 'news', content: '<!channel> & *co*' }),
    );

    await until('all have arrived', () => accepted('/json').length >= 10 && accepted('/slack').length >= 10);
    expect(accepted('/json').map(({ sequence }) => sequence)).toEqual(upTo(11).slice(1));
    expect(accepted('/slack')[0]).toMatchObject({
      text: `[${project.name}] message from admin in news\n&lt;!channel&gt; &amp; *co*`,
      mrkdwn: false,
    });
    await expect(stack.connect({ cluster: 'team-b' }).removeWebhook(silent.id)).rejects.toThrow('no webhook');
    expect(await steward.removeWebhook(silent.id)).toMatchObject({ pending: 10 });
  });

  test('a refused message waits as asked and outlives the registry, as does a watch, and the URL stays secret', async () => {
    const { steward } = project;
    const path = '/hooks/s3cr3t';
    refusals[path] = () => [429, { 'retry-after': '2' }];
    const added = await cli(
      ['webhook', 'add', '--channel', '@r-steward-1', '--json'],
      `${origin()}${path}\n`,
    );
    const { id } = JSON.parse(added.stdout);
    const send = (content) => steward.sendMessage({ channel: '@r-steward-1', content });
    const watch = steward.watchMessages('@r-steward-1')[Symbol.asyncIterator]();
    await send('one');
    const presence = steward.watchPresence()[Symbol.asyncIterator]();
    await Promise.all([watch.next(), presence.next()]);
    await until('it was refused', async () => (await webhook(id)).lastError === 'it answered 429');

    const registries = Object.entries(stack.processes).filter(([name]) => name.startsWith('agent-registry'));
    await Promise.all(registries.map(([, each]) => each.kill()));
    refusals[path] = undefined;
    stack.processes['agent-registry'].start();
    await until('the registry is back', () =>
      steward.sendMessage({ channel: '@r-steward-1', content: 'two', requestId: 'two' }),
    );

    expect((await watch.next()).value).toMatchObject({ content: 'two' });
    await steward.setPresence({ agent: 'back' });
    while (!(await presence.next()).value.some(({ agent }) => agent === 'back'));
    await Promise.all([watch.return?.(), presence.return?.()]);
    await until('nothing waits', async () => (await webhook(id)).pending === 0);
    expect(accepted(path).map(({ content }) => content)).toEqual(['one', 'two']);
    const [first, second] = posts.filter((it) => it.path === path);
    expect(second.at - first.at).toBeGreaterThanOrEqual(2000);
    expect((await webhook(id)).lastError).toBeUndefined();

    const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
    const stored = await mongo.db('steward_agent_registry').collection('webhooks').find().toArray();
    await mongo.close();
    expect(JSON.stringify(stored)).toContain(id);
    expect(JSON.stringify([stored, added, await webhook(id), await stack.logs()])).not.toContain('s3cr3t');
  });
});

test('budgets count the usage that the release stored, before an upgrade and during it', async () => {
  const { id: projectId, steward } = await stack.project();
  for (const name of ['a', 'b']) await steward.registerWorker({ name, command: 'true' });
  await steward.setBudget({ tokens: 10_000, period: 'total' });
  await steward.setBudget({ agent: 'a', tokens: 1500, period: 'month' });
  await steward.setBudget({ agent: 'b', tokens: 10_000, period: 'day' });
  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  const db = mongo.db('steward_agent_registry');
  let stored = 0;
  const store = (count, agent, at = new Date()) => {
    const use = { cluster: 'default', projectId, agent, at, inputTokens: 1, outputTokens: 0, costUsd: 0 };
    return db.collection('usage').insertMany(upTo(count).map(() => ({ _id: `s-old/1/${stored++}`, ...use })));
  };
  const spent = async () => (await steward.listBudgets()).map(({ spent }) => spent.inputTokens);

  await stack.processes['agent-registry'].kill();
  await Promise.all([store(1500, 'a'), store(20, 'b')]);
  await Promise.all([store(3, 'a', new Date('2020-01-01')), store(4, 'b', new Date('2020-01-01'))]);
  await db.collection('schema').updateOne({}, { $set: { version: RELEASE_FORMAT } });
  stack.processes['agent-registry'].start();

  expect(await until('the registry is back', spent)).toEqual([1527, 1500, 20]);
  expect((await steward.getAgent('a')).hold).toContain('a has spent its budget of 1500 tokens a month');
  await store(1, 'b');
  await until("an older replica's report counts", async () => (await spent())[0] > 1527);
  expect(await spent()).toEqual([1528, 1500, 21]);
  await mongo.close();
});
