import { AlreadyExistsError, InvalidInputError, NotFoundError, RefusedError, suggest } from '@steward/api';
import type { RoleDefinition } from '@steward/api/agent_registry/v1/role';
import { isDuplicate, newId } from '@steward/service';
import type { RoleDefinitionRecord } from '../records';
import type { Scope } from '../scope';
import type { Store } from '../store';

type Change = Partial<Pick<RoleDefinitionRecord, 'systemPrompt' | 'workerMode' | 'tags' | 'behaviors'>>;

export async function findRoleDefinition(
  store: Store,
  { cluster, projectId }: Scope,
  nameOrId: string,
): Promise<RoleDefinitionRecord> {
  const definitions = store.roleDefinitions;
  const found =
    (await definitions.findOne({ cluster, projectId, _id: nameOrId })) ??
    (await definitions.findOne({ cluster, projectId, name: nameOrId }));
  if (found) return found;
  const names = await definitions.distinct('name', { cluster, projectId });
  throw new NotFoundError(`no role definition is called "${nameOrId}". ${suggest(nameOrId, names)}`, {
    field: 'definition',
  });
}

export async function createDefinition(
  store: Store,
  fields: Omit<RoleDefinitionRecord, '_id' | 'createdAt'>,
): Promise<RoleDefinitionRecord> {
  const { cluster, projectId, name, role, request } = fields;
  checkMode(role, fields);
  const behaviors = Object.fromEntries(givenBehaviors(fields).filter(([, text]) => text !== ''));
  const definition = { _id: newId('r'), ...fields, behaviors, createdAt: new Date() };
  try {
    await store.roleDefinitions.insertOne(definition);
    return definition;
  } catch (error) {
    if (!isDuplicate(error)) throw error;
    const earlier = request && (await store.roleDefinitions.findOne({ cluster, projectId, request }));
    if (earlier) return earlier;
    throw new AlreadyExistsError(
      `this project has a role definition called "${name}" already. Change it with "steward role set".`,
      { field: 'name' },
    );
  }
}

export async function updateDefinition(
  store: Store,
  { _id, name, role }: RoleDefinitionRecord,
  change: Change,
): Promise<RoleDefinitionRecord> {
  checkMode(role, change);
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

export function toRoleDefinition(definition: RoleDefinitionRecord): RoleDefinition {
  return { ...definition, id: definition._id };
}

export function checkMode(role: string, { workerMode }: { workerMode?: string }): void {
  if (workerMode && role !== 'worker')
    throw new InvalidInputError('workerMode is only for workers', { field: 'workerMode' });
}

function givenBehaviors({ behaviors = {} }: Change): [string, string][] {
  return Object.entries({ ...behaviors }).flatMap(([moment, text]) =>
    typeof text === 'string' ? [[moment, text.trim() === '' ? '' : text]] : [],
  );
}
