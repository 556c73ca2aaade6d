import { isDeepStrictEqual } from 'node:util';
import { AlreadyExistsError, InvalidInputError, NotFoundError, suggest } from '@steward/api';
import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { isDuplicate, newEvent, newId } from '@steward/service';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { findPool } from '../limits/pools';
import { misfit } from '../playbooks/fit';
import { findPlaybook } from '../playbooks/playbooks';
import { findRoleDefinition } from '../roles/definitions';
import type { Scope } from '../scope';
import { stopSessions } from '../sessions/lifecycle';
import type { Store } from '../store';
import { toAgent, type AgentRecord } from './agent';
import { applySettings, settingNames, type AgentSettings, type Role, type SettingsChange } from './settings';

type Registration = Pick<AgentRecord, 'name' | 'role' | 'createdBy' | 'requestId'> & {
  settings: SettingsChange;
};

function newAgent(scope: Scope, { settings, ...identity }: Registration): AgentRecord {
  return {
    _id: newId('a'),
    ...scope,
    ...identity,
    ...applySettings(identity.role, {}, settings),
    outside: false,
    createdAt: new Date(),
    outbox: [],
  };
}

/** Checks what a change refers to, and names its playbook and role definition by id. */
async function resolve({ store }: Context, scope: Scope, role: Role, wish: SettingsChange) {
  const change = {
    ...wish,
    playbookId: wish.playbookId && (await playbookOf(store, scope, wish.playbookId)).playbookId,
  };
  if (change.pool) await findPool(store, scope.cluster, change.pool);
  if (!change.roleDefinitionRef) return { change };
  const definition = await findRoleDefinition(store, scope, change.roleDefinitionRef);
  if (definition.role !== role) {
    throw new InvalidInputError(
      `the role definition "${definition.name}" is for a ${definition.role}, and this agent is a ${role}`,
      { field: 'roleDefinitionRef' },
    );
  }
  return { change: { ...change, roleDefinitionRef: definition._id }, workerMode: definition.workerMode };
}

async function playbookOf(store: Store, { cluster, projectId }: Scope, reference: string) {
  const playbook = await findPlaybook(
    store,
    cluster,
    reference,
    () => Promise.resolve(projectId),
    'playbookId',
  );
  if (playbook.projectId === projectId) return playbook;
  throw new InvalidInputError('playbookId names a playbook of another project', { field: 'playbookId' });
}

async function requireFit(store: Store, scope: Scope, settings: AgentSettings, change: SettingsChange) {
  if (!settings.playbookId) return;
  const playbook = await playbookOf(store, scope, settings.playbookId);
  const problem = misfit(playbook, settings, change.options ?? {});
  if (problem)
    throw new InvalidInputError(`"${playbook.title}" cannot be run: ${problem}`, { field: 'playbookId' });
}

export async function registerAgent(
  context: Context,
  scope: Scope,
  registration: Registration,
): Promise<AgentRecord> {
  const { store } = context;
  const { change, workerMode } = await resolve(context, scope, registration.role, registration.settings);
  const agent = newAgent(scope, {
    ...registration,
    settings: { ...change, workerMode: change.workerMode ?? workerMode },
  });
  await requireFit(store, scope, agent, change);
  try {
    await store.agents.insertOne({
      ...agent,
      outbox: [newEvent('agent_changed', scope, { agent: agent.name })],
    });
  } catch (error) {
    if (!isDuplicate(error, 'name')) throw error;
    const existing = await store.agents.findOne({ ...scope, name: agent.name });
    if (agent.requestId && existing?.requestId === agent.requestId) return existing;
    throw new AlreadyExistsError(
      `this project has an agent called "${agent.name}" already. Change it with "steward agent set ${agent.name}".`,
      { field: 'name' },
    );
  }
  await store.relay.flush();
  return agent;
}

export async function ensureAgent(store: Store, scope: Scope, name: string): Promise<AgentRecord | null> {
  const agent = newAgent(scope, {
    name,
    role: 'worker',
    createdBy: name,
    settings: { workerMode: 'persistent' },
  });
  return store.agents.findOneAndUpdate(
    { projectId: scope.projectId, name },
    { $setOnInsert: { ...agent, outside: true } },
    { upsert: true, returnDocument: 'after' },
  );
}

/** An id needs no project, so `projectId` is only asked for when `reference` is not one. */
export async function findAgent(
  store: Store,
  cluster: string,
  reference: string,
  projectId: () => Promise<string>,
): Promise<AgentRecord> {
  const byId = await store.agents.findOne({ cluster, _id: reference });
  if (byId) return byId;
  const scope = { cluster, projectId: await projectId() };
  const byName = await store.agents.findOne({ ...scope, name: reference });
  if (byName) return byName;
  const names = await store.agents.distinct('name', scope);
  throw new NotFoundError(`no agent is called "${reference}". ${suggest(reference, names)}`, {
    field: 'agent',
  });
}

export async function updateAgent(
  context: Context,
  agent: AgentRecord,
  wish: SettingsChange,
): Promise<AgentRecord> {
  const { store } = context;
  const { change } = await resolve(context, agent, agent.role, wish);
  const settings = applySettings(agent.role, agent, change);
  await requireFit(store, agent, settings, change);
  // Only what differs is written, so that two changes to different settings both hold.
  const differing = settingNames.filter((name) => !isDeepStrictEqual(settings[name], agent[name]));
  const updated = await store.agents.findOneAndUpdate(
    { _id: agent._id },
    {
      $set: {
        ...Object.fromEntries(differing.map((name) => [name, settings[name]])),
        outside: agent.outside && !settings.provider,
      },
      $unset: Object.fromEntries(
        [
          ...differing.filter((name) => settings[name] === undefined),
          ...(change.stopped === false ? ['stopReason'] : []),
          ...(change.triggers ? ['lastMiss'] : []),
        ].map((name) => [name, ''] as const),
      ),
      $push: { outbox: newEvent('agent_changed', agent, { agent: agent.name }) },
    },
    { returnDocument: 'after' },
  );
  if (!updated) throw new NotFoundError(`the agent "${agent.name}" has been removed`, { field: 'agent' });
  if (agent.role === 'steward') {
    if (change.stopped) await stopSessions(store, updated);
    await context.cancelRuns(agent, 'change');
  }
  await store.relay.flush();
  return updated;
}

export async function removeAgent(
  { store, runtime, cancelRuns }: Context,
  agent: AgentRecord,
): Promise<void> {
  const { _id, cluster, projectId, name } = agent;
  // Such a session never ends by itself, and nobody could name it any more.
  await store.sessions.updateMany(
    { cluster, projectId, agent: name, running: true, kind: 'interactive' },
    { $set: { stopRequested: true } },
  );
  await store.agents.deleteOne({ _id });
  if (agent.role !== 'steward') return;
  await cancelRuns(agent, 'removal');
  // It has no outbox any more. If this is lost, the runners' sweep removes its schedules.
  void runtime.bus.publish(newEvent('agent_changed', agent, { agent: name })).catch(() => undefined);
}

export async function describeAgents(store: Store, agents: AgentRecord[]): Promise<Agent[]> {
  if (!agents[0]) return [];
  const scope = { cluster: agents[0].cluster, projectId: agents[0].projectId };
  const [sessions, admit] = await Promise.all([
    store.sessions.find({ ...scope, running: true }).toArray(),
    readLimits(store, scope),
  ]);
  return agents.map((agent) =>
    toAgent(
      agent,
      sessions.flatMap(({ agent: name, taskId }) => (name === agent.name && taskId ? [taskId] : [])),
      admit(agent).hold,
    ),
  );
}
