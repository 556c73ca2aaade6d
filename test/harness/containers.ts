import { randomInt } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { connect as connectNats } from '@nats-io/transport-node';
import { ensureServers } from '@steward/local-stack';
import { freePort } from '@steward/process';
import { Connection } from '@temporalio/client';
import { MongoClient } from 'mongodb';
import { root } from './programs';
import type { Sandpit } from './sandpit';
import { until } from './until';

export interface Container {
  name: string;
  /** The names under which others find it. */
  hosts: string[];
  image: string;
  args: string[];
  env: Record<string, string>;
  /** Each folder's files, by where it is mounted. */
  mounts: Record<string, Record<string, string>>;
}

/** What stands in for each image. */
async function programOf(image: string, dir: string): Promise<string[]> {
  const { mongodb, nats, temporal } = await ensureServers();
  const server = { mongo: mongodb, nats, 'temporalio/temporal': temporal }[image.split(':')[0]!];
  if (server) return [server];
  const dockerfile = await readFile(join(root, 'deploy/Dockerfile'), 'utf8');
  const { version } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  if (image !== `steward:${version}` || !/^ENTRYPOINT \[.*"steward"\]$/m.test(dockerfile))
    throw new Error(`nothing stands in for ${image}`);
  // Only what the Dockerfile copies is there.
  for (const [, path] of dockerfile.matchAll(/^COPY --from=build \/opt\/steward\/(\S+)/gm)) {
    const [from, to] = [join(root, path!), join(dir, path!)];
    mkdirSync(dir, { recursive: true });
    if (existsSync(to)) continue;
    if (path === 'node_modules') symlinkSync(from, to);
    else cpSync(from, to, { recursive: true });
  }
  return [process.execPath, join(dir, 'bin/steward.js')];
}

/**
 * Runs containers' own arguments and environment as local processes. Each gets a loopback address of its own,
 * so that only hosts and mounted paths are rewritten, and ports stay as they are.
 */
export function containerHost(pit: Sandpit) {
  const network = `127.${randomInt(1, 255)}.${randomInt(255)}`;
  const addresses = Array.from({ length: 20 }, (_, index) => `${network}.${index + 1}`);
  const hosts = new Map<string, string>();
  let used = 0;
  // Temporal's own ports. In the chart they are on its pod's loopback, which here is the machine's.
  const inPod = Promise.all([freePort(), freePort()]);

  async function start({ name, image, args, env, mounts }: Container, own: string) {
    const folderOf = (path: string) => join(pit.dir, name, path);
    for (const [path, files] of Object.entries(mounts)) {
      await mkdir(folderOf(path), { recursive: true });
      for (const [file, content] of Object.entries(files))
        await writeFile(join(folderOf(path), file), content);
    }
    const [grpcPort, uiPort] = await inPod;
    const local = (text: string) =>
      text
        .replace(/(?<=[=:])(7234|8234)$/, (port) => String(port === '7234' ? grpcPort : uiPort))
        .replace('0.0.0.0', own)
        .replace(/(?<=^|\/\/)([a-z][a-z-]*)(?=:\d+)/g, (host) => {
          if (host !== 'localhost' && !hosts.has(host))
            throw new Error(`${name} names ${host}, which nothing serves`);
          return hosts.get(host) ?? host;
        })
        .replace(/(?<=^|=)\/.*/, (path) => {
          if (Object.keys(mounts).some((mount) => `${path}/`.startsWith(`${mount}/`))) return folderOf(path);
          throw new Error(`${name} names ${path}, which is on no volume`);
        });
    const [program, ...first] = await programOf(image, join(pit.dir, 'image'));
    const environment = Object.fromEntries(Object.entries(env).map(([key, value]) => [key, local(value)]));
    const localArgs = args.map(local);
    // Temporal's parts find each other only if it listens on 127.0.0.1 or on every address.
    if (image.startsWith('temporalio/') && localArgs.includes(`--ip=${own}`)) {
      localArgs.push('--ip=127.0.0.1', `--port=${grpcPort}`, `--ui-port=${uiPort}`);
      createServer(forwardTo(grpcPort)).listen(7233, own).unref();
      createServer(forwardTo(uiPort)).listen(8233, own).unref();
    }
    const child = pit.start(name, program!, [...first, ...localArgs], environment);
    if (image.startsWith('mongo:'))
      await initiate(own, args).catch(async (cause) => {
        throw new Error(await pit.logs(), { cause });
      });
    return child;
  }

  return {
    addresses,
    addressOf: (host: string) => hosts.get(host)!,
    /** For a host that the test itself stands in for. */
    reserve: (host: string) => hosts.set(host, addresses[used++]!).get(host)!,
    run(containers: Container[]) {
      const own = containers.map((container) => {
        const address = addresses[used++]!;
        for (const host of container.hosts) hosts.set(host, address);
        return address;
      });
      return Promise.all(containers.map((container, index) => start(container, own[index]!)));
    },
  };
}

export const forwardTo = (port: number) => (socket: Socket) => {
  const onward = connect(port, '127.0.0.1').on('error', () => socket.destroy());
  socket
    .on('error', () => onward.destroy())
    .pipe(onward)
    .pipe(socket);
};

/** Checks that a deployment's own NATS, Temporal and UI refuse a stranger, and that the UI admits the admin. */
export async function expectLogins(nats: string, temporal: string, adminToken: string) {
  const ui = async (token: string) =>
    (await fetch(`http://${temporal}:8233/`, { headers: { authorization: `Bearer ${token}` } })).status;

  await expect(connectNats({ servers: nats })).rejects.toThrow(/authorization/i);
  const connection = Connection.lazy({ address: `${temporal}:7233` });
  await expect(
    connection.workflowService.listNamespaces({}).finally(() => connection.close()),
  ).rejects.toThrow('UNAUTHENTICATED');
  expect([await ui('none'), await ui(adminToken)]).toEqual([401, 200]);
}

/** As the image's probe does with mongosh, which conda-forge's build lacks. */
async function initiate(address: string, args: string[]) {
  const _id = args.find((arg) => arg.startsWith('--replSet='))!.split('=')[1];
  const members = [{ _id: 0, host: `${address}:27017` }];
  await until('the replica set is made', async () => {
    // A client whose first connection failed stays closed, so each try has its own.
    const client = new MongoClient(`mongodb://${address}/?directConnection=true`);
    try {
      const admin = client.db('admin');
      const { setName } = await admin.command({ hello: 1 });
      return setName ?? (await admin.command({ replSetInitiate: { _id, members } }));
    } finally {
      await client.close();
    }
  });
}
