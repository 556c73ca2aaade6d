import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { cleanEnv, root, run, until } from '../harness';
import { selfSigned } from '../harness/certificates';
import { containerHost, expectLogins } from '../harness/containers';
import { bareOrigin, jsonCli, landATask } from '../harness/main-job';
import { sandpit } from '../harness/sandpit';
import { condaBin } from '../harness/tools';

const pit = await sandpit();
const exported = new Set();
const collector = createServer((request, response) => {
  exported.add(request.url);
  request.resume().on('end', () => response.end('{}'));
});
let bin: string;
beforeAll(async () => void (bin = await condaBin('docker-compose')), 900_000);
afterAll(async () => {
  await pit.clear();
  collector.close().closeAllConnections();
});

const config = (envFile: string, overlay = 'tls') =>
  run(
    join(bin, 'docker-compose'),
    [
      '--env-file',
      envFile,
      '-f',
      'docker-compose.yml',
      '-f',
      `deploy/compose.${overlay}.yml`,
      'config',
      '--format',
      'json',
    ],
    {
      cwd: root,
      env: cleanEnv(pit.dir),
    },
  );

test('it asks for the keys until they are filled in', async () => {
  expect(await config('.env.example')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('fill it in'),
  });
});

async function filledIn(overlay?: string) {
  const example = await readFile(join(root, '.env.example'), 'utf8');
  const filled = example.replace(/^(\w+)=$/gm, (_, name: string) => `${name}=1${name.padEnd(32, '-')}`);
  await writeFile(join(pit.dir, '.env'), filled);
  const { stdout, stderr } = await config(join(pit.dir, '.env'), overlay);
  expect(stderr).toBe('');
  return JSON.parse(stdout).services;
}

test("only the sandbox's overlay lifts the runners' profiles, and the image has bubblewrap", async () => {
  const [plain, { runner, git }] = [await filledIn(), await filledIn('sandbox')];

  expect([plain.runner.security_opt, git.security_opt]).toEqual([
    ['no-new-privileges'],
    ['no-new-privileges'],
  ]);
  expect(runner).toMatchObject({
    cap_drop: ['ALL'],
    security_opt: [
      'no-new-privileges',
      'seccomp=unconfined',
      'apparmor=unconfined',
      'systempaths=unconfined',
    ],
  });
  expect(await readFile(join(root, 'deploy/Dockerfile'), 'utf8')).toMatch(/apt-get install .* bubblewrap /);
});

test("the file's own services, servers and TLS overlay land a task", async () => {
  const { collector: _, jaeger, ...services } = await filledIn();
  for (const server of [services.mongodb, services.temporal])
    expect(Object.keys(server.networks).filter((name) => name in services.runner.networks)).toEqual([]);
  expect(services.mongodb.environment).toEqual({ GLIBC_TUNABLES: 'glibc.pthread.rseq=1' });
  expect(JSON.stringify(services.runner)).not.toMatch(/SERVICE_TOKEN|ADMIN_TOKEN|SECRET_KEY|mongodb/);

  const host = containerHost(pit);
  const { cert, key, certFile } = await selfSigned(join(pit.dir, 'tls'), host.addresses);
  await once(collector.listen(4318, host.reserve('collector')), 'listening');
  await host.run(
    Object.keys(services).flatMap((name) => {
      const { image, command: args, environment: env = {}, volumes = [], deploy } = services[name];
      const given = volumes.map(({ type, source, target }) =>
        target.endsWith('.conf')
          ? [dirname(target), { [basename(target)]: readFileSync(source, 'utf8') }]
          : [target, type === 'bind' ? { 'tls.crt': cert, 'tls.key': key } : {}],
      );
      // The image has /data, whether or not a volume covers it.
      const mounts = { '/data': {}, ...Object.fromEntries(given) };
      return Array.from({ length: deploy?.replicas ?? 1 }, (_, n) => ({
        name: `${name}-${n}`,
        hosts: [name],
        image,
        args,
        env,
        mounts,
      }));
    }),
  );

  const steward = jsonCli(pit.dir, {
    STEWARD_ADDRESS: `https://${host.addressOf('gateway')}:${services.gateway.ports.at(-1).target}`,
    STEWARD_TOKEN: services['agent-registry'].environment.STEWARD_ADMIN_TOKEN,
    NODE_EXTRA_CA_CERTS: certFile,
  });
  const subjects = await landATask(steward, await bareOrigin(pit.dir)).catch(async (cause) => {
    throw new Error(await pit.logs(), { cause });
  });

  expect(subjects).toEqual(['Start', 'Greet']);
  await expectLogins(
    host.addressOf('nats'),
    host.addressOf('temporal-front'),
    services['agent-registry'].environment.STEWARD_ADMIN_TOKEN,
  );
  await until(
    'traces and metrics reach the collector',
    () => exported.has('/v1/traces') && exported.has('/v1/metrics'),
  );
}, 300_000);
