import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { runCommand } from '@steward/process';
import { createLogger } from '@steward/service';
import { mirrorAndClone, sh } from '../checkout/repository.fixture';
import { checkoutPool } from '../pool';
import { stampTime } from '../../host';
import { openSetupCache } from '../setup/cache';
import { setUp } from '../setup/setup';
import { capture, resultOf, snapshotOf, uncapturedWork, wholeSnapshotOf } from './capture';
import { whyNoFix } from './fix';
import { worktreeIn } from './layout';
import { createWorktree, ignorePresentFiles, whileClean } from './worktree';

/** The attributes come in a commit of their own, so the files are stored as they are given. */
async function project(files: Record<string, string>, attributes: string, setup = '') {
  const { dir, mirror, clone, remote, commit } = mirrorAndClone();
  await commit({ a: 'a\n', ...files });
  sh(mirror, `printf '${attributes}' > .gitattributes; git add .gitattributes; git commit -qm Attributes`);
  const base = sh(mirror, 'git rev-parse HEAD');
  await clone.fetch(remote, [base]);
  const cache = openSetupCache(join(dir, 'setups'));
  let sessions = 0;

  async function begin(options: { commit?: string; target?: string; mergeTarget?: boolean } = {}) {
    const worktree = worktreeIn(join(dir, `session-${++sessions}`), { branch: 'work', agent: 'w' });
    const { target = base } = options;
    const start = await createWorktree(worktree, {
      mergeTarget: false,
      ...options,
      target,
      targetName: 'main',
      borrow: clone.objects,
    });
    const env = { HOME: dir, GIT_CONFIG_NOSYSTEM: '1' };
    const shell = { cwd: worktree.path, env, secrets: [], recordsDir: join(dir, 'pids') };
    const { outcome, ran } = await whileClean(worktree, start, () =>
      setUp({
        checkout: worktree,
        tree: start.tree,
        cache,
        settings: { setup, env: {}, files: {} },
        pathIsReused: false,
        signal: new AbortController().signal,
        run: (command) => runCommand({ ...shell, command }),
      }),
    );
    if (outcome === 'failed') throw new Error(ran.output);
    await ignorePresentFiles(worktree);
    const state = () => capture(worktree, { start, secretPaths: [], shell });
    async function saved(id: string) {
      await worktree.git(['push', '-qf', mirror, `${id}:refs/steward/work`], {
        env: { GIT_ALLOW_PROTOCOL: 'file' },
      });
      await clone.fetch(remote, [id]);
      return id;
    }
    return {
      worktree,
      start,
      state,
      ranSetup: ran !== undefined,
      run: (script: string) => sh(worktree.path, script),
      snapshot: async () => saved(await snapshotOf(worktree, await state())),
      result: async () => saved(await resultOf(worktree, await state(), 'Work')),
      whyNoFix: async () => whyNoFix(worktree, start, await state(), { target, submitted: options.commit! }),
    };
  }
  const git = (args: string) => sh(mirror, `git ${args}`);
  const changed = (id: string) => git(`diff --name-only ${base} ${id}`).split('\n');
  const everything = () => git('cat-file --batch-all-objects --batch');
  return { dir, clone, base, commit, begin, git, changed, everything };
}

describe('files that a checkout would renormalise', () => {
  const files = {
    'run.bat': 'a\r\nb\r\n',
    'mixed.bat': 'a\r\nb\n',
    'x.sh': 'a\r\n',
    'id.c': '$Id: old $\n',
    'n.u16': 'é\r\n',
  };
  const rules = '*.bat text eol=crlf\n*.sh text\n*.c ident\n*.u16 text working-tree-encoding=UTF-16LE\n';

  test.each([
    ['leaves its edit', 'true', ''],
    ['commits everything', 'git status; git add -A; git commit -qm Work', ''],
    ['commits with -a after a setup', 'git commit -qam Work', 'touch *; echo x >> run.bat'],
    ['touches them', 'touch *.bat x.sh id.c', ''],
  ])('are no part of the change of a worker who %s', async (_, script, setup) => {
    const { begin, changed } = await project(files, rules, setup);
    const { run, result } = await begin();

    expect(run('git status --short')).toBe('');
    run(`echo more >> a; ${script}`);

    expect(changed(await result())).toEqual(['a']);
  });

  test('can still be edited, even at once and at the same size, and renormalised on purpose', async () => {
    const { begin, changed, git } = await project(files, rules);
    const { run, result } = await begin();

    run("printf 'c\\r\\nd\\r\\n' > run.bat; git add --renormalize x.sh");

    const commit = await result();
    expect(changed(commit)).toEqual(['run.bat', 'x.sh']);
    expect(git(`show ${commit}:run.bat`)).toBe('c\nd');
  });

  test('are unmodified in a gate, whose reused checkout follows a change of attributes alone', async () => {
    const { dir, clone, base, commit } = await project(files, rules);
    const pool = checkoutPool(join(dir, 'gates'), clone.objects, createLogger('error'));
    const gate = (id: string) =>
      pool.use(id, async (checkout) => {
        await stampTime(checkout.stamp);
        checkout.reusable = true;
        return sh(checkout.path, 'git status --short; git diff --stat; wc -c < a').trim();
      });

    expect(await gate(base)).toBe('2');
    expect(await gate(await commit({ '.gitattributes': 'a text eol=crlf\n' }))).toBe('3');
  });
});

