import { json } from 'node:stream/consumers';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AckPolicy, jetstream, jetstreamManager } from '@nats-io/jetstream';
import { Client, credentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { describe, expect, test } from '@jest/globals';
import { Event } from '@steward/api/events/v1/event';
import { Project } from '@steward/api/git/v1/project';
import { freePort } from '@steward/process';
import { createLogger, hostService, newEvent, readConfig, watchWrites, type Runtime } from '@steward/service';
import { service as healthService } from 'grpc-health-check';
import type { Digest } from '@steward/sdk';
import { MongoClient } from 'mongodb';
import { root, until, useStack } from '../harness';
import { forwardTo } from '../harness/containers';
import { connectNats } from '../harness/nats';
import { webServer } from '../harness/web';

const STEWARD_RUNNER_TOKEN = 'r'.repeat(32);
const stack = useStack({ env: { STEWARD_RUNNER_TOKEN } });

/** Calls one of gRPC's standard services on the gateway, with no token. */
async function callStandard({ path, requestSerialize, responseDeserialize }, request) {
  const client = new Client(stack.address, credentials.createInsecure());
  const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize).end(request);
  const [response] = await call.toArray();
  client.close();
  return response;
}

const health = async () => (await callStandard(healthService.Check, { service: '' })).status;

async function storedEvents(projectId) {
  const nats = await connectNats(stack.servers);
  const { streams } = await jetstreamManager(nats);
  const { state } = await streams.info('STEWARD_EVENTS');
  const messages = await Promise.all(
    Array.from({ length: state.last_seq }, (_, n) => streams.getMessage('STEWARD_EVENTS', { seq: n + 1 })),
  );
  await nats.close();
  return messages
    .map((message) => Event.decode(message!.data))
    .filter((event) => event.projectId === projectId);
}

async function frozen(pid, work) {
  process.kill(pid, 'SIGSTOP');
  try {
    await work();
  } finally {
    process.kill(pid, 'SIGCONT');
  }
}

test('reflection lists the public services and no internal one', async () => {
  const proto = join(root, 'node_modules/@grpc/reflection/build/proto/grpc/reflection/v1/reflection.proto');
  const method = loadSync(proto)['grpc.reflection.v1.ServerReflection'].ServerReflectionInfo;

  const { listServicesResponse } = await callStandard(method, { listServices: '*' });

  expect(listServicesResponse.service.map(({ name }) => name).sort()).toEqual([
    'grpc.health.v1.Health',
    'steward.agent_registry.v1.AgentService',
    'steward.agent_registry.v1.DigestService',
    'steward.agent_registry.v1.LimitService',
    'steward.agent_registry.v1.MessageService',
    'steward.agent_registry.v1.PlaybookService',
    'steward.agent_registry.v1.PresenceService',
    'steward.agent_registry.v1.RoleService',
    'steward.agent_registry.v1.RunService',
    'steward.agent_registry.v1.SessionService',
    'steward.agent_registry.v1.TokenService',
    'steward.events.v1.EventService',
    'steward.git.v1.ProjectFileService',
    'steward.git.v1.ProjectService',
    'steward.lock.v1.LockService',
    'steward.memory.v1.DocumentService',
    'steward.memory.v1.ErrorService',
    'steward.memory.v1.MemoryService',
    'steward.task.v1.IssueService',
    'steward.task.v1.PlanService',
    'steward.task.v1.QueueService',
    'steward.task.v1.ReviewService',
    'steward.task.v1.TaskService',
    'steward.task.v1.WhyService',
  ]);
});

test("a task's life fires each of its events once", async () => {
  const project = await stack.project();
  await project.worker('w', 'echo a > a.txt');
  const task = await project.steward.createTask({ title: 'Eventful' });
  await project.waitFor(task, { resolution: 'merged' });
  const wanted = [
    'main_branch_updated',
    'task_completed',
    'task_created',
    'task_merged',
    'task_ready',
    'task_review_ready',
  ];

  const types = await until('all have been published', async () => {
    const seen = (await storedEvents(project.id))
      .map(({ type }) => type)
      .filter((type) => wanted.includes(type));
    return wanted.every((type) => seen.includes(type)) && seen;
  });

  expect(types.sort()).toEqual(wanted);
});

