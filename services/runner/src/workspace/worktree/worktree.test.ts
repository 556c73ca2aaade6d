import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { initSubmodules, withoutTracked, writeCopiedFiles } from '../checkout/contents';
import { mirrorAndClone, sh } from '../checkout/repository.fixture';
import { capture, hasStrayCommits, resultOf, snapshotOf, uncapturedWork } from './capture';
import { whyNoFix } from './fix';
import { worktreeIn } from './layout';
import type { StartOptions } from './start';
import { createWorktree, ignorePresentFiles } from './worktree';

const branch = 'agent/w-1/t-1-task';

async function project() {
  const { dir, mirror, clone, remote, commit } = mirrorAndClone();
  const base = await commit({ a: 'a\n', b: 'b\n', '.gitignore': 'ignored\n' });
  let sessions = 0;

  async function begin(
    options: Partial<StartOptions & { submitted: string }> = {},
    files: Record<string, Buffer> = {},
  ) {
    const { target = base } = options;
    const worktree = worktreeIn(join(dir, `session-${++sessions}`), { branch, agent: 'w-1' });
    const start = await createWorktree(worktree, {
      mergeTarget: false,
      ...options,
      target,
      targetName: 'main',
      borrow: clone.objects,
    });
    const copied = await withoutTracked(worktree, files);
    await writeCopiedFiles(worktree, copied);
    await ignorePresentFiles(worktree);
    const state = () => capture(worktree, { start, secretPaths: Object.keys(copied) });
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
      uncaptured: () => state().then(() => uncapturedWork(worktree)),
      strays: (commit: string) => hasStrayCommits(worktree, commit),
      run: (script: string) => sh(worktree.path, script),
      snapshot: async () => saved(await snapshotOf(worktree, await state())),
      result: async () => saved(await resultOf(worktree, await state(), '-t `x`')),
      whyNoFix: async () =>
        whyNoFix(worktree, start, await state(), { target, submitted: options.submitted ?? base }),
    };
  }
  const git = (args: string) => sh(mirror, `git ${args}`);
  const filesOf = (id: string) => git(`ls-tree -r --name-only ${id}`).split('\n');
  return { dir, mirror, base, commit, begin, git, filesOf };
}

test('a snapshot disturbs nothing, and comes back as a commit, an edit and an untracked file', async () => {
  const { begin } = await project();
  const first = await begin();
  first.run(
    'echo 1 > done; git add done; git commit -qm Done; echo 2 >> a; rm b; echo 3 > new; echo 4 > ignored',
  );
  const before = first.run('git status --short; git rev-parse HEAD');

  const second = await begin({ commit: await first.snapshot() });

  expect(first.run('git status --short; git rev-parse HEAD')).toBe(before);
  expect(second.run('git status --short; git rev-parse HEAD')).toBe(before);
  expect(second.run('git branch --show-current; git log -1 --format=%an; cat a new')).toBe(
    `${branch}\nw-1\na\n2\n3`,
  );
});

test('a result commits what is uncommitted, in the name of the worker, and adds no commit otherwise', async () => {
  const { begin, git, base, filesOf } = await project();
  const session = await begin();
  expect(await session.result()).toBe(base);
  session.run('echo 1 > new; echo 2 > ignored; git add -f ignored');

  const result = await session.result();

  expect(git(`log -1 --format='%an %P %s' ${result}`)).toBe(`w-1 ${base} -t \`x\``);
  expect(filesOf(result)).toEqual(['.gitignore', 'a', 'b', 'ignored', 'new']);
});

test.each([
  ['left alone', 'echo 1 > new'],
  ['added by force', 'echo 1 > new; git add -Af'],
  [
    'committed and removed again',
    'echo 1 > new; git add -Af; git commit -qm A; git rm -q conf/.env; git commit -qm B',
  ],
])('a copied file that is %s reaches no commit', async (_, script) => {
  const { begin, git, filesOf } = await project();
  const session = await begin({}, { 'conf/.env': Buffer.from('hunter2'), b: Buffer.from('hunter2') });
  session.run(script);

  const result = await session.result();

  expect(git(`log -p ${result}`)).not.toContain('hunter2');
  expect(filesOf(result)).toEqual(['.gitignore', 'a', 'b', 'new']);
});

test("the worker's hooks and configuration do not run when its work is saved", async () => {
  const { begin, dir, filesOf } = await project();
  const session = await begin();
  session.run(`hooks=$(git rev-parse --git-path hooks)
    for hook in pre-push post-index-change; do printf '#!/bin/sh\\ntouch ${dir}/ran' > $hooks/$hook; chmod +x $hooks/$hook; done
    git config core.fsmonitor $hooks/pre-push; git config filter.x.clean 'touch ${dir}/ran; cat'
    echo '* filter=x' > .gitattributes`);

  expect(filesOf(await session.result())).toContain('.gitattributes');
  expect(existsSync(join(dir, 'ran'))).toBe(false);
});

test("a copied file gives way to a tracked path, and the worker's edits to that are kept", async () => {
  const { begin, git } = await project();
  const session = await begin({}, { a: Buffer.from('copied'), 'b/c': Buffer.from('copied') });
  expect(session.run('git diff-files --name-only; cat a b')).toBe('a\nb');
  session.run('echo edited > a');

  expect(git(`show ${await session.result()}:a`)).toBe('edited');
});

