import { normalizePath, PathIndex } from '@steward/paths';
import type { Context } from '../context';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { LOOK_AHEAD, startableTasks, type Scope, type Startable } from './startable';

/** After this many have started before it, a task that would collide has its turn. */
const MOST_PASSED_OVER = 10;
const READ_LENGTH = 8000;
const LONGEST_PATH = 200;
const MOST_NAMED = 50;
const MOST_SUBMITTED = 300;
const LOCKS_TIMEOUT_MS = 500;

const fields = ['priority', 'title', 'description', 'files', 'fixes', 'touched', 'passedOver'] as const;
type Waiting = Pick<TaskRecord, '_id' | (typeof fields)[number]>;

/** What a waiting task is likely to change: its `files`, its saved work, and the paths in its text. */
export function likelyPaths({ title, description, files, touched = [] }: Waiting): string[] {
  const named = `${title} ${description.slice(0, READ_LENGTH)}`
    .split(/[\s`'"<>(),;]+/)
    .filter(({ length }) => length <= LONGEST_PATH)
    .map((word) => word.replace(/(:\d+)*[.:!?]?$/, ''))
    .filter((word) => /^[\w.@][\w.@/-]*$/.test(word) && /\w\/|\w\.[a-z]\w*$/i.test(word))
    .slice(0, MOST_NAMED)
    .flatMap((word) => {
      const normal = normalizePath(word);
      return normal.outcome === 'ok' ? normal.path : [];
    });
  return [...files, ...touched, ...named];
}

/** Within each priority, those that would collide go behind those that would not. */
export function yieldTo<T extends Waiting>(tasks: T[], collides: (task: T) => boolean): T[] {
  const yielding = new Set(
    tasks.filter((task) => (task.passedOver ?? 0) < MOST_PASSED_OVER && collides(task)),
  );
  return tasks.toSorted(
    (a, b) => a.priority - b.priority || Number(yielding.has(a)) - Number(yielding.has(b)),
  );
}

/** The ids of startable tasks, with those that keep clear of the work under way first. */
async function orderOf(context: Context, scope: Scope, ids: string[]): Promise<string[]> {
  const projection = Object.fromEntries(fields.map((name) => [name, 1]));
  const tasks = await context.store.tasks.find({ _id: { $in: ids } }, { projection }).toArray();
  tasks.sort((a, b) => ids.indexOf(a._id) - ids.indexOf(b._id));
  // A fix finishes work that others may be waiting for.
  const paths = new Map(tasks.map((task) => [task, task.fixes ? [] : likelyPaths(task)]));
  if ([...paths.values()].every(({ length }) => length === 0)) return ids;
  const busy = await busyPaths(context, scope);
  const ordered = yieldTo(tasks, (task) => paths.get(task)?.some((path) => busy.has(path)) ?? false);

  const uncounted = tasks.filter(
    (task, index) => task.passedOver === undefined && ordered.indexOf(task) > index,
  );
  if (uncounted.length > 0)
    await context.store.tasks.updateMany(
      { _id: { $in: uncounted.map(({ _id }) => _id) }, ready: true, passedOver: { $exists: false } },
      { $set: { passedOver: 0 } },
    );
  return ordered.map(({ _id }) => _id);
}

/** The tasks that should start next, best first. */
export async function nextTasks(context: Context, scope: Scope, limit: number): Promise<Startable[]> {
  const tasks = await startableTasks(context.store, scope, Math.max(limit, LOOK_AHEAD));
  if (tasks.length < 2) return tasks;
  const order = await orderOf(
    context,
    scope,
    tasks.map(({ _id }) => _id),
  );
  return tasks.sort((a, b) => order.indexOf(a._id) - order.indexOf(b._id)).slice(0, limit);
}

async function busyPaths({ store, peers, log }: Context, scope: Scope): Promise<PathIndex<true>> {
  const options = { hint: 'listing', projection: { files: 1, touched: 1 } };
  const readLocks = async () =>
    peers(scope.cluster).locks.listLocks({ project: scope.projectId }, { timeoutMs: LOCKS_TIMEOUT_MS });
  const [working, submitted, { locks }] = await Promise.all([
    store.tasks.find({ ...scope, status: 'in_progress' }, options).toArray(),
    store.tasks.find({ ...scope, status: 'review' }, { ...options, limit: MOST_SUBMITTED }).toArray(),
    readLocks().catch((err: unknown) => {
      log.debug({ err }, 'tasks are dispatched without regard to locks');
      return { locks: [] };
    }),
  ]);
  const paths = [...working, ...submitted].flatMap(({ files, touched }) => touched ?? files);
  const busy = new PathIndex<true>();
  for (const path of new Set([...paths, ...locks.map((lock) => lock.path)])) busy.add(path, true);
  return busy;
}

/** Call when a task has started. It counts against the patience of those that let it go first. */
export async function notePassedOver(store: Store, { projectId, rank }: TaskRecord): Promise<void> {
  await store.tasks.updateMany(
    { projectId, passedOver: { $exists: true, $lt: MOST_PASSED_OVER }, ready: true, rank: { $lt: rank } },
    { $inc: { passedOver: 1 } },
    { hint: 'yielding' },
  );
}
