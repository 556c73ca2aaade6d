import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { cleanEnv, repository, useStack } from '../harness';
import { withBuiltIn } from '../harness/built-ins';
import { succeed } from '../harness/programs';
import { command, customSteward, runNow } from '../harness/runs';
import { grpcExampleScenarios } from './grpc-examples';
import { lockfileScenarios } from './lockfiles';
import { ecosystems, type Ecosystem } from './projects';
import { upkeepScenarios } from './upkeep';

// The stack has a home of its own, so it is told where this user's toolchains and certificates are.
const toolchains = {
  RUSTUP_HOME: join(homedir(), '.rustup'),
  PYENV_ROOT: join(homedir(), '.pyenv'),
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^(RUSTUP_HOME|PYENV_ROOT|JAVA_HOME|GOROOT|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS))$/.test(name),
    ),
  ),
};

// The runner makes each connection of a sandbox through this proxy, which can cut the registries off.
let isReachable: (host: string) => boolean = () => true;
const asked: string[] = [];
const proxy = createServer().on('connect', ({ url = '' }, client) => {
  asked.push(url);
  client.on('error', () => undefined);
  if (!isReachable(url)) return client.end('HTTP/1.1 503 Offline\r\n\r\n');
  const server = connect(443, url.split(':')[0], () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
  client.pipe(server.on('error', () => client.destroy())).pipe(client);
  client.on('close', () => server.destroy());
});
const env: Record<string, string> = { ...toolchains, NO_PROXY: '127.0.0.1,localhost' };
beforeAll(async () => {
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  env.HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
});
const stack = useStack({ env });
afterAll(() => proxy.close());

lockfileScenarios(stack, toolchains);
upkeepScenarios(stack, toolchains);
grpcExampleScenarios(stack);

const all = Object.entries(ecosystems);
const projects = new Map<string, Awaited<ReturnType<typeof init>>>();

/** A person's repository, registered with plain `steward init`, and a worker that edits its manifest. */
async function init(name: string, { files, lock = 'true', edit }: Ecosystem) {
  const clone = repository(join(stack.dir, name));
  await clone.init('--initial-branch', 'main');
  await clone.write(files);
  const personsEnv = { ...cleanEnv(await mkdtemp(join(stack.dir, 'person-'))), ...toolchains };
  await succeed('sh', ['-c', lock], { cwd: clone.dir, env: personsEnv });
  await clone.commit({}, 'Start');
  expect(await stack.cli(['init'], { cwd: clone.dir })).toMatchObject({ status: 0 });
  const steward = stack.connect({ project: name });
  await steward.registerWorker({ name: `w-${name}`, command: edit });

  /** Returns the files that the change touched. */
  async function land(title: string) {
    const { id } = await steward.createTask({ title });
    const waited = await stack.cli(['task', 'wait', id, '--timeout', '5m', '--project', name]);
    if (waited.status !== 0) {
      const log = await stack.cli(['queue', 'log', id, '--project', name]);
      throw new Error(`${waited.stdout}${waited.stderr}${log.stdout}`);
    }
    expect(await clone.git('log', '-1', '--format=%s')).toBe(title);
    return (await clone.git('show', '--name-only', '--format=')).split('\n');
  }
  return { steward, land };
}

/** Those of the caches that hold a file, as a gate of this project sees them. */
async function cachesSeenBy(steward: ReturnType<typeof stack.connect>, caches: string[]) {
  const look = `for it in ${caches.join(' ')}; do [ -z "$(find ~/$it/ -type f)" ] || echo "has $it"; done; false`;
  await steward.updateProject({ setup: '', test: look });
  const { checks } = await steward.checkProject();
  const gate = checks.find(({ name }) => name === 'gate');
  expect(gate).toMatchObject({ ok: false });
  return caches.filter((cache) => JSON.stringify(gate).includes(`has ${cache}`));
}

test.concurrent.each(all)(
  "%s: a worker's change lands, and nothing else with it",
  async (name, ecosystem) => {
    const project = await init(name, ecosystem);
    projects.set(name, project);

    expect(await project.steward.getProject()).toMatchObject({
      sandbox: true,
      test: ecosystem.test,
      allowHost: ecosystem.test.startsWith('go ') ? ['storage.googleapis.com:443'] : [],
    });
    expect(await project.land('First')).toEqual([ecosystem.edit.split(' ').at(-1)]);
  },
);

test.each(all)('%s: a second change lands with no package to be had', async (name, { index }) => {
  expect(asked).not.toEqual([]);
  isReachable = (host) => host === index;

  expect(await projects.get(name)!.land('Second')).toHaveLength(1);
});

test("a project's gates see its own caches, and no other's", async () => {
  const caches = all.map(([, { cache }]) => cache);
  const other = await stack.project();

  expect(await cachesSeenBy(other.steward, caches)).toEqual([]);
  for (const [name, { cache }] of all)
    expect(await cachesSeenBy(projects.get(name)!.steward, caches)).toEqual([cache]);
});

test('only a step that audits may reach OSV, also through a proxy', async () => {
  isReachable = () => false;
  const files = {
    'pyproject.toml': '[project]\nname = "app"\n',
    'uv.lock':
      'version = 1\n[[package]]\nname = "six"\nversion = "1.0.0"\nsource = { registry = "https://pypi.org/simple" }\n',
  };
  const project = await withBuiltIn(await stack.project({ files, setup: '' }), 'security-audit');
  await customSteward(project, 'other', [command(`node -e "fetch('https://api.osv.dev')"`)]);
  const timesAsked = () => asked.filter((host) => host === 'api.osv.dev:443').length;

  expect((await runNow(project, 'other')).steps[0].output).toContain('The sandbox refused api.osv.dev');
  expect(timesAsked()).toBe(0);
  expect((await runNow(project, 'c')).steps[0].output).toContain('gave no answer');
  expect(timesAsked()).toBeGreaterThan(0);

  const [cwd, osvUrl] = [project.clone.dir, 'https://osv.invalid'];
  await stack.cli(['upkeep', 'audit', '--osv-url', osvUrl], { cwd, env });
  expect(asked).toContain('osv.invalid:443');
});