describe('a filter that the runner cannot run', () => {
  const files = { 'private/old': 'STORED\n', 'private/gone': 'STORED TOO\n' };
  const rules = 'private/** filter=vault\n';
  const unfiltered = (...paths: string[]) => paths.map((path) => ({ path, filter: 'vault' }));

  test('does not stop work that leaves its paths alone, or deletes one', async () => {
    const { begin, changed } = await project(files, rules);
    const { run, result } = await begin();

    run('touch private/old; git status; echo more >> a; rm private/gone; git add -A; git commit -qm Work');

    expect(changed(await result())).toEqual(['a', 'private/gone']);
  });

  test("stops the worker's git, and its paths stay out of the snapshot", async () => {
    const { begin, changed, everything } = await project(files, rules);
    const { run, state, snapshot, result, worktree } = await begin();
    run("echo more >> a; echo hunter2 > 'private/it'\\''s new'; echo hunter2 >> private/old");

    expect(() => run('git add -A')).toThrow(
      /cannot run the filter vault, so private\/.* cannot be committed/,
    );
    expect((await state()).unfiltered).toEqual(unfiltered("private/it's new", 'private/old'));
    expect(changed(await snapshot())).toEqual(['a']);
    await expect(result()).rejects.toThrow('private/old (filter=vault)');
    expect(await uncapturedWork(worktree)).toContain('private/old needs the filter vault');
    expect(everything()).not.toContain('hunter2');

    run('git checkout private; git clean -fq');
    expect(changed(await result())).toEqual(['a']);
    expect(await uncapturedWork(worktree)).toEqual([]);
  });

  const raw = 'git config --remove-section filter.vault; echo hunter2 > private/new; git add -A';
  test.each([
    ['a commit', `${raw}; git commit -qm Raw`],
    [
      'a commit that a later one undoes',
      `${raw}; git commit -qm Raw; git rm -q private/new; git commit -qm Undo`,
    ],
    ['the index', raw],
    [
      'a worktree whose rule was removed',
      'rm .gitattributes; echo hunter2 > private/new; git add -A; git commit -qm Raw',
    ],
  ])('never reaches the mirror from %s', async (_, script) => {
    const { begin, changed, everything } = await project(files, rules);
    const { run, state, snapshot } = await begin();

    run(`echo more >> a; ${script}`);

    expect((await state()).unfiltered).toEqual(unfiltered('private/new'));
    expect(changed(await snapshot())).toContain('a');
    expect(everything()).not.toContain('hunter2');
  });

  test('is found in a rule that the worker adds, and in a stash', async () => {
    const added = await (await project({}, '')).begin();
    added.run(
      "echo '*.key filter=vault' > .gitattributes; echo hunter2 > a.key; git add -A; git commit -qm Raw",
    );
    expect((await added.state()).unfiltered).toEqual(unfiltered('a.key'));

    const stashed = await (await project(files, rules)).begin();
    stashed.run(`${raw}; git stash -q`);
    await expect(wholeSnapshotOf(stashed.worktree, await stashed.state())).rejects.toThrow('private/new');
  });

  test('is run on uncommitted edits when only the setup names it', async () => {
    const setup =
      "git config filter.vault.clean 'tr a-z A-Z'; echo '*.key filter=vault' > .git/info/attributes";
    const { begin, git } = await project({}, '', setup);
    const { run, result } = await begin();

    run('echo hunter2 > a.key');

    expect(git(`show ${await result()}:a.key`)).toBe('HUNTER2');
  });

  test("is run by the worker's git once the setup has configured it, in a resumed session too", async () => {
    const unlock = `test -z "$(git status --porcelain -uno)" || exit 1
      git config filter.vault.clean 'tr a-z A-Z'; git config filter.vault.smudge 'tr A-Z a-z'
      rm private/*; git checkout -q private; touch installed`;
    const { begin, changed, git, everything } = await project(files, rules, unlock);
    const first = await begin();
    expect(first.run('cat private/old; git status --short')).toBe('stored');
    first.run('echo hunter2 > private/new; git add -A; git commit -qm New; echo hunter3 >> private/old');

    const second = await begin({ commit: await first.snapshot() });

    expect(second.run('cat private/old; git status --short')).toBe('stored\nhunter3\n M private/old');
    const commit = await second.result();
    expect(changed(commit)).toEqual(['private/new', 'private/old']);
    expect(git(`show ${commit}:private/new ${commit}:private/old`)).toBe('HUNTER2\nSTORED\nHUNTER3');
    expect(everything()).not.toContain('hunter');
  });
});

