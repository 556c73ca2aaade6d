import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cleanEnv, run } from './programs';

/** Path to content. `null` deletes the file. */
export type Files = Record<string, string | Uint8Array | null>;

const author = { name: 'Test Author', email: 'author@example.com' };

/** A git repository, used as a person would. */
export function repository(dir: string) {
  const env = {
    ...cleanEnv(dirname(dir)),
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_COMMITTER_NAME: author.name,
    GIT_COMMITTER_EMAIL: author.email,
    GIT_TERMINAL_PROMPT: '0',
  };
  const tryGit = (args: string[], input?: string) => run('git', args, { cwd: dir, env, input });

  async function git(...args: string[]) {
    const { status, stdout, stderr } = await tryGit(args);
    if (status !== 0) throw new Error(`git ${args.join(' ')} failed: ${stderr}`);
    return stdout.trimEnd();
  }

  async function write(files: Files) {
    for (const [path, content] of Object.entries(files)) {
      const file = join(dir, path);
      await mkdir(dirname(file), { recursive: true });
      await (content === null ? rm(file) : writeFile(file, content));
    }
  }

  return {
    dir,
    git,
    tryGit,
    write,
    async init(...options: string[]) {
      await mkdir(dir, { recursive: true });
      await git('init', '--quiet', ...options);
    },
    /** Commits everything in the worktree, with these edits, and returns the commit. */
    async commit(files: Files, message = `Change ${Object.keys(files).join(', ')}`) {
      await write(files);
      await git('add', '--all');
      await git('commit', '--quiet', '--allow-empty', '--message', message);
      return git('rev-parse', 'HEAD');
    },
  };
}

/** Makes many one-commit branches in one git process. Each is named for the file that it adds. */
export async function addFileBranches(
  repo: ReturnType<typeof repository>,
  from: string,
  names: string[],
  folder = '',
) {
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const stamp = `${author.name} <${author.email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const commits = names.map(
    (name) =>
      `commit refs/heads/${name}\ncommitter ${stamp}\n${data(name)}from refs/heads/${from}^0\nM 644 inline ${folder}${name}\n${data(`${name}\n`)}`,
  );
  const { status, stderr } = await repo.tryGit(['fast-import', '--quiet'], commits.join(''));
  if (status !== 0) throw new Error(stderr);
}
