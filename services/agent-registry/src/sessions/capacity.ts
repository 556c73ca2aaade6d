import type { FreeWorker, GetCapacityResponse } from '@steward/api/internal/agent_registry/v1/session';
import { isDispatched, isReviewer, whyOffQueue, type AgentRecord } from '../agents/agent';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { listPools } from '../limits/pools';
import { commonShortage, slotsOnRunners } from '../runners/runners';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { hindranceOf } from './hindrance';

function gateSlotsOf(stewards: AgentRecord[]): Pick<GetCapacityResponse, 'gateSlots' | 'gateHold'> {
  const serving = stewards.filter((agent) => !whyOffQueue(agent));
  if (serving.length > 0)
    return { gateSlots: serving.reduce((sum, agent) => sum + agent.maxConcurrentTasks, 0) };
  const reasons = stewards.map((agent) => `${agent.name} cannot, as ${whyOffQueue(agent)}`).join(' ');
  const register = 'Run "steward agent register m-steward-1 --role steward --focus merge".';
  return { gateSlots: 0, gateHold: `no merge steward serves the queue. ${reasons || register}` };
}

export function readAgents(store: Store, scope: Scope): Promise<AgentRecord[]> {
  return store.agents
    .find({ ...scope, outside: false })
    .sort({ name: 1 })
    .toArray();
}

/** What decides whether these agents can start a session. */
export async function readStaff(store: Store, scope: Scope, agents: AgentRecord[]) {
  const [admit, shortage, onRunners, sessions, pools] = await Promise.all([
    readLimits(store, scope),
    commonShortage(store, scope.cluster),
    slotsOnRunners(store, scope.cluster),
    store.sessions
      .find({ ...scope, running: true, slot: { $gte: 0 } }, { projection: { agent: 1 } })
      .toArray(),
    agents.some(({ pool }) => pool) ? listPools(store, scope.cluster) : [],
  ]);
  const busy = new Map<string, number>();
  for (const { agent } of sessions) busy.set(agent, (busy.get(agent) ?? 0) + 1);
  const load = ({ name }: AgentRecord) => busy.get(name) ?? 0;
  const poolOf = (agent: AgentRecord) => pools.find(({ name }) => name === agent.pool);
  const hindrance = (agent: AgentRecord) => hindranceOf(agent, admit(agent), load(agent), poolOf(agent));
  return { admit, shortage, room: onRunners?.room, pools, load, hindrance };
}

export async function capacityOf({ store }: Context, scope: Scope): Promise<GetCapacityResponse> {
  const agents = await readAgents(store, scope);
  const gates = gateSlotsOf(agents.filter(({ stewardFocus }) => stewardFocus === 'merge'));
  const [workers, reviewers] = [agents.filter(isDispatched), agents.filter(isReviewer)];
  if (workers.length + reviewers.length === 0)
    return { ...gates, workers: [], reviewers: [], reviewerNames: [], pools: {}, hasNoWorkers: true };

  const definitionIds = workers.flatMap(({ roleDefinitionRef }) => roleDefinitionRef ?? []);
  const [{ admit, shortage, room, pools, load, hindrance }, definitions] = await Promise.all([
    readStaff(store, scope, agents),
    definitionIds.length > 0
      ? store.roleDefinitions.find({ _id: { $in: definitionIds } }, { projection: { tags: 1 } }).toArray()
      : [],
  ]);

  const withFreeSlots = (some: AgentRecord[]): FreeWorker[] =>
    some
      .filter((agent) => !shortage && !hindrance(agent))
      .sort((a, b) => load(a) - load(b))
      .map((agent) => ({
        name: agent.name,
        free: agent.maxConcurrentTasks - load(agent),
        tags: definitions.find(({ _id }) => _id === agent.roleDefinitionRef)?.tags ?? [],
        pool: pools.find(({ name }) => name === agent.pool)?.name,
      }));

  const holds = reviewers.map((agent) => {
    const isShut = pools.some(({ name, maxSessions }) => name === agent.pool && maxSessions === 0);
    const hold =
      whyOffQueue(agent) ?? admit(agent).hold ?? (isShut ? 'its pool allows no session.' : undefined);
    return hold && `${agent.name} cannot review, as ${hold}`;
  });
  return {
    ...gates,
    room,
    hasNoWorkers: workers.length === 0,
    workers: withFreeSlots(workers),
    reviewers: withFreeSlots(reviewers),
    reviewerNames: reviewers.map(({ name }) => name),
    reviewHold: holds.length > 0 && holds.every(Boolean) ? holds.join(' ') : undefined,
    pools: Object.fromEntries(
      pools.map((pool) => [pool.name, Math.max(0, pool.maxSessions - pool.runningSessions)]),
    ),
  };
}