test("the runner's merge follows the target's attributes, and text-merges nothing that it cannot run", async () => {
  const names = ['NEWS', 'plain', 'unset', 'bin', 'sub/dri ven', 'filtered'];
  const all = (text: (name: string) => string) => Object.fromEntries(names.map((name) => [name, text(name)]));
  const middle = '1\n2\n3\n4\n5\n';
  const { begin, commit, base } = await project(
    all(() => middle),
    '',
  );
  const ours = await commit(all((name) => (name === 'NEWS' ? `${middle}ours\n` : `ours\n${middle}`)));
  const rules = {
    '.gitattributes': 'NEWS merge=union\nunset -merge\nbin binary\nfiltered filter=vault\n',
    'sub/.gitattributes': 'dri* merge=custom\n',
  };
  const target = await commit({ ...all(() => `${middle}theirs\n`), ...rules }, base);

  const fix = await begin({ commit: ours, target, mergeTarget: true });

  expect(fix.start.conflicts).toEqual(['bin', 'filtered', 'sub/dri ven', 'unset']);
  expect(fix.run('tail -n 2 NEWS; grep -c s plain')).toBe('ours\ntheirs\n2');
  fix.run('echo more >> a');
  expect(await fix.whyNoFix()).toBe('The worker left the conflict in bin unresolved.');
  fix.run('git checkout -q --theirs filtered; git add -A');
  expect(await fix.whyNoFix()).toBeUndefined();
  expect((await fix.state()).unfiltered).toBeUndefined();
});

describe("a setup's hooks", () => {
  const hook = (file: string) => `printf '#!/bin/sh\\necho hooked > .ran\\n' > ${file}; chmod +x ${file}`;

  test.each([
    [
      'core.hooksPath',
      `mkdir -p .husky/_; ${hook('.husky/_/pre-commit')}; git config core.hooksPath .husky/_`,
      false,
    ],
    ['.git/hooks', hook('.git/hooks/pre-commit'), false],
    ['the folder that git names', hook('"$(git rev-parse --git-path hooks)/pre-commit"'), false],
    ['a relative link', `${hook('deps/hook')}; ln -s ../../deps/hook .git/hooks/pre-commit`, false],
    [
      'an included file',
      `${hook('deps/pre-commit')}; git config -f deps/config core.hooksPath deps; git config include.path ../deps/config`,
      false,
    ],
    ["the checkout's own path", `${hook('deps/pre-commit')}; git config core.hooksPath "$PWD/deps"`, true],
  ])("run in every session by %s, and never for the runner's git", async (_, setup, runsAgain) => {
    const { begin } = await project({}, '', `mkdir deps; touch deps/lib; ${setup}`);
    const sessions = [await begin(), await begin()];

    expect(sessions.map(({ ranSetup }) => ranSetup)).toEqual([true, runsAgain]);
    for (const { run, result } of sessions) {
      run('echo more >> a');
      await result();
      expect(run('test ! -e .ran; git commit -qam Work; cat .ran')).toBe('hooked');
    }
  });
});
