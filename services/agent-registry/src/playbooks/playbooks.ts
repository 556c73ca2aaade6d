import { InvalidInputError, limits, NotFoundError, RefusedError, suggest } from '@steward/api';
import type { Playbook } from '@steward/api/agent_registry/v1/playbook';
import { describeRemark, readPlaybook } from '@steward/playbook';
import { field, isDuplicate, newId, validate } from '@steward/service';
import { z } from 'zod';
import { searchIn, type Search } from '../queries';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { misfit } from './fit';
import type { PlaybookRecord } from './record';

export interface Draft {
  title?: string;
  content: string;
  tags: string[];
  createdBy: string;
  request?: string;
}

export const playbookFields = {
  title: field.requiredText(200),
  content: field.requiredText(limits.description),
  tags: field.list(field.requiredText(limits.name), limits.tags),
};
const MOST_PROBLEMS = 10;
const present = { removed: { $exists: false } };

export function toPlaybook(record: PlaybookRecord): Playbook {
  return { ...record, id: record.playbookId };
}

export async function toVersion(
  scope: Scope,
  playbookId: string,
  version: number,
  draft: Draft,
): Promise<PlaybookRecord> {
  const { title, tags, ...rest } = draft;
  const { problems, warnings, ...reading } = await readPlaybook(draft.content);
  if (problems.length > 0) {
    const found = problems.slice(0, MOST_PROBLEMS).map(describeRemark).join('\n');
    throw new InvalidInputError(`the playbook cannot be read:\n${found}`, { field: 'content' });
  }
  const labels = validate(z.object({ title: playbookFields.title, tags: playbookFields.tags }), {
    title: title ?? reading.title,
    tags: [...new Set([...reading.tags, ...tags])],
  });
  return {
    _id: `${playbookId}/${version}`,
    ...scope,
    ...reading,
    ...rest,
    ...labels,
    playbookId,
    version,
    given: { title, tags },
    warnings: warnings.map(describeRemark),
    createdAt: new Date(),
  };
}

/** Undefined if another version has just taken its number. */
async function insert({ playbooks }: Store, record: PlaybookRecord): Promise<PlaybookRecord | undefined> {
  try {
    await playbooks.insertOne(record);
    return record;
  } catch (error) {
    if (!isDuplicate(error)) throw error;
    return (record.request && (await playbooks.findOne({ request: record.request }))) || undefined;
  }
}

export async function createPlaybook(store: Store, scope: Scope, draft: Draft): Promise<PlaybookRecord> {
  for (;;) {
    const created = await insert(store, await toVersion(scope, newId('pb'), 1, draft));
    if (created) return created;
  }
}

export async function updatePlaybook(
  store: Store,
  { cluster, projectId, playbookId }: PlaybookRecord,
  change: Partial<Draft> & Pick<Draft, 'createdBy'>,
  baseVersion?: number,
): Promise<PlaybookRecord> {
  const scope = { cluster, projectId };
  for (;;) {
    const last = await findPlaybook(store, playbookId, searchIn(scope));
    if (baseVersion !== undefined && baseVersion !== last.version) {
      const repeated = change.request && (await store.playbooks.findOne({ request: change.request }));
      if (repeated) return repeated;
      throw new RefusedError(
        `${playbookId} is at version ${last.version}, by ${last.createdBy}, and not ${baseVersion}. Read it again and redo the edit.`,
        { reason: 'version_changed' },
      );
    }
    const { title = last.given.title, tags = last.given.tags, content = last.content } = change;
    const next = await toVersion(scope, playbookId, last.version + 1, { ...change, title, tags, content });
    if (next.content === last.content && next.title === last.title && String(next.tags) === String(last.tags))
      return last;
    for (const agent of await store.agents.find({ ...scope, playbookId }).toArray()) {
      // An option that the new version does not know is harmless, and can only be removed afterwards.
      const problem = misfit(next, agent, {});
      if (problem)
        throw new InvalidInputError(`${agent.name} could not run this version: ${problem}`, {
          field: 'content',
        });
    }
    const stored = await insert(store, next);
    if (stored) return stored;
  }
}

export function listPlaybooks({ playbooks }: Store, scope: Scope): Promise<PlaybookRecord[]> {
  return playbooks
    .aggregate<PlaybookRecord>([
      { $match: { ...scope, ...present } },
      { $group: { _id: '$playbookId', newest: { $top: { sortBy: { version: -1 }, output: '$$ROOT' } } } },
      { $replaceWith: '$newest' },
      { $sort: { title: 1, createdAt: 1 } },
    ])
    .toArray();
}

/** The newest version. */
export async function findPlaybook(
  store: Store,
  reference: string,
  { among, scope }: Search,
  fieldName = 'playbook',
): Promise<PlaybookRecord> {
  const byId = await store.playbooks.findOne(
    { ...among, playbookId: reference, ...present },
    { sort: { version: -1 } },
  );
  if (byId) return byId;
  const all = await listPlaybooks(store, await scope());
  const titled = all.filter(({ title }) => title === reference);
  if (titled.length > 1) {
    const ids = titled.map(({ playbookId }) => playbookId).join(', ');
    throw new InvalidInputError(`several playbooks are called "${reference}". Use an id: ${ids}.`, {
      field: fieldName,
    });
  }
  if (titled[0]) return titled[0];
  const known = all.map(({ playbookId, title }) => (reference.startsWith('pb-') ? playbookId : title));
  throw new NotFoundError(`no playbook is called "${reference}". ${suggest(reference, known)}`, {
    field: fieldName,
  });
}

export async function getVersion(
  store: Store,
  cluster: string,
  id: string,
  version: number,
): Promise<PlaybookRecord> {
  const found = await store.playbooks.findOne({ cluster, _id: `${id}/${version}` });
  if (!found) throw new NotFoundError(`${id} has no version ${version}`, { field: 'version' });
  return found;
}

export async function removePlaybook(store: Store, { projectId, playbookId }: PlaybookRecord): Promise<void> {
  const names = await store.agents.distinct('name', { projectId, playbookId });
  if (names.length > 0) {
    throw new RefusedError(
      `${playbookId} is the playbook of ${names.join(', ')}. Remove them, or give them another.`,
      {
        reason: 'in_use',
      },
    );
  }
  await store.playbooks.updateMany({ playbookId }, { $set: { removed: true } });
}
