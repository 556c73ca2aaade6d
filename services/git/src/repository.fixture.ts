import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';
import { present } from '@steward/api';
import { gitText, type GitOptions } from '@steward/git';
import { chainBuilder, type ChainSettings } from './chain/chain';
import { createMirror } from './mirror/mirror';
import { trackOrigin } from './origin/origin';

/** Text, a mode with text (or with a commit, for a submodule), or null to delete. Paths may have C escapes. */
export type Files = Record<string, string | [mode: string, content: string] | null>;

const root = realpathSync(mkdtempSync(join(tmpdir(), 'steward-git-service-')));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(root, 'folder-'));

export const squash: ChainSettings = {
  strategy: 'squash',
  committer: { name: 'Steward', email: 'steward@localhost' },
  protect: [],
};

const identity = { 'user.name': 'Author', 'user.email': 'author@example.test' };
let clock = 1_700_000_000;

export function repositoryAt(dir: string) {
  const git = (args: string[], options?: GitOptions) =>
    gitText(dir, args, { isolated: true, config: identity, ...options });
  return {
    dir,
    git: (...args: string[]) => git(args),
    files: async (commit: string) =>
      (await git(['ls-tree', '-r', '-z', '--name-only', commit])).split('\0').slice(0, -1),
    write(path: string, text: string | Buffer, mode = 0o644) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text, { mode });
    },

    /** Points a branch at a new commit, without touching any checkout. */
    async commit(
      branch: string,
      parents: string[],
      files: Files,
      author = 'Author',
      message = `Work on ${branch}\n`,
    ) {
      const edits = Object.entries(files).map(([path, file]) => {
        if (file === null) return `D "${path}"\n`;
        const [mode, content] = typeof file === 'string' ? ['100644', file] : file;
        if (mode === '160000') return `M ${mode} ${content} "${path}"\n`;
        return `M ${mode} inline "${path}"\ndata ${Buffer.byteLength(content)}\n${content}\n`;
      });
      const input = [
        `reset refs/heads/${branch}\ncommit refs/heads/${branch}\nmark :1\n`,
        `committer ${author} <${author.toLowerCase()}@example.test> ${++clock} +0530\n`,
        `data ${Buffer.byteLength(message)}\n${message}\n`,
        ...parents.map((parent, index) => `${index === 0 ? 'from' : 'merge'} ${parent}\n`),
        ...edits,
        '\nget-mark :1\n',
      ].join('');
      return git(['fast-import', '--quiet', '--force'], { input });
    },
  };
}

/** A repository with one commit on `branch`. */
export async function newRepository(files: Files, { bare = true, branch = 'main' } = {}) {
  const repository = repositoryAt(newFolder());
  await repository.git('init', '--template=', `--initial-branch=${branch}`, ...(bare ? ['--bare'] : []));
  const base = await repository.commit(branch, [], files);
  if (!bare) await repository.git('reset', '--hard');
  return { ...repository, base };
}

export const changeOf = (commit: string) => ({
  taskId: `t-${commit.slice(0, 8)}`,
  commit,
  message: 'A change',
  timeMs: 1_800_000_000_000,
  branch: 'work',
  rebuilds: 0,
  isFix: false,
  approvedSecrets: [] as string[],
});

/** An origin and its mirror. */
export async function newProject(files: Files, options?: { bare?: boolean; branch?: string }) {
  const remote = await newRepository(files, options);
  const mirror = await createMirror(newFolder());
  const origin = await trackOrigin(mirror, { url: remote.dir, credentials: () => Promise.resolve({}) });
  let branches = 0;

  /** Builds with nothing remembered. */
  async function chain(base: string, commits: string[], settings = squash) {
    await origin.fetch();
    return chainBuilder(mirror)(settings, base, commits.map(changeOf));
  }

  return {
    remote,
    base: remote.base,
    mirror,
    origin,
    inMirror: repositoryAt(mirror.directory),
    chain,
    branch: (edits: Files, ...parents: string[]) =>
      remote.commit(`change-${++branches}`, parents.length > 0 ? parents : [remote.base], edits),
    /** A landing of one change on the first commit. */
    async moveOf(commit: string) {
      const link = present((await chain(remote.base, [commit]))[0]);
      return { target: options?.branch ?? 'main', base: remote.base, tip: link.commit, tree: link.tree };
    },
  };
}
