import type { Guidance } from '@steward/api/memory/v1/memory';
import { holdsSecret, toMemory } from '../memory';
import type { Embeddings } from '../models/embeddings';
import type { OpenIndex } from '../search/indexes';
import type { Entry } from '../search/project-index';
import type { Store } from '../store';
import { candidatesFor, mayGuide, type Subject } from './candidates';
import { nearInMeaning } from './meaning';
import { clipped, groupOf, groups, headingOf, itemOf, type Group } from './text';

const LEADERS_SHARE = 0.6;

export async function guidanceFor(
  {
    store,
    openIndex,
    embeddings,
  }: { store: Store; openIndex: OpenIndex; embeddings: Embeddings | undefined },
  cluster: string,
  task: Subject & { projectId: string },
  budget: number,
): Promise<Guidance> {
  const askedAt = Date.now();
  const index = await openIndex({ cluster, projectId: task.projectId });
  const { all, leaders } = candidatesFor(index, task, await nearInMeaning(index, embeddings, task, askedAt));

  const chosen = new Map<string, Entry>();
  const opened = new Set<Group>();
  let used = 0;
  const take = (entry: Entry, limit: number) => {
    const group = groupOf(entry.kind);
    const cost = entry.length + (opened.has(group) ? 0 : headingOf(group).length + 1);
    if (used + cost > limit || chosen.has(entry.digest)) return;
    chosen.set(entry.digest, entry);
    opened.add(group);
    used += cost;
  };
  if (leaders[0]) take(leaders[0], budget);
  for (const entry of leaders) take(entry, LEADERS_SHARE * budget);
  for (const entry of all) take(entry, budget);

  const picked = new Map(all.filter((it) => chosen.get(it.digest) === it).map((it) => [it.id, it]));
  // One may have been changed or rejected since the index caught up.
  const records = (await store.read(index.project, [...picked.keys()])).filter((record) => {
    const entry = picked.get(record._id);
    return (
      entry?.kind === record.kind &&
      itemOf(record).length <= entry.length &&
      mayGuide({ ...entry, status: record.status, holdsSecret: holdsSecret(record) })
    );
  });
  const inGroup = (group: Group) => records.filter(({ kind }) => groupOf(kind) === group);
  const shown = (group: Group) => inGroup(group).map((it) => toMemory({ ...it, content: clipped(it) }));
  return {
    invariants: shown('invariants'),
    warnings: shown('warnings'),
    patterns: shown('patterns'),
    related: shown('related'),
    text: groups
      .filter((group) => inGroup(group).length > 0)
      .map((group) => headingOf(group) + inGroup(group).map(itemOf).join(''))
      .join('\n')
      .trimEnd(),
    omitted: all.filter(({ digest }) => !chosen.has(digest)).length,
  };
}