test('an event that could not be published before a crash is published after it', async () => {
  const project = await stack.project();
  process.kill(stack.servers.pids.nats!, 'SIGSTOP');
  const { id } = await project.steward.createTask({ title: 'Unannounced' });

  await stack.processes.all.kill();
  process.kill(stack.servers.pids.nats!, 'SIGKILL');
  await stack.start();

  await until('it is published', async () =>
    (await storedEvents(project.id)).some(({ type, data }) => type === 'task_created' && data.taskId === id),
  );
});

test('a watch of events and a scheduled digest go on through kills of the services and of NATS', async () => {
  const { steward, ...project } = await stack.project();
  const digests: Digest[] = [];
  const hook = await webServer(async (request, response) => {
    const { sequence, digest } = (await json(request)) as { sequence: number; digest: Digest };
    digests[sequence - 1] = digest;
    response.end();
  });
  const webhook = await steward.addWebhook({ url: hook.url, digest: '@every 1s' });
  const task = await project.waitFor(await project.submit({ a: '' }), { resolution: 'merged' });
  const [seen, cursors]: string[][] = [[], []];
  const watching = (async () => {
    const onCursor = (cursor: string) => void cursors.push(cursor);
    for await (const { data } of steward.watchEvents({ types: ['custom.n'], onCursor }))
      if (seen.push(data.n!) === 4) return;
  })();
  const emit = (n: string) => steward.emitEvent({ type: 'custom.n', data: { n } });

  await until('the watch has begun', () => cursors.length > 0);
  await stack.processes.all.kill();
  await stack.start();
  await emit('1');
  await until('it is seen', () => seen.length === 1);
  process.kill(stack.servers.pids.nats!, 'SIGKILL');
  await emit('2');
  await until('it is seen', () => seen.length === 2);
  await emit('3');
  await until('it is seen', () => seen.length === 3);
  await emit('4');
  await watching;

  expect(seen).toEqual(['1', '2', '3', '4']);
  const now = Date.now();
  await until('a digest has covered all this', () => Date.parse(String(digests.at(-1)?.until)) > now);
  await steward.removeWebhook(webhook.id);
  hook.close();
  expect(digests.slice(1).map(({ since }) => since)).toEqual(digests.slice(0, -1).map(({ until }) => until));
  expect(digests.flatMap(({ landed }) => landed).map(({ id }) => id)).toEqual([task.id]);
});

test('health says so while the database does not answer', async () => {
  await until('it is healthy', async () => (await health()) === 'SERVING');

  await frozen(stack.servers.pids.mongodb, async () => {
    const response = await fetch(`http://${stack.address}/healthz`);
    expect(response.status).toBe(503);
    expect(await response.text()).toContain('MongoDB does not answer');
    await until('gRPC health agrees', async () => (await health()) === 'NOT_SERVING');
  });

  await until('it is healthy again', async () => (await health()) === 'SERVING');
});

test.each(['mongodb', 'nats', 'temporal'])('work lands after %s was killed', async (server) => {
  const project = await stack.project();
  await project.worker('w', 'echo a > a.txt');
  const pid = stack.servers.pids[server];

  process.kill(pid, 'SIGKILL');
  const task = await until('a task is accepted', () =>
    project.steward.createTask({ title: 'After', requestId: `after-${server}` }),
  );

  await until('it has landed', async () => (await project.steward.getTask(task.id)).resolution === 'merged');
  expect(await project.subjects()).toEqual(['Start', 'After']);
});

