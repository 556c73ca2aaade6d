import { afterAll, expect, test } from '@jest/globals';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { Client, Connection } from '@temporalio/client';
import { build } from 'esbuild';
import { MongoClient } from 'mongodb';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureServers, superviseServers } from '@steward/local-stack';
import { freePort, identify, isRunning } from '@steward/process';
import type { Servers } from '../harness/servers';
import { connectNats } from '../harness/nats';

const root = mkdtempSync(join(tmpdir(), 'steward-servers-'));
const cleanUps: (() => unknown)[] = [];
afterAll(async () => {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  rmSync(root, { recursive: true });
});

async function withClients<T>(
  env: Servers['env'],
  use: (clients: {
    mongodb: MongoClient;
    nats: Awaited<ReturnType<typeof connectNats>>;
    temporal: Client;
  }) => Promise<T>,
) {
  const mongodb = new MongoClient(env.STEWARD_MONGODB_URL);
  const nats = await connectNats({ env });
  const connection = await Connection.connect({ address: env.STEWARD_TEMPORAL_ADDRESS });
  try {
    return await use({ mongodb, nats, temporal: new Client({ connection }) });
  } finally {
    await Promise.all([mongodb.close(), nats.close(), connection.close()]);
  }
}

test('servers die with a killed test process, and keep their data on other ports', async () => {
  const home = join(root, 'first');
  const script = join(root, 'run.mjs');
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
  await build({
    stdin: {
      contents: `import { startServers } from './test/harness/servers';
        console.log(JSON.stringify(await startServers(process.argv[2])));`,
      resolveDir: resolve(),
    },
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    outfile: script,
  });
  const owner = spawn(process.execPath, [script, home], {
    env: { ...process.env, STEWARD_TEST_CONTAINERS: '' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  cleanUps.push(() => owner.kill('SIGKILL'));
  const first: Servers = JSON.parse(String((await once(owner.stdout, 'data'))[0]));
  const processes = Object.values(first.pids).map((pid) => identify(pid)!);
  await withClients(first.env, async ({ mongodb, nats, temporal }) => {
    await mongodb.db('test').collection('notes').insertOne({ text: 'kept' });
    await (await jetstreamManager(nats)).streams.add({ name: 'notes', subjects: ['note'] });
    await jetstream(nats).publish('note', 'kept');
    await temporal.workflow.start('kept', { workflowId: 'note', taskQueue: 'nobody' });
  });

  owner.kill('SIGKILL');
  while (processes.some(isRunning)) await sleep(20);

  // Another home's MongoDB, with the same replica set name, takes the port that the first one had.
  const programs = await ensureServers();
  const mongodbPort = Number(new URL(first.env.STEWARD_MONGODB_URL).port);
  async function start(folder: string) {
    const ports = {
      mongodb: mongodbPort,
      nats: await freePort(),
      temporal: await freePort(),
      temporalUi: await freePort(),
    };
    const servers = await superviseServers({ home: folder, programs, ports, onProcess: () => undefined });
    cleanUps.push(servers.stop);
    await Promise.all(Object.values(servers.ready));
    return servers.environment();
  }
  const neighbour = await start(join(root, 'neighbour'));
  const moved = await start(home);

  expect(processes).toHaveLength(3);
  expect(new URL(neighbour.STEWARD_MONGODB_URL).port).toBe(String(mongodbPort));
  await withClients(moved, async ({ mongodb, nats, temporal }) => {
    const notes = mongodb.db('test').collection('notes');
    await notes.insertOne({ text: 'added' });
    expect(await notes.distinct('text')).toEqual(['added', 'kept']);
    expect((await (await jetstreamManager(nats)).streams.info('notes')).state.messages).toBe(1);
    expect((await temporal.workflow.getHandle('note').describe()).type).toBe('kept');
  });
  await withClients(neighbour, async ({ mongodb }) => {
    expect(await mongodb.db('test').collection('notes').countDocuments()).toBe(0);
  });
});
