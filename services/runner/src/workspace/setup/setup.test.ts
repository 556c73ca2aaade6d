import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { runCommand } from '@steward/process';
import { createLogger } from '@steward/service';
import { mirrorAndClone, sh } from '../checkout/repository.fixture';
import { checkoutPool } from '../pool';
import { stampTime } from '../../host';
import { worktreeIn } from '../worktree/layout';
import { createWorktree, ignorePresentFiles } from '../worktree/worktree';
import { openSetupCache } from './cache';
import { setUp, type SetupJob } from './setup';

const install =
  'mkdir -p deps/lib/deep deps/other; cp package-lock.json deps/lib/deep/version; echo o > deps/other/o';
const contents =
  'find . -path ./.git -prune -o -type f -print | sort | xargs grep .; git status --short; git config core.x || true';

async function project(setup: string) {
  const { dir, clone, commit } = mirrorAndClone();
  const base = await commit({ 'package-lock.json': '1\n', 'src/a': 'a\n', 'docs/b': 'b\n' });
  const pool = checkoutPool(join(dir, 'gates'), clone.objects, createLogger('error'));
  let cache = openSetupCache(join(dir, 'setups'));
  let sessions = 0;

  const prepare = (job: Pick<SetupJob, 'checkout' | 'tree' | 'installed' | 'pathIsReused'>, env = {}) =>
    setUp({
      ...job,
      cache,
      settings: { setup: `echo >> ${dir}/runs; ${setup}`, env, files: {} },
      signal: new AbortController().signal,
      run: (command) =>
        runCommand({ command, env, cwd: job.checkout.path, secrets: [], recordsDir: join(dir, 'pids') }),
    });

  return {
    base,
    commit,
    pool,
    runs: () => readFileSync(join(dir, 'runs'), 'utf8').length,
    restart: () => void (cache = openSetupCache(join(dir, 'setups'))),
    gate: (tree: string, script: string, env = {}) =>
      pool.use(tree, async (checkout) => {
        const result = await prepare(
          { checkout, tree, installed: checkout.installed, pathIsReused: true },
          env,
        );
        if (result.outcome === 'failed') return 'the setup failed';
        checkout.installed = result.installed;
        await stampTime(checkout.stamp);
        checkout.reusable = true;
        return sh(checkout.path, script);
      }),
    session: async (script: string) => {
      const checkout = worktreeIn(join(dir, `session-${++sessions}`), { branch: 'work', agent: 'w' });
      const { tree } = await createWorktree(checkout, {
        target: base,
        targetName: 'main',
        mergeTarget: false,
        borrow: clone.objects,
      });
      await prepare({ checkout, tree, pathIsReused: false });
      await ignorePresentFiles(checkout);
      return sh(checkout.path, script);
    },
  };
}

test('a setup runs again only when a lockfile or the environment changes', async () => {
  const { base, commit, gate, runs, restart } = await project(install);
  const version = 'cat deps/lib/deep/version';

  expect(await Promise.all([base, base, base].map((id) => gate(id, version)))).toEqual(['1', '1', '1']);
  restart();
  expect(await gate(await commit({ 'src/a': 'edited\n' }), `${version} src/a`)).toBe('1\nedited');
  expect(runs()).toBe(1);

  expect(await gate(await commit({ 'package-lock.json': '2\n' }), version)).toBe('2');
  expect(await gate(base, version)).toBe('1');
  expect(runs()).toBe(2);
  await gate(base, 'true', { MODE: 'other' });
  expect(runs()).toBe(3);
});

test.each([
  [
    'writes',
    'echo x > deps/lib/deep/version; echo x > src/a; echo x > new; mkdir deps/.cache; echo x > deps/.cache/x',
  ],
  ['removes', 'rm -r deps/lib/deep src'],
  ['removes whole', 'rm -r deps'],
  ['moves', 'mv deps/lib moved; mv deps/other deps/lib; mv moved deps/other'],
  ['disguises', 'cp -p deps/other/o was; echo x > deps/other/o; touch -r was deps/other/o'],
  ['locks', 'mkdir -p out/x; echo x > out/x/x; chmod -R a-w out deps'],
  ['does to git', 'git config core.x y; git rm -q src/a; git init -q docs'],
])('nothing that a gate %s reaches the next', async (_, script) => {
  const { base, gate, runs } = await project(install);
  const pristine = await gate(base, contents);

  await gate(base, script);

  expect(await gate(base, contents)).toBe(pristine);
  expect(runs()).toBe(1);
});

test('a checkout is reused, with the candidate as its HEAD, until it is trimmed', async () => {
  const { base, commit, gate, pool } = await project('true');
  const next = await commit({ 'src/new': 'new\n' });
  const path = await gate(next, 'pwd');

  expect(await gate(base, 'pwd; git rev-parse HEAD; git status --short; ls src')).toBe(`${path}\n${base}\na`);
  await pool.trim(0);
  expect(existsSync(path)).toBe(false);
});

test('a setup that builds from sources runs again when those change', async () => {
  const { base, commit, gate, runs } = await project('cat src/* > built');
  await gate(base, 'true');

  await gate(await commit({ 'docs/b': 'edited\n' }), 'true');
  expect(runs()).toBe(1);
  expect(await gate(await commit({ 'src/new': 'new\n' }), 'cat built')).toBe('a\nnew');
});

test('a file that a setup made gives way when a commit tracks it', async () => {
  const { base, commit, gate } = await project('[ -e made ] || echo setup > made');
  expect(await gate(base, 'cat made')).toBe('setup');

  expect(await gate(await commit({ made: 'tracked\n' }), 'cat made')).toBe('tracked');
});

test('a setup that leaves nothing in the checkout runs every time', async () => {
  const { session, runs } = await project('true');

  await session('true');
  await session('true');

  expect(runs()).toBe(2);
});

test('a failed setup is not cached', async () => {
  const { base, gate, runs } = await project('echo half > half; exit 3');

  expect([await gate(base, 'true'), await gate(base, 'true')]).toEqual([
    'the setup failed',
    'the setup failed',
  ]);
  expect(runs()).toBe(2);
});

test("a session gets the installed files, without an earlier session's changes and with nothing to commit", async () => {
  const { session, runs } = await project(`${install}; echo rewritten > package-lock.json`);

  expect(await session('echo x > deps/other/o; echo x > deps/mine; git status --short')).toBe('?? deps/');
  expect(await session('cat deps/other/o package-lock.json; git status --short')).toBe('o\n1');
  expect(runs()).toBe(1);
});

test.each([
  ['a file', 'pwd > where', 'cat where'],
  ['a link', 'ln -s "$PWD" where', 'readlink where'],
])('a setup that keeps its path in %s is run for each path', async (_, setup, read) => {
  const { base, gate, session, runs } = await project(setup);
  const check = `[ "$(${read})" = "$PWD" ] && echo here`;

  expect([await session(check), await session(check)]).toEqual(['here', 'here']);
  expect([await gate(base, check), await gate(base, check)]).toEqual(['here', 'here']);
  expect(runs()).toBe(3);
});