test('replicas apply each migration once, a failed one is retried, and a newer database is refused', async () => {
  const config = readConfig({ ...stack.servers.env, STEWARD_SERVICE_TOKEN: 'x'.repeat(32) });
  const step = (name) => ({ description: name, up: (db) => db.collection('steps').insertOne({ name }) });
  async function boot(migrations) {
    const create = async (runtime) => (await runtime.database(), { endpoints: [] });
    const host = hostService(
      { name: 'example', requires: [], migrations, create },
      config,
      createLogger('error'),
    );
    await host.bind('127.0.0.1:0').finally(() => host.stop());
  }

  await Promise.all([1, 2, 3].map(() => boot([step('one')])));
  await expect(
    boot([step('one'), { description: 'two', up: () => Promise.reject(new Error('no luck')) }]),
  ).rejects.toThrow('no luck');
  await Promise.all([1, 2].map(() => boot([step('one'), step('two')])));
  await expect(boot([step('one')])).rejects.toThrow('has format 2, and this Steward knows only up to 1');

  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  const steps = await mongo.db('steward_example').collection('steps').find().toArray();
  await mongo.close();
  expect(steps.map(({ name }) => name)).toEqual(['one', 'two']);
});

test('a service that starts long before MongoDB waits for it', async () => {
  const url = new URL(stack.servers.env.STEWARD_MONGODB_URL);
  const late = createServer(forwardTo(Number(url.port)));
  url.port = String(await freePort());
  url.searchParams.set('directConnection', 'true');
  const env = { ...stack.servers.env, STEWARD_MONGODB_URL: url.href, STEWARD_SERVICE_TOKEN: 'x'.repeat(32) };
  const create = async (runtime) => (await runtime.database(), { endpoints: [] });
  const host = hostService({ name: 'early', requires: [], create }, readConfig(env), createLogger('error'));

  const bound = host.bind('127.0.0.1:0');
  // Longer than the driver looks for a server.
  await sleep(7000);
  late.listen(Number(url.port), '127.0.0.1').unref();

  expect(await bound.finally(() => host.stop())).toMatch(/^127\.0\.0\.1:\d+$/);
}, 60_000);

test('settings in NATS that the git service did not write are ignored', async () => {
  const { steward } = await stack.project({ cluster: 'forged', leaseMs: 3600_000 });
  const projects = [Project.fromPartial({ ...(await steward.getProject()), leaseMs: 9 * 3600_000 })];
  await withRuntime(async ({ bus }) => {
    // This runtime has what a runner has: the runners' token, and not the services'.
    await bus.projectCopies.write('forged', projects);
    await bus.publish(newEvent('project_changed', { cluster: 'forged' }));
  });

  const { id } = await steward.createTask({ title: 'Held for an hour' });
  const { leaseExpiresAt } = await steward.claimTask({ id, agent: 'ada' });

  expect(Math.round((leaseExpiresAt!.getTime() - Date.now()) / 3600_000)).toBe(1);
});

/** A service with nothing but the plumbing, for the length of `work`. */
async function withRuntime(work: (runtime: Runtime) => Promise<void>) {
  const config = readConfig({
    ...stack.servers.env,
    STEWARD_RUNNER_TOKEN,
    STEWARD_SERVICE_TOKEN: 'x'.repeat(32),
  });
  const create = async (runtime) => (await work(runtime), { endpoints: [] });
  const host = hostService({ name: 'example', requires: [], create }, config, createLogger('error'));
  await host.bind('127.0.0.1:0').finally(() => host.stop());
}

const numbered = (cluster: string, n: number) => newEvent('custom.counted', { cluster }, { n: String(n) });

test('a handler that keeps failing gets its event again, and the others get theirs once', () =>
  withRuntime(async ({ bus }) => {
    const seen = { failing: [] as string[], sound: [] as string[] };
    await bus.consume('example', 'apart', {
      failing({ data }) {
        seen.failing.push(data.n);
        if (data.n === '1') throw new Error('no luck');
      },
      sound: ({ data }) => void seen.sound.push(data.n),
    });

    for (const n of [1, 2]) await bus.publish(numbered('apart', n));
    await until('the failed event has come twice more', () => seen.failing.length >= 4);

    expect(seen.failing.slice(0, 4).sort()).toEqual(['1', '1', '1', '2']);
    expect(seen.sound).toEqual(['1', '2']);
  }));

