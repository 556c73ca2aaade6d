import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { cleanEnv, repository, until, type useStack } from '../harness';
import { succeed } from '../harness/programs';

/** Names and versions. Each has a newer version, which a tool would choose if it were free to. */
type Locked = Record<string, string>;

interface Manager {
  /** With exact versions. */
  files: (packages: [string, string][]) => Record<string, string>;
  lockfile: string;
  /** Run in the lockfile's folder. */
  lock: string;
  /** Turns the exact versions into ranges, in the manifest and the lockfile, as if it had been locked long ago. */
  loosen?: [RegExp, string];
  versions: { base: Locked; target: Locked; change: Locked };
  test?: string;
}

const json = (value: unknown) => `${JSON.stringify(value, undefined, 2)}\n`;
const manifest = (packages: [string, string][], more = {}) =>
  json({ name: 'tiny', version: '1.0.0', dependencies: Object.fromEntries(packages), ...more });

// is-odd needs another version of is-number.
const node = {
  base: { ms: '2.1.1' },
  target: { 'is-number': '6.0.0' },
  change: { 'is-odd': '2.0.0', ms: '2.1.2' },
};
const python = {
  base: { six: '1.15.0' },
  target: { idna: '3.6' },
  change: { iniconfig: '1.1.1', six: '1.16.0' },
};
const inManifest = /(?<="(?!version)[a-z-]+": ")[\d.]+(?=")/;
const either = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'gm');

const pyproject = (packages: [string, string][], more = '') => `[project]
name = "tiny"
version = "1.0.0"
requires-python = ">=3.9"
dependencies = [
${packages.map(([name, version]) => `    "${name}==${version}",\n`).join('')}]
${more}`;

