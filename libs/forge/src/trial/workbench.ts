import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, remoteGit } from '@steward/git';
import type { Address } from '../address';
import type { SignIn } from '../sign-in';

const HELPER = `!f() { test "$1" != get || printf 'username=x-access-token\\npassword=%s\\n' "$STEWARD_FORGE_TOKEN"; }; f`;
const identity = { 'user.name': 'Steward', 'user.email': 'steward@localhost' };

export type Workbench = Awaited<ReturnType<typeof openWorkbench>>;

/** A bare repository in a temporary folder. It pushes only to branches whose names begin with `name`. */
export async function openWorkbench({ root, owner, repo }: Address, signIn: SignIn) {
  const name = `steward-trial-${randomBytes(4).toString('hex')}`;
  const url = `${root}/${owner}/${repo}.git`;
  const folder = await mkdtemp(join(tmpdir(), `${name}-`));
  const local = async (args: string[], input?: string) =>
    (
      await git(folder, args, { isolated: true, config: identity, env: { GIT_DIR: '.' }, input })
    ).stdout.trim();
  async function remote(...args: string[]) {
    const token = typeof signIn === 'string' ? signIn : await signIn.gitToken();
    const config = {
      'credential.helper': '',
      [`credential.${new URL(url).origin}.helper`]: HELPER,
      'core.hooksPath': '/dev/null',
      'push.gpgSign': 'false',
    };
    const env = { GIT_DIR: '.', STEWARD_FORGE_TOKEN: token };
    return (await remoteGit(folder, args, { config, env, secrets: [token] })).stdout;
  }
  await local(['init', '--bare', '--quiet']);
  const branchOf = (part: string) => `${name}-${part}`;

  return {
    name,
    branchOf,
    local,
    /** Returns the branch's tip. */
    async fetch(branch: string, depth: number) {
      await remote('fetch', '--verbose', '--no-tags', `--depth=${depth}`, url, `refs/heads/${branch}`);
      return local(['rev-parse', 'FETCH_HEAD']);
    },
    /** A commit that adds a file of three lines. */
    async commit(parent: string, file: string) {
      const blob = await local(['hash-object', '-w', '--stdin'], 'one\ntwo\nthree\n');
      const entries = `${await local(['ls-tree', '-z', parent])}100644 blob ${blob}\t${branchOf(file)}\0`;
      return local([
        'commit-tree',
        '-p',
        parent,
        '-m',
        `Add ${file}`,
        await local(['mktree', '-z'], entries),
      ]);
    },
    push: (part: string, commit: string) =>
      remote('push', '--verbose', url, `${commit}:refs/heads/${branchOf(part)}`),
    async deleteBranches() {
      const refs = (await remote('ls-remote', '--heads', url)).match(
        new RegExp(`refs/heads/${name}-\\S+`, 'g'),
      );
      if (refs) await remote('push', '--verbose', '--delete', url, ...refs);
    },
    remove: () => rm(folder, { recursive: true, force: true }),
  };
}
