import { join } from 'node:path';
import { fetchIntoPackedRefs, ignoresCase, type GitOptions } from '@steward/git';
import { coalesce } from '@steward/service';
import { LRUCache } from 'lru-cache';
import { clearIfDamaged } from './damage';
import { countComplaints, noteComplaint } from '../../host';
import { plainGit, writeRepository } from './repository';

/** A project's mirror, and the options by which one git command may use it. */
export interface Remote {
  url: string;
  access: GitOptions;
}

/** For a request to the mirror that is made without git. */
export function headersOf({ access }: Remote): Record<string, string> {
  const lines = [access.config?.['http.extraHeader'] ?? []].flat();
  return Object.fromEntries(lines.map((line) => line.split(': ') as [string, string]));
}

/** A store of commits that checkouts borrow from. */
export interface Clone {
  objects: string;
  /** Calls may overlap: those that arrive during a fetch share the next. A damaged clone is made again first. */
  fetch(remote: Remote, commits: string[]): Promise<void>;
  /** The origin's tags as of the last fetch, as the text of a `packed-refs` file. */
  tags(): Promise<string>;
}

// Recent commits are kept under refs so that a fetch can tell the mirror what it need not send.
const REFS = 32;
const REPACK_EVERY = 200;
const TAGS = 'refs/tags/';
const FETCH = [
  ...['fetch', '--prune', '--no-tags', '--update-shallow', '--no-show-forced-updates'],
  ...['--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance'],
];

export function openClone(gitDir: string): Clone {
  const write = () => writeRepository(gitDir, { config: '\tbare = true\n' });
  write();
  const present = new LRUCache<string, true>({ max: 1000 });
  const wanted = new Map<string, Remote>();
  let refs = 0;
  let fetches = 0;
  let tags: Promise<string> | undefined;

  async function fetchNow({ url, access }: Remote, commits: string[]): Promise<void> {
    const refspecs = commits.map((commit, index) =>
      index < REFS ? `+${commit}:refs/fetched/${refs++ % REFS}` : commit,
    );
    const run = (args: string[], input?: string) => plainGit(gitDir, args, { ...access, input });
    try {
      // Tags whose names differ only in case cannot be files where the file system ignores it.
      const packsTags = ignoresCase(gitDir);
      const input = [...refspecs, ...(packsTags ? [] : [`+${TAGS}*:${TAGS}*`])].join('\n');
      const { stderr } = await run([...FETCH, '--stdin', url], input);
      noteComplaint(stderr);
      // Git prints a line for each ref that it changed.
      const haveTagsChanged = packsTags
        ? await fetchIntoPackedRefs(gitDir, { url, prefixes: { [TAGS]: TAGS }, fetch: FETCH, run })
        : / -> (?!refs\/fetched\/)/.test(stderr);
      if (haveTagsChanged) tags = undefined;
    } catch (error) {
      tags = undefined;
      throw error;
    }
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

  let examined: { complaints: number; done: Promise<void> } | undefined;

  /** A crash leaves loose objects empty, so those are read at the start. All is read after a complaint. */
  function mend(remote: Remote): Promise<void> {
    const complaints = countComplaints();
    if (examined?.complaints === complaints) return examined.done;
    const earlier = examined?.done.catch(() => undefined);
    const looseOnly = !earlier;
    async function examine(): Promise<void> {
      await earlier;
      write();
      if (!(await clearIfDamaged(gitDir, { looseOnly }))) return;
      write();
      // Checkouts that are in use borrow these.
      const borrowed = [...present.keys()];
      present.clear();
      tags = undefined;
      if (borrowed.length > 0) await fetchNow(remote, borrowed).catch(() => undefined);
    }
    const done = examine();
    examined = { complaints, done };
    done.catch(() => (examined = { complaints: -1, done }));
    return done;
  }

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
      await mend(remote);
      const missing = [...new Set(commits)].filter((commit) => !present.has(commit));
      if (missing.length === 0) return;
      for (const commit of missing) wanted.set(commit, remote);
      // One commit that the mirror lacks fails a shared fetch, and must not fail the other callers.
      await fetchWanted().catch(async () => {
        await mend(remote);
        await fetchNow(remote, missing);
      });
    },
  };
}