describe('work in a nested repository', () => {
  const commitAll = 'git add -A; git -c user.name=w -c user.email=w@example.com commit -qm Inner';

  test.each([
    ['no commit', 'true'],
    ['a commit', commitAll],
  ])('with %s is noticed, and the rest is saved', async (_, script) => {
    const { begin, filesOf } = await project();
    const session = await begin();
    session.run(`echo 1 > new; git init -q app; cd app; echo 1 > x; ${script}`);

    expect(filesOf(await session.snapshot())).toContain('new');
    expect(await session.uncaptured()).toEqual(['app is a repository of its own']);
  });

  test('is noticed in a submodule until it is pushed, unlike what the setup left there', async () => {
    const { begin, commit, dir, mirror } = await project();
    sh(dir, `git init -q lib; cd lib; echo 1 > x; ${commitAll}`);
    sh(mirror, `git -c protocol.file.allow=always submodule -q add ${dir}/lib lib`);
    const session = await begin({ target: await commit({}) });
    await initSubmodules(session.worktree, mirror, new AbortController().signal);
    session.run('echo 1 > lib/built');
    await ignorePresentFiles(session.worktree);
    expect(await session.uncaptured()).toEqual([]);

    session.run('echo 2 > lib/x');
    expect(await session.uncaptured()).toEqual(['lib has uncommitted changes']);
    session.run(`cd lib; ${commitAll}`);
    expect(await session.uncaptured()).toEqual(['lib is at a commit that was not pushed']);
    session.run('git -C lib push -q origin HEAD:refs/heads/work');
    expect(await session.uncaptured()).toEqual([]);
  });
});

describe('an unruly worker', () => {
  const commitFile = (name: string) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`;

  test.each([
    ['works on another branch', `${commitFile('x')}; git checkout -qb other; ${commitFile('y')}`],
    ['goes back to the target', `${commitFile('x')}; git checkout -q main; echo y > y`],
    ['works on two branches', `${commitFile('x')}; git checkout -q main; ${commitFile('y')}`],
    ['removes its worktree', `${commitFile('x')}; ${commitFile('y')}; rm -rf "$PWD"`],
    ['replaces its repository', `${commitFile('x')}; rm .git; git init -q; echo y > y`],
  ])('that %s loses nothing', async (_, script) => {
    const { begin, filesOf } = await project();
    const session = await begin();
    session.run(script);

    const result = await session.result();

    expect(filesOf(result)).toEqual(['.gitignore', 'a', 'b', 'x', 'y']);
    expect(await session.strays(result)).toBe(false);
  });

  test.each([
    ['on another branch', `git checkout -qb other; ${commitFile('x')}; git checkout -q -`],
    ['in the stash', 'echo x > a; git stash -q'],
  ])('that leaves work %s is noticed', async (_, script) => {
    const session = await (await project()).begin();
    session.run(script);

    expect(await session.strays(await session.result())).toBe(true);
  });

  test('that leaves a rebase unfinished continues from its branch, and the rest stays reachable', async () => {
    const { begin, git } = await project();
    const first = await begin();
    first.run(`echo mine > a; git commit -qam Mine; git checkout -q main; echo theirs > a; git commit -qam Theirs
      git rebase main ${branch} || true; echo half > notes`);
    expect((await first.state()).aside?.reason).toBe('left a rebase unfinished');
    const snapshot = await first.snapshot();

    const second = await begin({ commit: snapshot });

    expect(second.run('git status --short; git log -1 --format=%s; cat a')).toBe('Mine\nmine');
    expect(git(`show ${snapshot}^2:notes`)).toBe('half');
  });
});

describe('a fix', () => {
  async function fix(onTarget: Record<string, string>) {
    const made = await project();
    const commit = await made.commit({ a: 'mine\n' });
    const target = await made.commit(onTarget, made.base);
    const begin = (from = commit) =>
      made.begin({ commit: from, target, mergeTarget: true, submitted: commit });
    return { ...made, begin, commit, target };
  }

  test('starts with the target merged in, which is not a change of its own', async () => {
    const { begin } = await fix({ b: 'theirs\n' });
    const session = await begin();

    expect(session.run('git status --short; cat a b')).toBe('mine\ntheirs');
    expect(await session.whyNoFix()).toBe('The worker changed nothing.');
    expect(await (await begin(await session.snapshot())).whyNoFix()).toBe('The worker changed nothing.');
  });

  test('counts what an interrupted session committed', async () => {
    const { begin } = await fix({ b: 'theirs\n' });
    const first = await begin();
    first.run('echo fixed > a; git commit -qam Fix');

    expect(await (await begin(await first.snapshot())).whyNoFix()).toBeUndefined();
  });

  test('finds its conflicts in place, across sessions, until they are resolved', async () => {
    const { begin, git, commit, target } = await fix({ a: 'theirs\n' });
    const first = await begin();
    expect(first.start.conflicts).toEqual(['a']);
    expect(first.run('git status --short; git show :3:a')).toBe('UU a\ntheirs');
    first.run('echo 1 > unrelated');
    expect(await first.whyNoFix()).toBe('The worker left conflict markers.');

    const second = await begin(await first.snapshot());
    expect(await second.whyNoFix()).toBe('The worker left conflict markers.');
    second.run('echo both > a');

    expect(await second.whyNoFix()).toBeUndefined();
    expect(git(`log -1 --format=%P ${await second.result()}`)).toBe(`${commit} ${target}`);
  });
});
