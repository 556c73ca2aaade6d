import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UnavailableError } from '@steward/api';
import { git } from '@steward/git';
import { hasGitLfs, hasObject, type Pointer } from '@steward/lfs';
import type { Origin } from '../origin/origin';
import { storeOf } from './store';

export const NO_GIT_LFS =
  "the repository uses Git LFS, and git-lfs is not installed on the git service's machine. Install it there.";

const TRANSFER_MS = 3600_000;
const OIDS_PER_COMMAND = 500;
const QUOTED_CHARACTERS = 2000;

/**
 * Copies objects from the origin to the mirror, and leaves out those that the origin says it lacks.
 * Throws `UnavailableError` if it says anything else.
 */
export async function download(origin: Origin, target: string, pointers: Pointer[]): Promise<void> {
  if (pointers.length === 0) return;
  await withClient(origin, target, async (folder, lfs) => {
    // git-lfs fetches only what a commit names.
    const files = pointers.map(
      ({ oid, size }) =>
        `M 644 inline ${oid}\ndata <<END\nversion https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\nEND\n`,
    );
    const input = `commit refs/heads/wanted\ncommitter Steward <steward@localhost> 0 +0000\ndata 0\n${files.join('')}`;
    await git(folder, ['fast-import', '--quiet'], { isolated: true, env: { GIT_DIR: '.' }, input });
    const { ok, words } = await lfs(['fetch', 'origin', 'refs/heads/wanted']);
    if (ok) return;

    const denied = new Set(
      [...words.matchAll(/\[(\w{64})\].*\[4(?:04|10|22)\]|remote missing object (\w{64})/g)].flat(),
    );
    if (pointers.every((pointer) => denied.has(pointer.oid) || hasObject(storeOf(origin.mirror), pointer)))
      return;
    throw new UnavailableError(
      `Git LFS objects cannot be fetched from the origin ${origin.url}: ${words.slice(0, QUOTED_CHARACTERS)}`,
      { reason: 'origin_unreachable' },
    );
  });
}

/** Copies objects from the mirror to the origin. Returns what git-lfs said, if it could not. */
export function upload(origin: Origin, target: string, oids: string[]): Promise<string | undefined> {
  return withClient(origin, target, async (_, lfs) => {
    for (let at = 0; at < oids.length; at += OIDS_PER_COMMAND) {
      const { ok, words } = await lfs([
        'push',
        '--object-id',
        'origin',
        ...oids.slice(at, at + OIDS_PER_COMMAND),
      ]);
      if (!ok) return words.slice(0, QUOTED_CHARACTERS);
    }
    return undefined;
  });
}

type Client = (args: string[]) => Promise<{ ok: boolean; words: string }>;

/**
 * Runs git-lfs with the project's login, in an empty repository that shares the mirror's store. In the
 * mirror itself it would obey the `.lfsconfig` of whichever branch `HEAD` names.
 */
async function withClient<T>(
  origin: Origin,
  target: string,
  work: (folder: string, lfs: Client) => Promise<T>,
): Promise<T> {
  if (!hasGitLfs()) throw new UnavailableError(NO_GIT_LFS);
  const { mirror, url } = origin;
  await mkdir(mirror.scratch, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(mirror.scratch, 'lfs-'));
  try {
    const servers = await serversOf(origin, target);
    const config = [
      '[core]\nbare = true',
      `[remote "origin"]\nurl = ${JSON.stringify(url)}`,
      '[lfs]\nstorage = lfs',
      ...Object.entries(servers).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
      // The user's own settings must not leave anything out.
      'fetchinclude =\nfetchexclude =\nfetchrecentalways = false\nallowincompletepush = false\nlocksverify = false',
      '[lfs "transfer"]\nmaxretries = 3\n',
    ];
    for (const name of ['objects', 'refs']) await mkdir(join(folder, name));
    // Given the store's own path, git-lfs would take it for that of an origin on this machine too.
    await mkdir(storeOf(mirror), { recursive: true });
    await symlink(resolve(storeOf(mirror)), join(folder, 'lfs'));
    await writeFile(join(folder, 'HEAD'), 'ref: refs/heads/none\n');
    await writeFile(join(folder, 'config'), config.join('\n'));
    return await work(folder, async (args) => {
      const { exitCode, stderr } = await origin.runIn(folder, ['lfs', ...args], {
        accept: [1, 2],
        timeoutMs: TRANSFER_MS,
      });
      return { ok: exitCode === 0, words: stderr.trim() };
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The servers that the target's `.lfsconfig` names. That of a change which has not landed is never read. */
async function serversOf(origin: Origin, target: string): Promise<Record<string, string>> {
  const { commit } = await origin.resolve(target);
  const keys = '^(lfs\\.(push)?url|remote\\.origin\\.lfsurl)$';
  const { stdout } = await origin.mirror.git(
    ['config', '-z', '--no-includes', `--blob=${commit}:.lfsconfig`, '--get-regexp', keys],
    { accept: [1] },
  );
  const named = new Map(stdout.split('\0').map((entry) => entry.split('\n', 2) as [string, string]));
  const servers = {
    url: named.get('lfs.url') ?? named.get('remote.origin.lfsurl'),
    pushurl: named.get('lfs.pushurl'),
  };
  const isFolder = (address: string) => /^file:|^[^:]*(\/|$)/i.test(address);
  return Object.fromEntries(
    Object.entries(servers).flatMap(([key, address]) =>
      // A repository on a server has no say over this machine's folders.
      address && (!isFolder(address) || origin.url.startsWith('/')) ? [[key, address]] : [],
    ),
  );
}
