import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { lockfileFormat } from '@steward/package-files';
import { cleanEnv, repository, type useStack } from '../harness';
import { succeed } from '../harness/programs';
import { completes, withBuiltIn } from '../harness/built-ins';
import { runNow } from '../harness/runs';
import { startRegistries } from './registries';

const json = (value: unknown) => `${JSON.stringify(value, undefined, 2)}\n`;
const pyproject = (name: string, rest: string) =>
  `[project]\nname = "${name}"\nversion = "1.0.0"\nrequires-python = ">=3.9"\n${rest}\n`;

/** Four workspaces and a requirements file. Each has `left` with no ceiling, and most have `zero` pinned. */
const manifests = (url: string) => ({
  'npm/package.json': json({ private: true, workspaces: ['app'], devDependencies: { trap: '^1.0.0' } }),
  'npm/app/package.json': json({ name: 'app', version: '1.0.0', dependencies: { left: '*', zero: '0.2.0' } }),
  'pnpm/package.json': json({ private: true, devDependencies: { trap: '^1.0.0' } }),
  'pnpm/pnpm-workspace.yaml': 'packages: [app]\ncatalog:\n  zero: 0.2.0 # Pinned.\n',
  'pnpm/app/package.json': json({ name: 'app', dependencies: { left: '>=1', zero: 'catalog:' } }),
  'uv/pyproject.toml': pyproject(
    'root',
    '[dependency-groups]\ndev = ["trap"]\n[tool.uv.workspace]\nmembers = ["app"]',
  ),
  'uv/app/pyproject.toml': pyproject('app', 'dependencies = ["left>=1", "Zero == 0.2.0"]'),
  'cargo/.cargo/config.toml': `[source.crates-io]\nreplace-with = "ours"\n[source.ours]\nregistry = "sparse+${url}/cargo/"\n`,
  'cargo/Cargo.toml': '[workspace]\nmembers = ["app"]\nresolver = "2"\n',
  'cargo/app/Cargo.toml':
    '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\nleft = "1"\nzero = "0.2"\ntrap = "1"\n',
  'cargo/app/src/lib.rs': '',
  'pip/requirements.txt':
    '\uFEFFdeep==1.0.0\r\n    # via left\r\nleft==1.0.0\r\ntrap==1.0.0\r\nzero==0.2.0  # Pinned.\r\n',
  'go/go.mod': 'module example.com/tiny\n',
});
const lockfiles = ['npm/package-lock.json', 'pnpm/pnpm-lock.yaml', 'uv/uv.lock', 'cargo/Cargo.lock'];
const LOCK = `(cd npm && npm install --package-lock-only --no-audit) && (cd pnpm && pnpm install --lockfile-only) &&
  (cd uv && uv lock) && (cd cargo && cargo generate-lockfile)`;

