import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { startProcess } from '@steward/process';
import { createLogger } from '@steward/service';
import { mirrorAndClone, sh } from './checkout/repository.fixture';
import { checkoutPool } from './pool';
import { watchForReuse } from './reuse';
import { worktreeIn } from './worktree/layout';
import { createWorktree } from './worktree/worktree';

const FILES = {
  '.gitignore': 'ignored*\n',
  top: 'top\n',
  'a/same': 'aaaa\n',
  'a/deep/file': 'deep\n',
  'b/same': 'bbbb\n',
  'b/only': 'only\n',
  'quiet/file': 'quiet\n',
};

/** All that a command can tell of a worktree, but for times. */
const DESCRIBE = `find . -exec ls -ld {} + | awk '{ print $1, $NF }' | sort -k2
find . -type f ! -name .git -exec cksum {} + | sort; find . -type f -links +1
git ls-files -v --stage; git status --short --ignored; git stash list; git for-each-ref; git config --local --list
ls "$(git rev-parse --git-dir)/hooks"`;

async function project() {
  const { dir, clone, commit } = mirrorAndClone();
  const pool = checkoutPool(join(dir, 'spares'), clone.objects, createLogger('error'));
  let sessions = 0;

  async function open(target: string, spares: typeof pool | null = pool) {
    const worktree = worktreeIn(join(dir, `s-${++sessions}`), { branch: 'task', agent: 'w' });
    const options = { target, targetName: 'main', mergeTarget: false, borrow: clone.objects };
    await createWorktree(worktree, { ...options, spares: spares ?? undefined });
    return {
      path: worktree.path,
      run: (script: string) => sh(worktree.path, script),
      recycle: await watchForReuse(pool, worktree),
      // The files of a removed folder may pass their numbers on, but not their times.
      identity: () => {
        const { ino, ctimeNs } = statSync(join(worktree.path, 'quiet'), { bigint: true });
        return `${ino} ${ctimeNs}`;
      },
    };
  }

  /** Has a session run `script`, and checks that the next finds what a new worktree holds. Says if files were reused. */
  async function handOver(script: string, from: string, to: string): Promise<boolean> {
    const first = await open(from);
    const identity = first.identity();
    first.run(script);
    await first.recycle();
    const [second, fresh] = [await open(to), await open(to, null)];
    expect(second.run(DESCRIBE)).toBe(fresh.run(DESCRIBE));
    return second.identity() === identity;
  }
  return { dir, commit, open, handOver, base: await commit(FILES) };
}

test.each([
  [
    'untracked and ignored files',
    'echo x >new; mkdir -p ignored/x a/empty; echo x >a/ignored; mkfifo b/pipe',
  ],
  ['modes', 'chmod 600 top; chmod +x a/same; chmod 700 . a/deep; chmod 500 b'],
  ['an edit that keeps size and time', 'cp -p a/same ../t; echo evil >a/same; touch -r ../t a/same'],
  ['hard links', 'ln top ../outside'],
  ['swapped folders', 'mv a t; mv b a; mv t b'],
  ['a folder in the place of a file that then goes', 'rm b/only; mv a b/only'],
  ['a link in the place of a folder', 'mv a ../away; ln -s ../away a'],
  ['nested repositories', 'git init -q a; git init -q new; mv b a/deep/.git'],
  [
    "git's own state",
    `echo x >>top; git stash -q; git update-index --assume-unchanged top; git update-index --skip-worktree a/same
     echo evil | tee top >a/same; git config core.fsmonitor false; git branch other; touch ../git/hooks/pre-commit`,
  ],
  ['attributes', "echo '* text eol=crlf' >.gitattributes; rm top; git checkout -q top"],
])('a session that reuses files finds no trace of %s', async (_, script) => {
  const { dir, base, commit, handOver } = await project();
  sh(join(dir, 'mirror'), 'git rm -q b/only');

  expect(await handOver(script, base, await commit({ 'a/added': 'added\n' }))).toBe(true);
});

test.each([
  ['a file', "echo '* text eol=crlf' >.gitattributes"],
  ['a rule with no space in it', `echo '"*"eol=crlf' >.gitattributes`],
  ['a link', "ln -s '* eol=crlf' .gitattributes"],
])('reused files follow the attributes of the new commit, given by %s', async (_, script) => {
  const { dir, base, commit, handOver } = await project();
  sh(join(dir, 'mirror'), script);
  const converting = await commit({});

  await handOver('true', base, converting);
  await handOver('true', converting, base);
});

const setAttribute = 'import os; os.setxattr("a", "user.note", b"x")';
const hasAttributes = process.platform === 'linux' && spawnSync('python3', ['-V']).status === 0;

(hasAttributes ? test : test.skip)('a folder with an extended attribute is not reused', async () => {
  const { base, handOver } = await project();

  expect(await handOver(`python3 -c '${setAttribute}'`, base, base)).toBe(false);
});

test('files among which a process still runs are not reused', async () => {
  const { dir, base, open } = await project();
  const first = await open(base);
  const identity = first.identity();
  const sleeper = { program: 'sleep', args: ['600'], env: {}, stdio: 'ignore' as const };
  const { endAll } = await startProcess({ ...sleeper, cwd: first.path, recordsDir: join(dir, 'processes') });

  await first.recycle().finally(endAll);

  expect((await open(base)).identity()).not.toBe(identity);
});
