import type { TaskRecord } from '../tasks/task';
import type { ImportLine } from './parse';
import { faultAt } from './split';

export type Earlier = Pick<
  TaskRecord,
  '_id' | 'title' | 'key' | 'importKey' | 'importId' | 'importTitle' | 'resolution' | 'arrival'
>;

export const plain = (title: string) => title.normalize().replace(/\s+/g, ' ').trim();
const isCancelled = ({ resolution }: Earlier) => resolution === 'cancelled';

/** Sorts the oldest first, and cancelled tasks last. */
export const orderOf = (task: Earlier) => `${Number(isCancelled(task))}/${task.arrival}`;

/** The keys that stand for one of `tasks` already, each with its id. */
export function matchKeys(lines: ImportLine[], tasks: Earlier[]): [key: string, taskId: string][] {
  const holders = byKey(tasks);
  return lines.flatMap((line) => {
    const { key } = line;
    const holder = key === undefined ? undefined : holderOf(line, holders.get(key.normalize()));
    return key !== undefined && holder ? [[key, holder._id] as const] : [];
  });
}

/** The ids of what `after` names outside the file. `tasks` are those that have such a name as their key or id. */
export function matchOutside(
  lines: ImportLine[],
  isOutside: (name: string) => boolean,
  tasks: Earlier[],
): Map<string, string> {
  const holders = byKey(tasks);
  const ids = new Set(tasks.map(({ _id }) => _id));
  const outside = new Map<string, string>();
  for (const { place, after } of lines) {
    for (const name of after.filter((it) => isOutside(it) && !outside.has(it)))
      outside.set(name, ids.has(name) ? name : onlyHolder(place, name, holders.get(name.normalize())));
  }
  return outside;
}

function byKey(tasks: Earlier[]) {
  const groups = new Map<string | undefined, Earlier[]>();
  const distinct = [...new Map(tasks.map((task) => [task._id, task])).values()];
  for (const task of distinct.sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1))) {
    const key = (task.key ?? task.importKey)?.normalize();
    groups.set(key, [...(groups.get(key) ?? []), task]);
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