const managers: Record<string, Manager> = {
  'npm, in a workspace': {
    files: (packages) => ({
      'package.json': json({ name: 'root', workspaces: ['app'] }),
      'app/package.json': manifest(packages),
    }),
    lockfile: 'package-lock.json',
    lock: 'npm install --package-lock-only --no-audit',
    loosen: [either(inManifest), '*'],
    versions: node,
  },
  'pnpm, in a workspace': {
    files: (packages) => ({
      'package.json': json({ name: 'root', scripts: { preinstall: '[ -z "$STEWARD_BASE_COMMIT" ]' } }),
      'pnpm-workspace.yaml': 'packages: [app]\n',
      'app/package.json': manifest(packages),
    }),
    lockfile: 'pnpm-lock.yaml',
    lock: 'pnpm install --lockfile-only',
    loosen: [either(inManifest, /(?<=specifier: )[\d.]+/), 'x'],
    versions: node,
  },
  'Yarn 1': {
    files: (packages) => ({
      'package.json': manifest(packages, { scripts: { preinstall: 'false' } }),
      '.gitignore': 'node_modules\n',
    }),
    lockfile: 'yarn.lock',
    lock: 'yarn install --ignore-scripts',
    loosen: [either(inManifest, /(?<=^[a-z-]+@)[\d.]+(?=:)/), '*'],
    versions: node,
  },
  'Yarn Berry': {
    files: (packages) => ({
      'package.json': manifest(packages),
      '.yarnrc.yml': `yarnPath: ${process.env.STEWARD_TEST_BERRY ?? ''}\nenableTelemetry: false\n`,
      '.gitignore': '.yarn\n',
    }),
    lockfile: 'yarn.lock',
    lock: 'yarn install --mode=update-lockfile',
    loosen: [either(inManifest, /(?<=^(?:"[a-z-]+@| {4}[a-z-]+: ")npm:)[\d.]+/), '*'],
    versions: node,
  },
  'uv, in a subfolder': {
    files: (packages) => ({ 'the api/pyproject.toml': pyproject(packages) }),
    lockfile: 'the api/uv.lock',
    lock: 'uv lock',
    loosen: [/==[\d.]+/g, '>=1'],
    versions: python,
  },
  Poetry: {
    files: (packages) => ({
      'pyproject.toml': pyproject(packages, '\n[tool.poetry]\npackage-mode = false\n'),
    }),
    lockfile: 'poetry.lock',
    lock: 'POETRY_VIRTUALENVS_CREATE=false poetry lock',
    loosen: [/(?<="(?:six|idna|iniconfig))==[\d.]+/g, '>=1'],
    versions: python,
    test: 'poetry check --lock',
  },
  Cargo: {
    files: (packages) => ({
      'Cargo.toml': `[package]\nname = "tiny"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\n${packages.map(([name, version]) => `${name} = "=${version}"\n`).join('')}`,
      'src/lib.rs': '',
    }),
    lockfile: 'Cargo.lock',
    lock: 'cargo generate-lockfile',
    loosen: [/"=[\d.]+"/g, '"*"'],
    versions: { base: { ryu: '1.0.15' }, target: { itoa: '1.0.9' }, change: { hex: '0.4.2', ryu: '1.0.16' } },
  },
  Go: {
    files: (packages) => ({
      'go.mod': `module example.com/tiny\n\ngo 1.19\n\nrequire (\n${packages.map((it) => `\t${it.join(' ')}\n`).join('')})\n`,
      ...Object.fromEntries(
        packages.map(([name]) => [`${name.split('/').at(-1)}.go`, `package tiny\n\nimport _ "${name}"\n`]),
      ),
    }),
    lockfile: 'go.sum',
    lock: 'GOFLAGS=-modcacherw go mod tidy',
    versions: {
      base: { 'github.com/pkg/errors': 'v0.8.1' },
      target: { 'github.com/google/uuid': 'v1.5.0' },
      change: { 'github.com/mitchellh/go-homedir': 'v1.0.0', 'github.com/pkg/errors': 'v0.9.0' },
    },
  },
};

const TEN = `isarray@2.0.4 inherits@2.0.3 ini@1.3.7 isexe@2.0.0 js-tokens@4.0.0 is-number@6.0.0 has-flag@3.0.0
  extend@3.0.1 color-name@1.1.3 balanced-match@1.0.0`.split(/\s+/);

export function lockfileScenarios(
  stack: ReturnType<typeof useStack>,
  toolchains: Record<string, string | undefined>,
) {
  let home: Promise<string> | undefined;

  /** The files that a person gets who locks these versions with the tool itself. */
  async function locked({ files, lockfile, lock, loosen }: Manager, versions: Locked) {
    const folder = repository(await mkdtemp(join(stack.dir, 'locked-')));
    const written = files(Object.entries(versions).sort(([a], [b]) => a.localeCompare(b)));
    await folder.write(written);
    const env = { ...cleanEnv(await (home ??= mkdtemp(join(stack.dir, 'person-')))), ...toolchains };
    await succeed('sh', ['-c', lock], { cwd: join(folder.dir, lockfile, '..'), env });
    for (const path of [...Object.keys(written), lockfile]) {
      const text = await readFile(join(folder.dir, path), 'utf8');
      written[path] = loosen ? text.replace(...loosen) : text;
    }
    return written;
  }

  describe('lockfiles', () => {
    test.each(Object.entries(managers))(
      '%s: two new dependencies and a lockfile-only bump land as the tool would lock them',
      async (_, manager) => {
        const { base, target, change } = manager.versions;
        const files = await locked(manager, base);
        const allowRead = [join(process.env.STEWARD_TEST_BERRY ?? '', '../..')];
        const project = await stack.project({ files, setup: '', test: manager.test, allowRead });
        // It would fail the review if it were shown conflict markers.
        if (manager === managers.Cargo) await project.steward.updateAgent('m-steward-1', { command: 'true' });
        const message = 'Add a dependency';
        const branch = await project.pushBranch(await locked(manager, { ...base, ...change }), { message });
        await project.pushToTarget(await locked(manager, { ...base, ...target }));

        const [task] = await project.steward.submitBranches([branch]);
        await project.settle();

        expect((await project.fixesOf(task)).map(({ description }) => description)).toEqual([]);
        const history = await project.steward.getTaskHistory(task.id);
        expect(history.map(({ action }) => action)).toContain('lockfiles_regenerated');
        const comparable = (text: string) => text.replace(/content-hash.*/, '').trimEnd();
        for (const [path, text] of Object.entries(await locked(manager, { ...base, ...target, ...change })))
          expect(comparable(await project.read(path))).toBe(comparable(text));
        expect(await project.origin.git('log', '-1', '--format=%an: %s')).toBe(`Test Author: ${message}`);
        expect(await project.untestedTips()).toEqual([]);
      },
    );

    const npm = {
      ...managers['npm, in a workspace'],
      files: (packages) => ({ 'package.json': manifest(packages) }),
    };

    test('ten changes that each add a dependency all land, with no worker', async () => {
      const all = Object.fromEntries(TEN.map((it) => it.split('@')));
      const whole = await locked(npm, all);
      const only = (...names: string[]) => {
        const dependencies = Object.fromEntries(names.map((name) => [name, '*']));
        const lock = JSON.parse(whole['package-lock.json']);
        const entries = names.map((name) => [`node_modules/${name}`, lock.packages[`node_modules/${name}`]]);
        lock.packages = { '': { ...lock.packages[''], dependencies }, ...Object.fromEntries(entries) };
        return { 'package.json': manifest(Object.entries(dependencies)), 'package-lock.json': json(lock) };
      };
      const project = await stack.project({ files: only(), setup: '' });
      const branches = [];
      for (const name of Object.keys(all))
        branches.push(await project.pushBranch(only(name), { message: name }));

      const tasks = await project.steward.submitBranches(branches);
      await project.settle();

      expect(await project.mergeStatuses(...tasks)).toEqual(tasks.map(() => 'merged'));
      expect(await project.subjects()).toEqual(['Start', ...Object.keys(all)]);
      for (const [path, text] of Object.entries(whole)) expect(`${await project.read(path)}\n`).toBe(text);
      expect(await project.untestedTips()).toEqual([]);
    });

    test('a review and an approval still hold, and a stacked change follows', async () => {
      const { Cargo } = managers;
      const { base, target, change } = Cargo.versions;
      const project = await stack.project({ files: await locked(Cargo, base), protect: ['Cargo.toml'] });
      const { steward } = project;
      await steward.updateAgent('m-steward-1', { command: `echo yes >> '${project.scratch}/reviews'` });
      const lower = await project.submit(await locked(Cargo, { ...base, ...change }), { name: 'lower' });
      const upper = await project.submit({ more: '' }, { from: 'origin/lower' });
      await project.waitFor(lower, { mergeStatus: 'awaiting_approval' });
      await until('both are reviewed', async () => (await steward.getTask(upper.id)).heldBy);
      await project.pushToTarget(await locked(Cargo, { ...base, ...target }));

      await steward.approveTask(lower.id);

      await project.waitFor(upper, { resolution: 'merged' });
      expect(await steward.getTask(lower.id)).toMatchObject({ resolution: 'merged', commit: lower.commit });
      expect(await project.read('Cargo.lock')).toMatch(/"hex".*"itoa"/s);
      expect(await project.scratchLines('reviews')).toHaveLength(2);
      expect(await project.untestedTips()).toEqual([]);
    });

    test('two bumps of one package stay a conflict, and the fix task says why', async () => {
      const project = await stack.project({ files: await locked(npm, { ms: '2.1.1' }), setup: '' });
      const branch = await project.pushBranch(await locked(npm, { ms: '2.1.2' }));
      await project.pushToTarget(await locked(npm, { ms: '2.1.3' }));

      const [task] = await project.steward.submitBranches([branch]);
      await project.waitFor(task, { mergeStatus: 'conflict' });

      const [fix] = await project.fixesOf(task);
      expect(fix.description).toContain('package-lock.json: the change locked ms 2.1.2, which would be lost');
    });
  });
}