test("each handler takes over where the release's shared consumer stopped", () =>
  withRuntime(async (runtime) => {
    const { bus } = runtime;
    const nats = await connectNats(stack.servers);
    runtime.onStop(() => nats.close());
    const { consumers } = await jetstreamManager(nats);
    const [durable_name, filter_subject] = ['runner_upgraded', 'steward.events.upgraded.>'];
    await consumers.add('STEWARD_EVENTS', { durable_name, filter_subject, ack_policy: AckPolicy.Explicit });
    for (const n of [1, 2, 3]) await bus.publish(numbered('upgraded', n));
    const shared = await jetstream(nats).consumers.get('STEWARD_EVENTS', durable_name);
    // The first is done, the second was delivered and not acknowledged, and the third still waits.
    await (await shared.next())!.ackAck();
    await shared.next();

    const seen = { one: [] as string[], other: [] as string[] };
    await bus.consume('runner', 'upgraded', {
      one: ({ data }) => void seen.one.push(data.n),
      other: ({ data }) => void seen.other.push(data.n),
    });
    await until('both have the last', () => seen.one.includes('3') && seen.other.includes('3'));

    expect(seen).toEqual({ one: ['2', '3'], other: ['2', '3'] });
    await expect(consumers.info('STEWARD_EVENTS', durable_name)).rejects.toThrow('consumer not found');
  }));

describe('with each service in its own process', () => {
  const stack = useStack({ split: true, env: { STEWARD_CONNECTIONS: '4' } });

  test('tasks, locks and memories work while the git service is down, also in services that start then', async () => {
    const project = await stack.project();
    const { steward, name } = project;
    await steward.updateProject({ leaseMs: 3 * 3600_000 });
    await steward.pauseQueue();
    const queued = await project.submit({ a: '' });
    await stack.processes.git.kill();
    await Promise.all(['task', 'lock', 'gateway'].map((service) => stack.processes[service].kill()));
    for (const service of ['task', 'lock', 'gateway']) stack.processes[service].start();
    await until('they answer', async () => [await steward.listTasks(), await steward.listLocks()]);

    const { id } = await steward.createTask({ title: 'Without git' });
    const claim = await steward.claimTask({ id, agent: 'ada' });
    await steward.acquireLocks(id, ['a.txt']);
    await steward.saveMemory({ kind: 'learning', title: 'Kept', content: 'Saved without git' });

    expect(claim.leaseExpiresAt!.getTime()).toBeGreaterThan(Date.now() + 2 * 3600_000);
    expect((await steward.listLocks()).map(({ path }) => path)).toEqual(['a.txt']);
    expect((await steward.listMemories()).map(({ title }) => title)).toEqual(['Kept']);
    expect((await stack.cli(['task', 'list'])).stdout).toContain('Without git');
    expect(await steward.explainTask(id)).toMatchObject({ reason: 'working' });
    await steward.resumeQueue();
    const why = async () => (await steward.explainTask(queued.id)).message;
    await until('the queued change names the cause', async () => (await why()).includes('the git service'));
    expect((await steward.getDigest()).omitted).toMatchObject([{ kind: 'dead_code', count: undefined }]);
    expect((await steward.getProject()).name).toBe(name);
    await expect(steward.createTask({ title: 'Aimed', target: 'next' })).rejects.toThrow(
      'cannot reach the git service',
    );
    await expect(steward.listBranches()).rejects.toThrow('cannot reach the git service');
    await stack.start();
  });

  test('a new project and a changed setting count at once, also while NATS does not answer', async () => {
    const first = await stack.project({ cluster: 'fresh' });
    const unnamed = stack.connect({ cluster: 'fresh' });
    async function leaseHours(hours: number) {
      await first.steward.updateProject({ leaseMs: hours * 3600_000 });
      const { id } = await first.steward.createTask({ title: `Held for ${hours} hours` });
      const { leaseExpiresAt } = await first.steward.claimTask({ id, agent: `agent-${hours}` });
      return Math.round((leaseExpiresAt!.getTime() - Date.now()) / 3600_000);
    }
    expect(await unnamed.listTasks()).toEqual([]);

    await stack.project({ cluster: 'fresh' });

    await expect(unnamed.listTasks()).rejects.toThrow('there are several projects');
    expect([await leaseHours(1), await leaseHours(2)]).toEqual([1, 2]);
    await frozen(stack.servers.pids.nats, async () => expect(await leaseHours(3)).toBe(3));
  });

  test("calls are spread over a service's replicas", async () => {
    const { steward } = await stack.project();
    const { gateway, lock, task } = stack.processes;
    const ports = [task.env.STEWARD_LISTEN, await stack.addReplica('task')].map((it) =>
      Number(it.split(':')[1]),
    );
    const { id } = await steward.createTask({ title: 'Spread' });
    await steward.claimTask({ id, agent: 'ada' });

    // Like a Kubernetes Service, it chooses a replica for each connection. It notes which are sent the task's id.
    async function balance(caller: typeof gateway) {
      const called = new Set<number>();
      let connections = 0;
      const balancer = createServer((socket) => {
        const port = ports[connections++ % ports.length];
        forwardTo(port)(socket.on('data', (bytes) => bytes.includes(id) && called.add(port)));
      });
      await once(balancer.listen(0, '127.0.0.1').unref(), 'listening');
      await caller.stop();
      caller.env.STEWARD_TASK_ADDRESS = `127.0.0.1:${balancer.address().port}`;
      return called;
    }
    const [byGateway, byLock] = [await balance(gateway), await balance(lock)];
    await stack.start();
    for (let n = 0; n < 16; n++) await steward.acquireLocks(id, [`file-${n}`]);
    for (let n = 0; n < 16; n++) await steward.getTask(id);

    expect([byGateway, byLock]).toEqual([new Set(ports), new Set(ports)]);
  });
});

