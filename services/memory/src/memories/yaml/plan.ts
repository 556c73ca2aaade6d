import { InvalidInputError, PermissionDeniedError } from '@steward/api';
import { hasRole } from '@steward/service';
import { differences, objectionTo, type Author } from '../edit';
import { idFrom, type Draft, type MemoryRecord, type ProjectKey } from '../memory';
import { paced } from '../pace';
import type { Store } from '../store';
import type { Written } from './parse';

export interface ImportPlan {
  /** Only those that add or change something. */
  drafts: Draft[];
  counts: { created: number; updated: number; unchanged: number };
}

const subjectOf = (scope = '.', title: string) => `${scope}\n${title}`;

/** Works out which memory each of a file's entries is, and refuses what the author may not do. */
export async function planImport(
  store: Store,
  project: ProjectKey,
  author: Author,
  entries: Written[],
): Promise<ImportPlan> {
  const existing = new Map((await store.all(project)).map((record) => [record._id, record]));
  const idOf = await identify(project, existing, entries);

  const renamed = new Map(entries.map((entry) => [entry.id, idOf.get(entry)]));
  const trusted = hasRole(author, 'operator');
  const plan: ImportPlan = { drafts: [], counts: { created: 0, updated: 0, unchanged: 0 } };
  for await (const [entry, _id] of paced(entries.map((it) => [it, idOf.get(it) ?? ''] as const))) {
    const { id, line, scope, task, cites, createdBy, createdAt, updatedAt, ...fields } = entry;
    const draft: Draft = {
      ...fields,
      _id,
      scopePath: scope,
      taskId: task,
      cites: cites?.map((cited) => renamed.get(cited) ?? cited),
      tokenId: author.tokenId,
      createdBy: (trusted ? createdBy : undefined) ?? author.name,
      ...(trusted && { createdAt, updatedAt }),
    };
    const record = existing.get(_id);
    const changes = record ? differences(record, draft) : draft;
    const objection = objectionTo(author, record, changes);
    if (objection) throw new PermissionDeniedError(`line ${line}: ${objection}`, { field: 'yaml' });
    plan.counts[!record ? 'created' : changes ? 'updated' : 'unchanged']++;
    if (changes) plan.drafts.push(draft);
  }
  return plan;
}

/**
 * An entry is the memory that has its id, or that an earlier import made from it. Failing that it is one with
 * the same scope and title, which for an entry with an id must have its content too.
 */
async function identify({ projectId }: ProjectKey, existing: Map<string, MemoryRecord>, entries: Written[]) {
  const idOf = new Map<Written, string>();
  const lines = new Map<string, number>();
  const ownId = ({ id, scope, title }: Written) =>
    id !== undefined && existing.has(id) ? id : idFrom(projectId, 'import', id ?? subjectOf(scope, title));

  for await (const entry of paced(entries)) {
    const id = ownId(entry);
    const earlier = lines.get(id);
    if (earlier !== undefined) {
      const shared = entry.id === undefined ? 'title and scope' : 'id';
      throw new InvalidInputError(
        `line ${entry.line}: the memory on line ${earlier} has the same ${shared}`,
        { field: 'yaml' },
      );
    }
    lines.set(id, entry.line);
    idOf.set(entry, id);
  }

  const unclaimed = new Map<string, MemoryRecord[]>();
  for await (const record of paced(existing.values())) {
    if (lines.has(record._id)) continue;
    const subject = subjectOf(record.scopePath, record.title);
    if (!unclaimed.get(subject)?.push(record)) unclaimed.set(subject, [record]);
  }
  for await (const [entry, id] of paced(idOf)) {
    const alike = existing.has(id) ? [] : (unclaimed.get(subjectOf(entry.scope, entry.title)) ?? []);
    const same = alike.findIndex(({ content }) => content === (entry.content ?? ''));
    const [match] = same >= 0 || entry.id === undefined ? alike.splice(Math.max(same, 0), 1) : [];
    if (match) idOf.set(entry, match._id);
  }
  return idOf;
}
