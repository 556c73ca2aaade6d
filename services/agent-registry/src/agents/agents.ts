import { isDeepStrictEqual } from 'node:util';
import { InvalidInputError, NotFoundError } from '@steward/api';
import { newId } from '@steward/service';
import { withId } from '../calls';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { requirePool } from '../limits/pools';
import { misfit } from '../playbooks/fit';
import { findPlaybook } from '../playbooks/playbooks';
import { getByIdOrName, insertOnce, searchIn, type Search } from '../queries';
import { findRoleDefinition } from '../roles/definitions';
import { scopeIn, type Scope } from '../scope';
import { stopSessions } from '../sessions/lifecycle';
import { runningFor } from '../sessions/session';
import type { Store } from '../store';
import { agentChanged, type AgentRecord } from './agent';
import { applySettings, settingNames, type AgentSettings, type Role, type SettingsChange } from './settings';

type Identity = Pick<AgentRecord, 'name' | 'role' | 'createdBy' | 'requestId'>;

export function newAgent(
  scope: Scope,
  identity: Identity,
  settings: ReturnType<typeof applySettings>,
): AgentRecord {
  const _id = newId('a');
  return { _id, ...scope, ...identity, ...settings, outside: false, createdAt: new Date(), outbox: [] };
}

/** The settings after a change, checked against what they refer to, and with that named by id. */
async function settingsAfter(
  store: Store,
  scope: Scope,
  role: Role,
  given: SettingsChange,
  current?: AgentSettings,
) {
  const change = { ...given };
  change.playbookId &&= (await playbookOf(store, scope, change.playbookId)).playbookId;
  if (change.pool) await requirePool(store, scope.cluster, change.pool);
  if (change.roleDefinitionRef) {
    const definition = await findRoleDefinition(store, change.roleDefinitionRef, searchIn(scope));
    if (definition.role !== role) {
      const message = `the role definition "${definition.name}" is for a ${definition.role}, and this agent is a ${role}`;
      throw new InvalidInputError(message, { field: 'roleDefinitionRef' });
    }
    change.roleDefinitionRef = definition._id;
    if (!current) change.workerMode ??= definition.workerMode;
  }
  const settings = applySettings(role, current ?? {}, change);
  if (!settings.playbookId) return settings;
  const playbook = await playbookOf(store, scope, settings.playbookId);
  const problem = misfit(playbook, settings, change.options ?? {});
  if (!problem) return settings;
  throw new InvalidInputError(`"${playbook.title}" cannot be run: ${problem}`, { field: 'playbookId' });
}

async function playbookOf(store: Store, { cluster, projectId }: Scope, reference: string) {
  const field = 'playbookId';
  const playbook = await findPlaybook(
    store,
    reference,
    { among: { cluster }, scope: () => ({ cluster, projectId }) },
    field,
  );
  if (playbook.projectId === projectId) return playbook;
  throw new InvalidInputError('playbookId names a playbook of another project', { field });
}

export async function registerAgent(store: Store, scope: Scope, identity: Identity, given: SettingsChange) {
  const agent = newAgent(scope, identity, await settingsAfter(store, scope, identity.role, given));
  const { name, requestId } = agent;
  const stored = await insertOnce(
    store.agents,
    { ...agent, outbox: [agentChanged(agent)] },
    requestId && { ...scope, name, requestId },
    `this project has an agent called "${name}" already. Change it with "steward agent set ${name}".`,
  );
  await store.relay.flush();
  return stored;
}

export function ensureAgent(store: Store, scope: Scope, name: string): Promise<AgentRecord | null> {
  const settings = applySettings('worker', {}, { workerMode: 'persistent' });
  const agent = newAgent(scope, { name, role: 'worker', createdBy: name }, settings);
  return store.agents.findOneAndUpdate(
    { projectId: scope.projectId, name },
    { $setOnInsert: { ...agent, outside: true } },
    { upsert: true, returnDocument: 'after' },
  );
}

export function findAgent(store: Store, reference: string, search: Search): Promise<AgentRecord> {
  return getByIdOrName(store.agents, { noun: 'agent', field: 'agent' }, reference, search);
}

export async function updateAgent(
  { store, cancelRuns }: Context,
  agent: AgentRecord,
  change: SettingsChange,
) {
  const settings = await settingsAfter(store, scopeIn(agent), agent.role, change, agent);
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
      $push: { outbox: agentChanged(agent) },
    },
    { returnDocument: 'after' },
  );
  if (!updated) throw new NotFoundError(`the agent "${agent.name}" has been removed`, { field: 'agent' });
  if (agent.role === 'steward') {
    if (change.stopped) await stopSessions(store, updated);
    await cancelRuns(agent, 'change');
  }
  await store.relay.flush();
  return updated;
}

/** For an agent that is removed. Such a session never ends by itself, and nobody could name it any more. */
export async function stopInteractive(store: Store, agent: AgentRecord): Promise<void> {
  await store.sessions.updateMany(
    { ...runningFor(agent), kind: 'interactive' },
    { $set: { stopRequested: true } },
  );
}

export async function removeAgent({ store, runtime, cancelRuns }: Context, agent: AgentRecord) {
  await stopInteractive(store, agent);
  await store.agents.deleteOne({ _id: agent._id });
  if (agent.role !== 'steward') return;
  await cancelRuns(agent, 'removal');
  // It has no outbox any more. If this is lost, the runners' sweep removes its schedules.
  void runtime.bus.publish(agentChanged(agent)).catch(() => undefined);
}

export async function describeAgents(store: Store, agents: AgentRecord[]) {
  if (!agents[0]) return [];
  const scope = scopeIn(agents[0]);
  const [sessions, admit] = await Promise.all([
    store.sessions.find({ ...scope, running: true }).toArray(),
    readLimits(store, scope),
  ]);
  return agents.map((agent) => ({
    ...withId(agent),
    taskIds: sessions.flatMap(({ agent: name, taskId }) => (name === agent.name && taskId ? [taskId] : [])),
    hold: admit(agent).hold,
  }));
}
