import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { findSandbox, runCommand } from '@steward/process';
import { readConfig } from '@steward/service';
import { initSubmodules } from './checkout/contents';
import { mirrorAndClone, sh } from './checkout/repository.fixture';
import { openSetupCache } from './setup/cache';
import { setUp } from './setup/setup';
import { capture, resultOf, uncapturedWork } from './worktree/capture';
import { worktreeIn } from './worktree/layout';
import { createWorktree, ignorePresentFiles } from './worktree/worktree';
import { openMachine, removeWithin } from '../host';
import { sandboxFor } from './sandbox';

const SECRET = 'c0ffee-kept-outside';
const { signal } = new AbortController();

async function project() {
  const fixture = mirrorAndClone();
  const { dir, clone, commit } = fixture;
  const machine = await openMachine(readConfig({ STEWARD_DATA_DIR: join(dir, 'data') }));
  const secret = join(dir, 'secret');
  writeFileSync(secret, `${SECRET}\n`);
  const base = await commit({ a: 'a\n' });
  let sessions = 0;

  async function begin(target = base) {
    const [folder, identity] = [join(machine.sessions, `s-${++sessions}`), { branch: 'task', agent: 'w-1' }];
    const borrowed = clone.objects;
    const options = { target, targetName: 'main', mergeTarget: false, borrow: borrowed };
    const worktree = worktreeIn(folder, identity);
    const start = await createWorktree(worktree, options);
    const sandbox = await sandboxFor(machine, GetRunSettingsResponse.create({ sandbox: true }), worktree, {
      borrowed,
      writable: [],
    });
    const shell = { sandbox, cwd: worktree.path, env: {}, secrets: [], recordsDir: machine.processes };
    const run = (command: string) => runCommand({ ...shell, command });
    // Opened anew, as after a restart.
    const state = () => capture(worktreeIn(folder, identity), { start, secretPaths: [] });
    return { folder, worktree, shell, run, state };
  }
  return { ...fixture, base, secret, begin };
}

const hasSandbox = (await findSandbox()).outcome === 'found';

(process.platform === 'linux' && hasSandbox ? describe : describe.skip)('a sandboxed session', () => {
  test('reads its prompt and commits, and its work is saved', async () => {
    const { begin } = await project();
    const { folder, worktree, run, state } = await begin();
    writeFileSync(join(folder, 'prompt.md'), 'Do it');

    const { output } = await run('cp ../prompt.md b; git add b; git commit -qm One; echo c > c; ls .. ../..');
    const result = await resultOf(worktree, await state(), 'Two');

    expect(output).toBe('..:\ngit\nprompt.md\nwork\n\n../..:\ns-1\n');
    expect(await worktree.ask(['log', '--format=%s', result])).toBe('Two\nOne\nChange');
    expect(await worktree.ask(['show', `${result}:b`, `${result}:c`])).toBe('Do itc');
  });

  test.each(['MERGE_HEAD', 'packed-refs', 'info/exclude'])(
    'a link in place of %s has the runner neither read nor write outside',
    async (name) => {
      const { begin, secret } = await project();
      const { worktree, run, state } = await begin();
      expect(await run(`ln -sf '${secret}' ../git/${name}`)).toMatchObject({ exitCode: 0 });

      await ignorePresentFiles(worktree);

      expect(JSON.stringify(await state())).not.toContain(SECRET);
      expect(readFileSync(secret, 'utf8')).toBe(`${SECRET}\n`);
    },
  );

  test("the runner's git sees a folder that has been replaced since its last command", async () => {
    const { folder, worktree, state } = await (await project()).begin();
    await state();

    sh(folder, 'mv work old; mkdir work; echo new > work/new');

    expect(await worktree.ask(['ls-tree', '--name-only', (await state()).tree])).toBe('new');
  });

  test('cannot change where its objects come from', async () => {
    const { run } = await (await project()).begin();

    const { output } = await run(`cd ../git; exec 2>/dev/null
      touch objects/info/alternates || echo no; mv objects other || echo no; mv objects/pack other || echo no`);

    expect(output).toBe('no\nno\nno\n');
  });

  test('the runner runs no program that a nested repository names', async () => {
    const { worktree, run, state } = await (await project()).begin();
    const marker = join(worktree.path, 'filter-ran');
    const made =
      await run(`set -e; git init -q sub; cd sub; echo '* filter=mark' > .gitattributes; echo 1 > f; git add .
      git -c user.name=a -c user.email=a@b commit -qm x; cd ..; git add sub
      git -C sub config filter.mark.clean "touch '${marker}'; cat"; echo 2 > sub/f`);
    expect(made).toMatchObject({ exitCode: 0 });

    await state();

    expect(await uncapturedWork(worktree)).toEqual(['sub is a repository of its own']);
    expect(existsSync(marker)).toBe(false);
  });

  test("only the target's submodules are fetched from the user's own repositories", async () => {
    const { dir, mirror, base, begin, commit } = await project();
    sh(dir, 'git clone -q mirror library');
    sh(mirror, `git -c protocol.file.allow=always submodule -q add '${dir}/library' lib`);
    const declared = sh(mirror, 'git commit -qm Declare .gitmodules; git rev-parse HEAD');
    const added = await commit({});
    async function fetch(target: string, at = added, untrusted = false) {
      const { worktree, shell } = await begin(at);
      const refusal = (await initSubmodules(worktree, mirror, signal, { shell, target, untrusted }))?.output;
      return { refusal, fetched: existsSync(join(worktree.path, 'lib/a')) };
    }

    expect(await fetch(added)).toEqual({ fetched: true });
    for (const target of [base, declared])
      expect(await fetch(target)).toEqual({
        fetched: false,
        refusal: expect.stringContaining('without credentials'),
      });

    // A fork may not even move one.
    sh(dir, 'cd library; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m Newer');
    sh(mirror, 'git -C lib pull -q --ff-only; git add lib');
    const moved = await commit({});
    expect(await fetch(added, moved)).toEqual({ fetched: true });
    expect(await fetch(added, moved, true)).toMatchObject({ fetched: false });
    expect(await fetch(moved, moved, true)).toEqual({ fetched: true });
  });

  test.each([
    ['.npm', true],
    ['.cache/browsers', false],
  ])('a setup that also writes to ~/%s: cached is %s', async (folder, isCached) => {
    const { dir, base, begin } = await project();
    const { worktree, run } = await begin();
    const setup = `mkdir -p deps ~/${folder}; echo x | tee deps/x ~/${folder}/x`;

    const result = await setUp({
      checkout: worktree,
      tree: base,
      settings: { setup, env: {}, files: {}, sandbox: true },
      cache: openSetupCache(join(dir, 'setups')),
      pathIsReused: false,
      signal,
      run,
    });

    expect([result.outcome, result.installed !== undefined]).toEqual(['ready', isCached]);
    expect(await run(`cat ~/${folder}/x`)).toMatchObject({ output: 'x\n' });
  });
});

test("an earlier setup's folder is not removed through a link that a commit put on the way", async () => {
  const { dir } = mirrorAndClone();
  mkdirSync(join(dir, 'outside/deps'), { recursive: true });
  sh(dir, 'mkdir -p work/own/deps; ln -s ../outside work/linked');

  for (const path of ['own/deps', 'linked/deps']) await removeWithin(join(dir, 'work'), path);

  expect(sh(dir, 'find work outside -name deps')).toBe('outside/deps');
});