/** The built-in playbooks for dependencies, with real package managers and scripted registries. */
export function upkeepScenarios(stack: ReturnType<typeof useStack>, toolchains: Record<string, string>) {
  describe('upkeep of a repository with npm, pnpm, uv, pip and Cargo', () => {
    let registries: Awaited<ReturnType<typeof startRegistries>>;
    let settings: { files: Record<string, string>; env: Record<string, string> };
    const newProject = (more = {}) =>
      stack.project({ ...settings, setup: '', allowHost: [registries.host], ...more });

    beforeAll(async () => {
      registries = await startRegistries();
      const { url } = registries;
      const env = {
        ...{
          npm_config_registry: `${url}/npm/`,
          UV_DEFAULT_INDEX: `${url}/simple`,
          PIP_INDEX_URL: `${url}/simple`,
        },
        ...{ npm_config_fetch_retries: '0', UV_HTTP_RETRIES: '0', PIP_RETRIES: '0', CARGO_NET_RETRY: '0' },
        npm_config_update_notifier: 'false',
      };
      const person = repository(await mkdtemp(join(stack.dir, 'upkeep-')));
      const files: Record<string, string> = manifests(url);
      await person.write(files);
      const home = await mkdtemp(join(stack.dir, 'person-'));
      await succeed('sh', ['-c', LOCK], {
        cwd: person.dir,
        env: { ...cleanEnv(home), ...toolchains, ...env },
      });
      for (const path of lockfiles) files[path] = await readFile(join(person.dir, path), 'utf8');
      registries.state.hasOnlyOldest = false;
      settings = { files, env };
    });
    afterAll(() => registries.close());

    test('patches land by themselves, then minor versions, and each breaking version is one task', async () => {
      const project = await withBuiltIn(await newProject(), 'dependency-updates', { LEVEL: 'patch' });
      const { steward } = project;
      const titles = async () =>
        (await steward.listTasks({ tag: 'dependencies' })).map(({ title }) => title).sort();
      const thrice = (...all: string[]) => all.flatMap((title) => [title, title, title]);
      async function lands(versions: Record<string, string>) {
        const run = await completes(project);
        await project.waitFor({ id: run.taskId! }, { resolution: 'merged' });
        for (const path of lockfiles) {
          const { pins } = lockfileFormat(path).read(await project.read(path));
          const locked = pins
            .filter(({ name }) => name in versions)
            .map(({ name, version }) => `${name}==${version}`);
          expect([path, locked.sort()]).toEqual([
            path,
            Object.entries(versions).map((pin) => pin.join('==')),
          ]);
        }
        for (const [path, text] of Object.entries(manifests(registries.url))) {
          const expected = text
            .replace('0.2.0', '0.2.1')
            .replace(/(\w+)==1\.0\.0/g, (_, name) => `${name}==${versions[name]}`);
          expect((await project.read(path)).trim()).toBe(expected.trim());
        }
        return run;
      }

      // The patch of `trap` needs a minor version of `deep`.
      const { steps, summary } = await lands({ deep: '1.0.0', left: '1.0.1', trap: '1.0.0', zero: '0.2.1' });
      const made = thrice('Upgrade left to 2.x', 'Upgrade trap to 1.0.1', 'Upgrade zero to 0.3.x');
      expect(await titles()).toEqual(made);
      expect(steps[0]!.output).toMatch(/^Not checked: go\/go.mod$/m);
      expect(summary).toMatch(/ Not checked: go\/go.mod\.$/);

      await steward.updateAgent('c', { options: { LEVEL: 'minor' } });
      await lands({ deep: '1.1.0', left: '1.1.0', trap: '1.0.1', zero: '0.2.1' });
      expect(await titles()).toEqual(made);
    });

    test("the audit makes one task for a package in each ecosystem, with the advisory's words set apart", async () => {
      const project = await withBuiltIn(await newProject(), 'security-audit', { OSV_URL: registries.url });

      expect((await completes(project)).taskId).toBeUndefined();

      const tasks = await project.steward.listTasks();
      expect(
        Object.fromEntries(tasks.map(({ key, description }) => [key, description.split('. ')[0]])),
      ).toEqual({
        'audit/deep/7': 'deep is in npm/package-lock.json, pnpm/pnpm-lock.yaml',
        'audit/PyPI:deep/OWN-1': 'deep is in uv/uv.lock, pip/requirements.txt',
        'audit/crates.io:deep/OWN-1': 'deep is in cargo/Cargo.lock',
      });
      for (const { priority, description } of tasks)
        expect([priority, description]).toEqual([
          2,
          expect.stringMatching(/```untrusted\n> - high: Code .*\n```$/),
        ]);
    });

    test('a registry that is down, a tool that is missing or an unknown project is never all clear', async () => {
      const project = await withBuiltIn(await newProject(), 'security-audit', {
        IGNORE: 'npm,pnpm,uv,cargo,pip',
      });
      const home = await mkdtemp(join(stack.dir, 'person-'));
      const upkeep = (args: string[], more = {}) =>
        stack.cli(['upkeep', ...args], {
          cwd: project.clone.dir,
          env: { HOME: home, ...toolchains, ...settings.env, ...more },
        });

      expect((await runNow(project, 'c')).steps[0]).toMatchObject({
        status: 'failed',
        output: expect.stringMatching(/nothing was checked.*go\/go.mod/),
      });
      expect(await upkeep(['update', 'uv'], { PATH: '/usr/bin:/bin' })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('uv is not installed'),
      });
      // The project's Cargo takes all crates from a registry of its own.
      expect((await upkeep(['audit', 'cargo'], { HTTPS_PROXY: registries.url })).stderr).toContain(
        '--send-all-names',
      );
      registries.state.isDown = true;
      for (const folder of ['npm', 'pnpm', 'uv', 'cargo', 'pip'])
        for (const args of [
          ['update', folder],
          ['audit', folder, '--osv-url', registries.url],
        ])
          expect([args, await upkeep(args)]).toMatchObject([
            args,
            { status: 2, stderr: expect.stringContaining('could not be checked') },
          ]);
      registries.state.isDown = false;
      expect(await project.clone.git('status', '--porcelain')).toBe('');
    });
  });
}
