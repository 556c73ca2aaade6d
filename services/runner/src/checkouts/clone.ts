import { join } from 'node:path';
import type { GitOptions } from '@steward/git';
import { coalesce } from '@steward/service';
import { LRUCache } from 'lru-cache';
import { plainGit, writeRepository } from './repository';

/** A project's mirror, and the options by which one git command may use it. */
export interface Remote {
  url: string;
  access: GitOptions;
}

/** A store of commits that checkouts borrow from. */
export interface Clone {
  objects: string;
  /** Calls may overlap: those that arrive during a fetch share the next. */
  fetch(remote: Remote, commits: string[]): Promise<void>;
  /** The origin's tags as of the last fetch, as the text of a `packed-refs` file. */
  tags(): Promise<string>;
}

// Recent commits are kept under refs so that a fetch can tell the mirror what it need not send.
const REFS = 32;
const REPACK_EVERY = 200;

export function openClone(gitDir: string): Clone {
  writeRepository(gitDir, { config: '\tbare = true\n' });
  const present = new LRUCache<string, true>({ max: 1000 });
  const wanted = new Map<string, Remote>();
  let refs = 0;
  let fetches = 0;
  let tags: Promise<string> | undefined;

  async function fetchNow({ url, access }: Remote, commits: string[]): Promise<void> {
    const refspecs = commits.map((commit, index) =>
      index < REFS ? `+${commit}:refs/fetched/${refs++ % REFS}` : commit,
    );
    const flags = [
      '--prune',
      '--no-tags',
      '--update-shallow',
      '--no-show-forced-updates',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
    ];
    const { stderr } = await plainGit(gitDir, ['fetch', ...flags, '--no-auto-maintenance', '--stdin', url], {
      ...access,
      input: [...refspecs, '+refs/tags/*:refs/tags/*'].join('\n'),
    }).catch((error: unknown) => {
      tags = undefined;
      throw error;
    });
    // Git prints a line for each ref that it changed.
    if (/ -> (?!refs\/fetched\/)/.test(stderr)) tags = undefined;
    for (const commit of commits) present.set(commit, true);
    // This keeps unreachable objects, which a checkout may be borrowing. A failure only costs space.
    if (++fetches % REPACK_EVERY === 0) {
      void plainGit(gitDir, ['repack', '-dq', '--geometric=2']).catch(() => undefined);
    }
  }

  const fetchWanted = coalesce(async () => {
    const commits = [...wanted.keys()].filter((commit) => !present.has(commit));
    const [remote] = wanted.values();
    wanted.clear();
    if (remote && commits.length > 0) await fetchNow(remote, commits);
  });

  return {
    objects: join(gitDir, 'objects'),
    tags() {
      return (tags ??= plainGit(gitDir, [
        'for-each-ref',
        '--format=%(objectname) %(refname)',
        'refs/tags',
      ]).then(
        ({ stdout }) => stdout,
        (error: unknown) => {
          tags = undefined;
          throw error;
        },
      ));
    },
    async fetch(remote, commits) {
      const missing = [...new Set(commits)].filter((commit) => !present.has(commit));
      if (missing.length === 0) return;
      for (const commit of missing) wanted.set(commit, remote);
      // One commit that the mirror lacks fails a shared fetch, and must not fail the other callers.
      await fetchWanted().catch(() => fetchNow(remote, missing));
    },
  };
}
