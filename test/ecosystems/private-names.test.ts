import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { cleanEnv, repository, run } from '../harness';
import { stewardBin } from '../harness/programs';
import { sandpit } from '../harness/sandpit';
import { startRegistries } from './registries';

// `open` stands for the public services, and `own` for a company's registry.
const [pit, open, own] = [await sandpit(), await startRegistries(), await startRegistries()];
beforeEach(() => void open.heard.splice(0));
afterAll(() => {
  open.close();
  own.close();
  return pit.clear();
});

async function upkeep(args: string[], files: Record<string, string>) {
  const checkout = repository(await mkdtemp(join(pit.dir, 'checkout-')));
  await checkout.init();
  await checkout.commit(files, 'Start');
  const env = {
    ...cleanEnv(pit.dir),
    npm_config_registry: `${open.url}/npm/`,
    PIP_INDEX_URL: `${open.url}/simple`,
  };
  const result = await run(process.execPath, [stewardBin, 'upkeep', ...args, '--json'], {
    cwd: checkout.dir,
    env,
  });
  expect(await checkout.git('status', '--porcelain')).toBe('');
  return { ...result, ...(result.stdout && JSON.parse(result.stdout)) };
}

const npmrc = `@secret:registry=http://user:word@${own.host}/npm/\n`;
const manifest = JSON.stringify({ name: 'secret-app', dependencies: { '@secret/lib': '1.0.0' } });

test("npm's audit names no private package, and still checks what they need", async () => {
  const packages = {
    '': JSON.parse(manifest),
    'apps/web': { name: 'secret-member', version: '1.0.0' },
    'node_modules/secret-member': { link: true, resolved: 'apps/web' },
    'node_modules/@secret/lib': { version: '1.0.0', dependencies: { deep: '^1.0.0' } },
    'node_modules/@secret/lib/node_modules/deep': { version: '1.0.0' },
    'node_modules/@secret/lib/node_modules/secret-bundled': { version: '1.0.0', inBundle: true },
    'node_modules/alias': { name: '@secret/aliased', version: '1.0.0' },
    'node_modules/deep': { version: '2.0.0', resolved: `${open.url}/npm/deep/-/deep-2.0.0.tgz` },
    'node_modules/secret-git': {
      version: '1.0.0',
      resolved: `git+${own.url}/secret-git.git#${'a'.repeat(40)}`,
    },
    'node_modules/secret-plain': { version: '1.0.0', resolved: `${own.url}/npm/secret-plain/-/a.tgz` },
  };
  const files = {
    '.npmrc': npmrc,
    'package.json': manifest,
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  };

  expect(await upkeep(['audit'], files)).toMatchObject({
    vulnerable: [{ name: 'deep' }],
    unchecked: [
      'package-lock.json (@secret/lib secret-bundled @secret/aliased secret-git secret-plain: may be private)',
    ],
  });
  expect(String(open.heard)).not.toContain('secret');

  await upkeep(['audit', '--send-all-names'], files);
  expect(String(open.heard).match(/@?secret[\w/-]*/g)).toEqual(['secret-plain']);
});

const pnpmFiles = {
  'package.json': manifest,
  'pnpm-lock.yaml': `lockfileVersion: '9.0'
importers:
  .: { dependencies: { '@secret/lib': { specifier: 1.0.0, version: 1.0.0 } } }
  secret-member: { dependencies: { deep: { specifier: 2.0.0, version: 2.0.0 } } }
packages:
  '@secret/lib@1.0.0': { resolution: { integrity: sha512-a } }
  deep@1.0.0: { resolution: { integrity: sha512-b } }
  deep@2.0.0: { resolution: { integrity: sha512-c } }
snapshots:
  '@secret/lib@1.0.0': { dependencies: { deep: 1.0.0 } }
  deep@1.0.0: {}
  deep@2.0.0: {}
`,
};

test("pnpm's audit names no private package or workspace, and each version of the others", async () => {
  expect(await upkeep(['audit'], { ...pnpmFiles, '.npmrc': npmrc })).toMatchObject({
    vulnerable: [{ name: 'deep' }],
    unchecked: ['pnpm-lock.yaml (@secret/lib: may be private)'],
  });
  for (const version of ['1.0.0', '2.0.0']) expect(String(open.heard)).toContain(`"deep":"${version}"`);
  expect(String(open.heard)).not.toContain('secret');
});

test('pnpm asks nobody if it cannot read the settings that name the private registry', async () => {
  const files = { ...pnpmFiles, '.npmrc': `${npmrc}//${own.host}/:_authToken=\${NPM_TOKEN}\n` };

  for (const command of ['audit', 'update'])
    expect(await upkeep([command], files)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('steward secret set NPM_TOKEN --for playbook'),
    });
  expect(open.heard).toEqual([]);
});

test("pip asks the index that an included or including file names, also for the folder's other requirements", async () => {
  const files = {
    'index.pip': `--index-url ${own.url}/simple\n`,
    'requirements.txt': '-r index.pip\nzero==0.2.0\n',
    'requirements-dev.txt': 'trap==1.0.0\n',
    'app/requirements/base.txt': 'zero==0.2.0\n',
    'app/requirements/prod.txt': `-i ${own.url}/simple\n-r base.txt\n`,
  };

  expect(await upkeep(['update'], files)).toMatchObject({
    status: 0,
    checked: ['app/requirements/base.txt', 'requirements.txt'],
  });
  expect(open.heard).toEqual([]);
});

test("a stranger's package of the same name never replaces one from an extra index, and makes no task", async () => {
  Object.assign(open.state, { hasOnlyOldest: false, lacksOldest: true });
  const files = { 'requirements.txt': `--extra-index-url ${own.url}/simple\nzero==0.2.0\n` };

  const result = await upkeep(['update'], files).finally(() =>
    Object.assign(open.state, { hasOnlyOldest: true, lacksOldest: false }),
  );

  expect(result).toMatchObject({
    updated: [],
    outdated: [],
    notes: [expect.stringContaining(`zero 0.2.1 from ${open.host}`)],
  });
});
