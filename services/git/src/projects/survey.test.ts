import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { locateSource } from '../origin/source';
import { newFolder, newProject, newRepository, repositoryAt } from '../repository.fixture';
import { detectCommands } from './detect';
import { detectRegistries } from './registries';
import { survey } from './survey';

const surveyOf = async (source: string, given = {}) =>
  survey(newFolder(), await locateSource(source), { test: 'true', ...given });
const manifest = (test: string, rest = {}) => JSON.stringify({ scripts: { test }, ...rest });
const app = manifest('jest', { devDependencies: { jest: '1' } });

test.each<[Record<string, string>, string | undefined, string | undefined]>([
  [{ 'package.json': app, 'package-lock.json': '' }, 'npm test', 'npm ci'],
  [{ 'package.json': app }, 'npm test', 'npm install --no-package-lock'],
  [{ 'package.json': app, 'pnpm-lock.yaml': '' }, 'pnpm test', 'pnpm install --frozen-lockfile'],
  [{ 'package.json': app, 'yarn.lock': '', '.yarnrc.yml': '' }, 'yarn test', 'yarn install --immutable'],
  [{ 'package.json': app, 'bun.lock': '' }, 'bun run test', 'bun install --frozen-lockfile'],
  [{ 'package.json': manifest('node --test'), 'package-lock.json': '' }, 'npm test', undefined],
  [{ 'package.json': manifest('echo "Error: no test specified" && exit 1') }, undefined, undefined],
  [{ 'package.json': '{ broken', 'go.mod': '' }, 'go test ./...', undefined],
  [{ 'uv.lock': '', 'pyproject.toml': '[tool.pytest]' }, 'uv run pytest', 'uv sync --frozen'],
  [{ 'build.gradle.kts': '', gradlew: '' }, './gradlew test', undefined],
  [{ Makefile: 'test := no\ncheck: all\n' }, 'make check', undefined],
])('detects the commands of %j', async (files, test, setup) => {
  const { origin, mirror, base } = await newProject(files);
  await origin.fetch();

  const found = await detectCommands(mirror, base);

  expect([found.test?.command, found.setup?.command]).toEqual([test, setup]);
});

test.each([
  [
    'https://me:p%40ss@example.test/team/app.git/',
    { origin: 'https://example.test/team/app.git', user: 'me', token: 'p@ss' },
  ],
  [
    `https://${'t'.repeat(40)}@example.test/app`,
    { origin: 'https://example.test/app', token: 't'.repeat(40) },
  ],
  ['https://me@example.test/app', { origin: 'https://example.test/app', user: 'me' }],
  ['git@example.test:app.git', { origin: 'git@example.test:app.git' }],
])('reads the address %s', async (source, expected) => {
  expect(await locateSource(source)).toEqual({ name: 'app', ...expected });
});

test.each([
  'ext::true',
  '--upload-pack=true',
  'ssh://-oX/app',
  'relative/path',
  'ftp://example.test/app',
  '/no/such/folder',
])('refuses the source %s', (source) =>
  expect(locateSource(source)).rejects.toMatchObject({ field: 'source' }),
);

test('the target is not the feature branch that happens to be checked out', async () => {
  const { dir, git } = await newRepository({ 'src/a': 'a' }, { bare: false, branch: 'master' });
  await git('switch', '--create', 'feature');
  const bare = await newRepository({ a: 'a' }, { branch: 'release/1.x' });
  await bare.git('branch', 'main');

  expect(await surveyOf(join(dir, 'src'))).toMatchObject({ target: 'master', origin: { url: dir } });
  expect(await surveyOf(join(bare.dir, 'refs'))).toMatchObject({
    target: 'release/1.x',
    origin: { url: bare.dir },
  });
});

test('an empty repository and a missing target are named', async () => {
  const empty = repositoryAt(newFolder());
  await empty.git('init');

  await expect(surveyOf(empty.dir)).rejects.toThrow('is empty. Make a first commit');
  await expect(surveyOf((await newRepository({ a: 'a' })).dir, { target: 'mian' })).rejects.toThrow(
    'no branch called "mian"',
  );
});

test('a SHA-256 repository is refused', async () => {
  const { dir, git } = repositoryAt(newFolder());
  await git('init', '--object-format=sha256', '--initial-branch=main');
  await git(
    '-c',
    'user.name=Test',
    '-c',
    'user.email=t@example.com',
    'commit',
    '--allow-empty',
    '-m',
    'First',
  );

  await expect(surveyOf(dir)).rejects.toThrow('is a SHA-256 repository');
});

test("the repository's own registries are allowed and named, but for hosts that only a person may allow", async () => {
  const { dir } = await newRepository({
    '.npmrc': 'registry=https://npm.example.test/\n@own:registry=http://localhost:4873/\n',
    'api/requirements.txt': '-i https://pypi.org/simple\n-f https://github.com/team/wheels/releases\n',
    'test/fixtures/.npmrc': 'registry=https://made-up.example.test/\n',
  });

  const { allowHost, notes } = await surveyOf(dir);

  expect(allowHost).toEqual(['npm.example.test:443']);
  expect(notes.filter((note) => note.includes('sandbox'))).toEqual([
    'The sandbox may reach npm.example.test:443, a package registry that .npmrc names.',
    expect.stringContaining("--allow-host 'localhost:4873'"),
    expect.stringContaining("--allow-host 'github.com:443'"),
  ]);
});

test("a registry on the origin's host is not allowed", async () => {
  const { origin, mirror, base } = await newProject({ '.npmrc': 'registry=https://forge.example.test/npm/' });
  await origin.fetch();

  for (const url of ['git@forge.example.test:team/app.git', 'https://forge.example.test/team/app'])
    expect(await detectRegistries(mirror, base, url)).toEqual({
      allowHost: [],
      notes: [expect.stringContaining('the origin is there')],
    });
});

test('a Go project may reach the storage behind its module proxy', async () => {
  const { dir } = await newRepository({ 'api/go.sum': '' });

  expect((await surveyOf(dir)).allowHost).toEqual(['storage.googleapis.com:443']);
});
