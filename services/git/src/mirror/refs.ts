import { present } from '@steward/api';
import { editPackedRefs } from '@steward/git';
import type { Mirror } from './mirror';

export { HEADS, ORIGIN, taskOf, UNPUSHED, WORK } from './layout';

export interface Tip {
  commit: string;
  tree: string;
}

export interface Ref extends Tip {
  committedAt: Date;
}

/** The commits under a prefix, by the rest of their names. `only` narrows it to one name and those below. */
export async function readRefs(mirror: Mirror, prefix: string, only = ''): Promise<Map<string, Ref>> {
  const format = '--format=%(refname) %(objectname) %(tree) %(committerdate:unix)';
  const { stdout } = await mirror.git(['for-each-ref', format, prefix + only]);
  const refs = new Map<string, Ref>();
  for (const line of stdout.split('\n')) {
    const [name, commit, tree, seconds] = line.split(' ');
    if (!name || !commit || !tree) continue;
    refs.set(name.slice(prefix.length), { commit, tree, committedAt: new Date(Number(seconds) * 1000) });
  }
  return refs;
}

type RefChange = [ref: string, commit?: string];

/** Sets Steward's own refs, and deletes those given no commit. Each has a log, from which it can be restored. */
export function writeRefs(mirror: Mirror, refs: RefChange[]): Promise<void> {
  return updateRefs(mirror, refs, ['--create-reflog']);
}

/** As `writeRefs`, for copies of the origin's refs, whose names may differ only in case. */
export async function copyRefs(mirror: Mirror, refs: RefChange[]): Promise<void> {
  if (!mirror.ignoresCase || refs.length === 0) return updateRefs(mirror, refs, []);
  await mirror.guard.run(async () => {
    await editPackedRefs(mirror.directory, (packed) => {
      for (const [ref, commit] of refs) {
        const name = Buffer.from(ref).toString('latin1');
        if (commit) packed.set(name, commit);
        else packed.delete(name);
      }
    });
    return undefined;
  });
}

async function updateRefs(mirror: Mirror, refs: RefChange[], flags: string[]): Promise<void> {
  // One transaction cannot both delete `a` and create `a/b`.
  const transactions = [
    refs.flatMap(([ref, commit]) => (commit ? [] : [`delete ${ref}\n`])),
    refs.flatMap(([ref, commit]) => (commit ? [`update ${ref} ${commit}\n`] : [])),
  ].filter((commands) => commands.length > 0);
  if (transactions.length === 0) return;
  const input = transactions.map((commands) => `start\n${commands.join('')}commit\n`).join('');
  await mirror.git(['update-ref', ...flags, '--stdin'], { input });
}

/** The object that each revision names, if it names one. */
export async function resolve(mirror: Mirror, revisions: string[]): Promise<(string | undefined)[]> {
  const input = revisions.map((revision) => `${revision}\n`).join('');
  const lines = (await mirror.git(['cat-file', '--batch-check=%(objectname)'], { input })).stdout.split('\n');
  return revisions.map((_, index) => /^[0-9a-f]+$/.exec(present(lines[index]))?.[0]);
}

export async function isAncestor(mirror: Mirror, ancestor: string, commit: string): Promise<boolean> {
  if (ancestor === commit) return true;
  return (
    (await mirror.git(['merge-base', '--is-ancestor', ancestor, commit], { accept: [1] })).exitCode === 0
  );
}
