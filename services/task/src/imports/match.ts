import type { TaskRecord } from '../tasks/task';
import { faultAt, type ImportLine } from './parse';

export type Earlier = Pick<
  TaskRecord,
  '_id' | 'title' | 'key' | 'importKey' | 'importId' | 'importTitle' | 'resolution' | 'arrival'
>;

export interface Matches {
  /** For each line, the task that it stands for already. */
  known: (Earlier | undefined)[];
  /** The ids of what `after` names outside the file. */
  outside: Map<string, string>;
}

const plain = (title: string) => title.normalize().replace(/\s+/g, ' ').trim();
const isCancelled = ({ resolution }: Earlier) => resolution === 'cancelled';

/**
 * `tasks` are those whose key or id the file names. `unkeyed` came without a key from earlier
 * imports of this file, and are known by their titles.
 */
export function matchLines(lines: ImportLine[], tasks: Earlier[], unkeyed: Earlier[]): Matches {
  const byKey = index(tasks, (task) => (task.key ?? task.importKey)?.normalize());
  const byTitle = index(unkeyed, (task) => plain(task.importTitle ?? task.title));
  const known = lines.map((line) =>
    line.key === undefined
      ? byTitle.get(plain(line.title))?.shift()
      : holderOf(line, byKey.get(line.key.normalize())),
  );

  const keys = new Set(lines.map(({ key }) => key));
  const ids = new Set(tasks.map(({ _id }) => _id));
  const outside = new Map<string, string>();
  for (const { place, after } of lines) {
    for (const name of after.filter((it) => !keys.has(it) && !outside.has(it)))
      outside.set(name, ids.has(name) ? name : onlyHolder(place, name, byKey.get(name.normalize())));
  }
  return { known, outside };
}

/** In each group the oldest is first, and cancelled tasks are last. */
function index(tasks: Earlier[], nameOf: (task: Earlier) => string | undefined) {
  const groups = new Map<string | undefined, Earlier[]>();
  const distinct = [...new Map(tasks.map((task) => [task._id, task])).values()];
  distinct.sort((a, b) => Number(isCancelled(a)) - Number(isCancelled(b)) || a.arrival - b.arrival);
  for (const task of distinct) {
    const group = groups.get(nameOf(task)) ?? [];
    group.push(task);
    groups.set(nameOf(task), group);
  }
  return groups;
}

/** Keys such as "1" recur in unrelated files, and passing over such a line would lose its task. */
function holderOf({ place, key, title }: ImportLine, holders: Earlier[] = []): Earlier | undefined {
  const [first] = holders;
  const same = holders.find((task) =>
    [task.title, task.importTitle ?? task.title].map(plain).includes(plain(title)),
  );
  if (same ?? !first) return same;
  throw faultAt(
    place,
    `the key "${key ?? ''}" belongs to ${first._id}, "${first.title.slice(0, 100)}". ` +
      'Give a new task another key. If it is that task, give both the same title.',
  );
}

function onlyHolder(place: string, key: string, holders: Earlier[] = []): string {
  const [first] = holders;
  if (!first) throw faultAt(place, `after names "${key}", which is neither a key nor the id of a task`);
  const live = holders.filter((task) => !isCancelled(task)).map(({ _id }) => _id);
  if (live.length <= 1) return first._id;
  throw faultAt(
    place,
    `after names "${key}", which is the key of ${live.slice(0, 5).join(' and ')}. Name one by its id.`,
  );
}
