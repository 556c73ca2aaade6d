import type { Task } from '@steward/api/task/v1/task';
import { inUse } from '../memory';
import { pathsOf } from '../scopes';
import type { KeywordQuery } from '../search/keywords';
import type { Entry, ProjectIndex } from '../search/project-index';
import { termsOf } from '../search/terms';
import { groupOf, groups } from './text';

export type Subject = Pick<Task, 'title' | 'description' | 'acceptance' | 'files'>;

const MOST_BY_SUBJECT = 20;
const routine = new Set(
  termsOf(`add fix update implement create make change remove use new support improve refactor write work task
    all also any more no not only before after file code need must get set up out`),
);

/** An insight repeats its sources, so it waits for a person to prefer it. */
export function mayGuide(entry: Pick<Entry, 'status' | 'holdsSecret' | 'isInsight'>): boolean {
  return (
    inUse.includes(entry.status) && !entry.holdsSecret && !(entry.isInsight && entry.status === 'proposed')
  );
}

/**
 * Every memory that applies to a task, best first. `leaders` are the best invariant, warning and pattern of
 * each file, of the subject and of the whole project, with each one's first ahead of anyone's second.
 */
export function candidatesFor(
  index: ProjectIndex,
  task: Subject,
  byMeaning: Map<number, number>,
): { all: Entry[]; leaders: Entry[] } {
  const bySubject = subjectMatches(index, task);
  for (const [key, value] of byMeaning) {
    const entry = index.entries[key];
    if (entry && mayGuide(entry)) bySubject.set(entry, Math.max(value, bySubject.get(entry) ?? 0));
  }
  const files = pathsOf(task.files).map((path) => index.scopes.around(path));
  const closeness = new Map([['.', 0]]);
  for (const [scope, value] of files.flatMap((scopes) => [...scopes]))
    closeness.set(scope, Math.max(value, closeness.get(scope) ?? 0));

  const worth = new Map<Entry, number>();
  const weigh = (entry: Entry, close: number) => {
    const value =
      100 * (groups.length - groups.indexOf(groupOf(entry.kind))) +
      entry.importance +
      3 * close +
      2 * (bySubject.get(entry) ?? 0) +
      (entry.status === 'approved' ? 1.5 : 0) -
      (entry.flagged ? 4 : 0);
    worth.set(entry, Math.max(value, worth.get(entry) ?? 0));
  };
  const better = (a: Entry, b: Entry) => (worth.get(b) ?? 0) - (worth.get(a) ?? 0) || b.key - a.key;
  const bestOf = (entries: Entry[]) => {
    const best = new Map<string, Entry>();
    for (const entry of entries) {
      if (groupOf(entry.kind) !== 'related' && better(entry, best.get(entry.kind) ?? entry) <= 0)
        best.set(entry.kind, entry);
    }
    return [...best.values()].sort(better);
  };

  for (const entry of bySubject.keys()) weigh(entry, 0);
  const bestIn = new Map<string, Entry[]>();
  for (const [scope, close] of closeness) {
    const entries = [...index.scopes.itemsOf(scope)].filter(
      (entry) => mayGuide(entry) && (scope !== '.' || groupOf(entry.kind) !== 'related'),
    );
    for (const entry of entries) weigh(entry, close);
    bestIn.set(scope, bestOf(entries));
  }

  // A folder's rule must not stand for every file in it, so each file also has its closest scope's best.
  const lanes = files
    .flatMap((around) => {
      const scopes = [...around].filter(([scope]) => bestIn.get(scope)?.length).sort((a, b) => b[1] - a[1]);
      return [scopes.slice(0, 1), scopes].map((some) => bestOf(some.flatMap(([it]) => bestIn.get(it) ?? [])));
    })
    .concat([bestOf([...bySubject.keys()]), bestIn.get('.') ?? []]);
  const leaders = [0, 1, 2].flatMap((place) => lanes.flatMap((lane) => lane[place] ?? []).sort(better));
  return { all: [...worth.keys()].sort(better), leaders: [...new Set(leaders)] };
}

function subjectMatches({ keywords, entries }: ProjectIndex, task: Subject): Map<Entry, number> {
  const telling = (text: string) => termsOf(text.slice(0, 4000)).filter((term) => !routine.has(term));
  const inTitle = telling(task.title);
  const query: KeywordQuery = {
    terms: [...inTitle, ...[...new Set(telling(`${task.description}\n${task.acceptance}`))].slice(0, 24)],
    accept: (key) => entries[key] !== undefined && mayGuide(entries[key]),
    wanted: MOST_BY_SUBJECT,
    prefixes: false,
  };
  const ranked = keywords.best(query, (terms) => {
    if (terms.some((term) => inTitle.includes(term))) return 1;
    return terms.length > 1 ? 0.5 : 0;
  });
  const best = ranked[0]?.score ?? 1;
  return new Map(
    ranked.flatMap(({ key, score }) =>
      entries[key] && score >= best / 4 ? [[entries[key], score / best]] : [],
    ),
  );
}