test('a watch is woken by the writes of any process to its collections', async () => {
  const [reader, writer] = [1, 2].map(() => new MongoClient(stack.servers.env.STEWARD_MONGODB_URL));
  const writes = watchWrites(reader.db('steward_watched'), ['things']);
  let wakings = 0;
  const count = () => wakings++;
  writes.on('write', count);
  await until('it has begun', () => wakings === 1);

  await writer.db('steward_watched').collection('things').insertOne({});

  await until('it is woken', () => wakings > 1);
  expect(wakings).toBe(2);
  writes.off('write', count);
  await Promise.all([reader.close(), writer.close()]);
});

test('work lands after NATS has come back without its data', async () => {
  const project = await stack.project();
  await project.worker('w', 'echo a > a.txt');
  const watchFrom = (after: string) => project.steward.watchEvents({ after })[Symbol.asyncIterator]().next();
  const old = await project.steward.getEventCursor();
  await project.steward.emitEvent({ type: 'custom.lost' });
  const after = await until('it is stored', async () => {
    const cursor = await project.steward.getEventCursor();
    return cursor !== old && cursor;
  });
  const before = await connectNats(stack.servers);
  await (await jetstreamManager(before)).streams.purge('STEWARD_EVENTS');
  await before.close();
  await expect(watchFrom(old)).rejects.toMatchObject({ reason: 'cursor_expired' });
  const pid = stack.servers.pids.nats!;
  process.kill(pid, 'SIGSTOP');
  await rm(join(stack.dir, 'servers/servers/nats'), { recursive: true });
  process.kill(pid, 'SIGKILL');

  const task = await project.steward.createTask({ title: 'After' });

  await project.waitFor(task, { resolution: 'merged' });
  const nats = await until('NATS is back', () => connectNats(stack.servers));
  const dispatch = async () =>
    (await jetstreamManager(nats)).consumers.info('STEWARD_EVENTS', 'runner-dispatch_default');
  await until('events are handled again', async () => (await dispatch()).ack_floor.consumer_seq > 0);
  await nats.close();
  await expect(watchFrom(after)).rejects.toMatchObject({ reason: 'cursor_foreign' });
});
