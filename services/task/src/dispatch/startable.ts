import { PathIndex } from '@steward/paths';
import type { ClientSession } from 'mongodb';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';

export interface Scope {
  cluster: string;
  projectId: string;
}

export interface Startable extends Pick<TaskRecord, '_id' | 'files' | 'tags' | 'preferredAgent'> {
  /** The waiting tasks ahead of it whose files it overlaps, and which it would make wait for longer. */
  overtakes: string[];
}

/** As many as a runner starts at once, so that the task which it prefers is among them. */
export const LOOK_AHEAD = 32;
/** After this many have overtaken a waiting task, its files are kept for it. */
const OVERTAKES_ALLOWED = 3;
const MOST_OVERTAKEN = 100;
const LARGEST_PAGE = 2000;

/** The files of the project's tasks that are in progress, whoever holds them. */
export async function filesInUse(store: Store, scope: Scope, session?: ClientSession) {
  const inUse = new PathIndex<string>();
  const holders = await store.tasks
    .find(
      { ...scope, status: 'in_progress', files: { $ne: [] } },
      { hint: 'listing', projection: { files: 1 }, session },
    )
    .toArray();
  for (const { _id, files } of holders) for (const file of files) inUse.add(file, _id);
  return inUse;
}

/** The first ready tasks that could all start now: their files overlap neither each other's nor any in use. */
export async function startableTasks(store: Store, scope: Scope, limit: number): Promise<Startable[]> {
  const chosen: Startable[] = [];
  const waiting = new PathIndex<string>();
  // MongoDB skips the tasks that name one of these, so a long line for one file is not read here.
  const blocked = new Set<string>();
  let taken: PathIndex<string> | undefined;

  for (let after = '', size = limit; ; size = Math.min(LARGEST_PAGE, size * 4)) {
    const page = await store.tasks
      .find(
        {
          ...scope,
          ready: true,
          rank: { $gt: after },
          ...(blocked.size > 0 && { files: { $nin: [...blocked] } }),
        },
        {
          sort: { rank: 1 },
          hint: 'ready',
          limit: size,
          projection: { rank: 1, files: 1, tags: 1, preferredAgent: 1, overtaken: 1 },
        },
      )
      .toArray();
    for (const task of page) {
      after = task.rank;
      if (task.files.length === 0) {
        chosen.push({ ...task, overtakes: [] });
      } else {
        taken ??= await filesInUse(store, scope);
        const inTheWay = task.files.filter((file) => taken?.has(file));
        for (const file of inTheWay) blocked.add(file);
        if (inTheWay.length === 0) chosen.push({ ...task, overtakes: overlapping(waiting, task.files) });
        const keepsItsFiles = inTheWay.length === 0 || (task.overtaken ?? 0) >= OVERTAKES_ALLOWED;
        for (const file of task.files) (keepsItsFiles ? taken : waiting).add(file, task._id);
      }
      if (chosen.length === limit) return chosen;
    }
    if (page.length < size) return chosen;
  }
}

function overlapping(waiting: PathIndex<string>, files: string[]): string[] {
  const ids = new Set<string>();
  for (const file of files) {
    for (const id of waiting.overlapping(file)) if (ids.add(id).size === MOST_OVERTAKEN) return [...ids];
  }
  return [...ids];
}
