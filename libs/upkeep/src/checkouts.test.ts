import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, jest, test } from '@jest/globals';
import { forEachManager } from './discover';
import { packagesIn, refusePublicLookups } from './managers/node-sources';
import { findCommittedSecrets } from './secrets';
import { updateDependencies } from './update';

const askOsv = jest.fn(() => Promise.resolve([]));
jest.unstable_mockModule('./osv', () => ({ askOsv, SEVERITIES: ['low'] }));
const { auditDependencies, mayAskAbout } = await import('./audit');

const root = mkdtempSync(join(tmpdir(), 'upkeep-'));
afterAll(() => rmSync(root, { recursive: true }));

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  }).trim();

function checkout(files: Record<string, string>, folder = mkdtempSync(join(root, 'checkout-'))) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  git(folder, 'init', '--quiet');
  git(folder, 'add', '.');
  git(folder, 'commit', '--quiet', '--message=Some');
  return { folder, ignore: [] };
}

const uvProject = (registry: string) => ({
  'pyproject.toml': '[project]\nname = "app"\ndependencies = ["acme"]\n',
  'uv.lock': `version = 1\n[[package]]\nname = "acme"\nversion = "1.0.0"\nsource = { registry = "${registry}" }\n`,
});

test('osv.dev is told only of public packages, unless it may learn all names', async () => {
  async function isSent(registry: string, options: { osvUrl?: string; sendAllNames?: boolean }) {
    const mayAsk = mayAskAbout('PyPI', { osvUrl: 'https://api.osv.dev', ...options });
    let sent: boolean | undefined;
    await forEachManager(checkout(uvProject(registry)), async (manager) => {
      sent = (await manager.read()).some(mayAsk);
    });
    return sent;
  }

  expect(await isSent('https://pypi.org/simple', {})).toBe(true);
  expect(await isSent('https://pypi.org.example.com/simple', {})).toBe(false);
  expect(await isSent('https://example.com/simple', { sendAllNames: true })).toBe(true);
  expect(await isSent('https://example.com/simple', { osvUrl: 'https://osv.example.com' })).toBe(true);
});

test('a project of which nothing may be asked is not all clear', async () => {
  const audit = auditDependencies(checkout(uvProject('https://example.com')), {
    level: 'low',
    osvUrl: 'https://api.osv.dev',
  });

  await expect(audit).rejects.toThrow('--send-all-names');
  expect(askOsv).not.toHaveBeenCalled();
});

test('an update does not ask the public registry for a package that was locked from another', async () => {
  const lockedFrom = (host: string) => ({
    format: '3',
    pins: [
      { name: '@acme/a', version: '1.0.0', source: `https://${host}/@acme/a/-/a-1.0.0.tgz`, hashes: [] },
    ],
    choices: [],
    details: [],
  });
  const check = (host: string, settings = {}) => {
    const registries = { default: 'registry.npmjs.org', ...settings };
    return () => refusePublicLookups(packagesIn(lockedFrom(host), registries), registries);
  };

  expect(check('npm.example.com')).toThrow('@acme/a was locked from npm.example.com');
  expect(check('npm.example.com', { '@acme': 'npm.example.com' })).not.toThrow();
  expect(check('files.example.com', { default: 'npm.example.com' })).not.toThrow();
  expect(check('registry.yarnpkg.com')).not.toThrow();

  const checkUv = (more = {}) =>
    forEachManager(checkout({ ...uvProject('https://py.example.com/simple'), ...more }), (it) =>
      it.checkSources!(),
    );
  await expect(checkUv()).rejects.toThrow('acme was locked from py.example.com');
  await checkUv({ 'uv.toml': 'index-url = "https://py.example.com/simple"' });
});

test("a folder's second lockfile, and a project whose index pip does not know, are named as not checked", async () => {
  const scope = checkout({
    'package.json': '{}',
    'package-lock.json': '{ "lockfileVersion": 3, "packages": {} }',
    'yarn.lock': '',
    'py/pyproject.toml':
      '[project]\ndependencies = ["acme"]\n[[tool.uv.index]]\nurl = "https://example.com"\n',
    'py/requirements/base.txt': 'acme==1.0.0\n',
    'told/uv.toml': 'index-url = "https://example.com/simple"',
    'told/requirements.txt': '-i https://example.com/simple\nacme==1.0.0\n',
  });

  expect(await forEachManager(scope, () => Promise.resolve())).toEqual({
    checked: ['package-lock.json', 'told/requirements.txt'],
    unchecked: ['py/pyproject.toml', 'py/requirements/base.txt', 'yarn.lock'],
  });
});

test('a dependency from git stays at its commit', async () => {
  const { folder: library } = checkout({ 'package.json': '{ "name": "own", "version": "1.0.0" }' });
  const [spec, commit] = [`git+file://${library}`, git(library, 'rev-parse', 'HEAD')];
  checkout({ 'package.json': '{ "name": "own", "version": "1.0.1" }' }, library);
  const manifest = { name: 'app', dependencies: { own: spec } };
  const packages = { '': manifest, 'node_modules/own': { version: '1.0.0', resolved: `${spec}#${commit}` } };
  const scope = checkout({
    '.npmrc': `cache=${join(root, 'cache')}\nallow-git=all\n`,
    'package.json': JSON.stringify(manifest),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  });

  expect(await updateDependencies(scope, 'patch')).toMatchObject({ updated: [], notes: [] });
  expect(readFileSync(join(scope.folder, 'package-lock.json'), 'utf8')).toContain(commit);
}, 120_000);

test('the history of a shallow clone is not all clear', async () => {
  const { folder } = checkout({ b: '' }, checkout({ a: '' }).folder);
  git(root, 'clone', '--quiet', '--depth=1', `file://${folder}`, 'shallow');
  const scope = { folder: join(root, 'shallow'), ignore: [] };

  await expect(findCommittedSecrets(scope, { history: true })).rejects.toThrow('--unshallow');
  expect(await findCommittedSecrets(scope, { history: false })).toMatchObject({ secrets: [] });
});
