import { NotFoundError, RefusedError } from '@steward/api';
import { newId } from '@steward/service';
import { checkRole } from '../agents/settings';
import { getByIdOrName, insertOnce, type Search } from '../queries';
import type { RoleDefinitionRecord } from '../records';
import type { Store } from '../store';

type Change = Partial<Pick<RoleDefinitionRecord, 'systemPrompt' | 'workerMode' | 'tags' | 'behaviors'>>;

export function findRoleDefinition(store: Store, reference: string, search: Search) {
  return getByIdOrName(
    store.roleDefinitions,
    { noun: 'role definition', field: 'definition' },
    reference,
    search,
  );
}

export function createDefinition(store: Store, fields: Omit<RoleDefinitionRecord, '_id' | 'createdAt'>) {
  const { cluster, projectId, name, role, request } = fields;
  checkRole(role, fields);
  const behaviors = Object.fromEntries(givenBehaviors(fields).filter(([, text]) => text !== ''));
  return insertOnce(
    store.roleDefinitions,
    { _id: newId('r'), ...fields, behaviors, createdAt: new Date() },
    request && { cluster, projectId, request },
    `this project has a role definition called "${name}" already. Change it with "steward role set".`,
  );
}

export async function updateDefinition(
  store: Store,
  { _id, name, role }: RoleDefinitionRecord,
  change: Change,
) {
  checkRole(role, change);
  // Each behaviour is written by itself, so that two changes to different ones both hold.
  const behaviors = givenBehaviors(change).map(([moment, text]) => [`behaviors.${moment}`, text] as const);
  const updated = await store.roleDefinitions.findOneAndUpdate(
    { _id },
    {
      $set: { ...change, behaviors: undefined, ...Object.fromEntries(behaviors.filter(([, text]) => text)) },
      $unset: Object.fromEntries(behaviors.flatMap(([path, text]) => (text ? [] : [[path, '' as const]]))),
    },
    { returnDocument: 'after' },
  );
  if (updated) return updated;
  throw new NotFoundError(`the role definition "${name}" has been removed`, { field: 'definition' });
}

export async function removeDefinition(
  store: Store,
  { _id, cluster, projectId, name }: RoleDefinitionRecord,
): Promise<void> {
  const users = await store.agents.distinct('name', { cluster, projectId, roleDefinitionRef: _id });
  if (users.length > 0) {
    throw new RefusedError(
      `the role definition "${name}" is used by ${users.slice(0, 20).join(', ')}. Give each another with "steward agent set <name> --role-definition", or remove it.`,
      { reason: 'in_use' },
    );
  }
  await store.roleDefinitions.deleteOne({ _id });
}

function givenBehaviors({ behaviors = {} }: Change): [string, string][] {
  return Object.entries({ ...behaviors }).flatMap(([moment, text]) =>
    typeof text === 'string' ? [[moment, text.trim() === '' ? '' : text]] : [],
  );
}
