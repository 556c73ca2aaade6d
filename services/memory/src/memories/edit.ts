import { PermissionDeniedError, present } from '@steward/api';
import { hasRole, isDuplicate, type Caller } from '@steward/service';
import {
  idFrom,
  newMemory,
  secretFlags,
  type Draft,
  type Fields,
  type MemoryRecord,
  type ProjectKey,
} from './memory';
import type { Store } from './store';

export type Author = Pick<Caller, 'name' | 'role' | 'tokenId'>;
export type Proposal = Omit<Draft, '_id' | 'createdBy' | 'tokenId'>;

const editable = ['kind', 'title', 'content', 'scopePath', 'importance', 'status'] as const;
const REMEMBERED_REQUESTS = 20;

export async function saveMemories(
  store: Store,
  project: ProjectKey,
  { name: createdBy, tokenId }: Author,
  request: string,
  proposals: Proposal[],
): Promise<MemoryRecord[]> {
  const records = proposals.map((proposal, n) =>
    newMemory(project, { ...proposal, _id: idFrom(project.projectId, request, n), createdBy, tokenId }, n),
  );
  try {
    await store.add(project, records);
    return records;
  } catch (error) {
    // The request is a repeat.
    if (!isDuplicate(error)) throw error;
  }
  let earlier: MemoryRecord[] = [];
  const ids = records.map(({ _id }) => _id);
  await store.change(project, ids, (found) => {
    earlier = ids.flatMap((id) => found.get(id) ?? []);
    return earlier.length > 0 ? [] : records;
  });
  return earlier.length > 0 ? earlier : records;
}

export async function updateMemory(
  store: Store,
  caller: Caller,
  request: string,
  id: string,
  wanted: Partial<Fields>,
): Promise<MemoryRecord> {
  const [written] = await store.change(await store.get(caller.cluster, id), [id], (found) => {
    const record = present(found.get(id));
    if (record.requests.includes(request)) return [];
    const changes = differences(record, wanted);
    const objection = objectionTo(caller, record, changes);
    if (objection) throw new PermissionDeniedError(objection);
    const requests = [...record.requests, request].slice(-REMEMBERED_REQUESTS);
    return [{ ...(changes ? edited(record, changes) : record), requests }];
  });
  return written ?? store.get(caller.cluster, id);
}

/** Those of the wanted values that the record does not have yet, if any. */
export function differences(record: Fields, wanted: Partial<Fields>): Partial<Fields> | undefined {
  const changed = editable.filter((name) => wanted[name] !== undefined && wanted[name] !== record[name]);
  return changed.length > 0 ? Object.fromEntries(changed.map((name) => [name, wanted[name]])) : undefined;
}

/** Why the author may not make this change. With no record, it makes a new memory. */
export function objectionTo(
  author: Author,
  record: MemoryRecord | undefined,
  changes: Partial<Fields> | undefined,
): string | undefined {
  if (!changes || hasRole(author, 'operator')) return undefined;
  if (changes.status && changes.status !== 'proposed' && changes.status !== 'archived')
    return `making a memory ${changes.status} needs the operator role, and this token has the ${author.role} role`;
  if (record && (record.status !== 'proposed' || record.tokenId !== author.tokenId))
    return `changing ${record._id} needs the operator role. An agent's token may change only its own proposals.`;
  return undefined;
}

/** Also drops whatever was worked out from the old text or scope. */
export function edited(record: MemoryRecord, changes: Partial<Fields>): MemoryRecord {
  const next = { ...record, ...changes, updatedAt: new Date() };
  if (changes.scopePath !== undefined) {
    next.flags = next.flags.filter(({ kind }) => !['files_gone', 'duplicate', 'similar'].includes(kind));
    delete next.filesSeen;
    delete next.embedding;
    delete next.review;
  }
  if (changes.title !== undefined || changes.content !== undefined) {
    next.isRewritten = true;
    next.flags = [...secretFlags(next), ...next.flags.filter(({ kind }) => kind === 'files_gone')];
    delete next.review;
    delete next.embedding;
  }
  return next;
}
