import { InvalidInputError, NotFoundError, present } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import type { Event } from '@steward/service';
import type { AgentRecord } from '../agents/agent';
import type { Context } from '../context';
import { queueRun } from '../runs/queue';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { whyUnmet } from './condition';
import { causeOf, descentFrom, isLooping, stopLoop } from './loops';
import { laneOf, schedulesOf, triggersOf, whyNoRuns } from './stewards';

export async function enabledStewards(store: Store, scope: Partial<Scope>): Promise<AgentRecord[]> {
  const stewards = await store.agents
    .find({ ...scope, role: 'steward' })
    .sort({ name: 1 })
    .toArray();
  return stewards.filter((agent) => !whyNoRuns(agent));
}

export async function fireEvent(context: Context, cluster: string, event: Event): Promise<void> {
  const { store } = context;
  const { id: eventId, type, projectId, data } = event;
  let task: Promise<Task | undefined> | undefined;
  const readTask = () => (task ??= taskOf(context, cluster, event));

  async function wants(agent: AgentRecord): Promise<boolean> {
    // An event can be delivered long after it happened.
    if (present(event.time) < agent.createdAt) return false;
    let miss: string | undefined;
    for (const trigger of triggersOf(agent)) {
      if (trigger.type !== 'event' || trigger.event !== type) continue;
      const { condition } = trigger;
      miss =
        condition && whyUnmet(condition, event, condition.includes('task') ? await readTask() : undefined);
      if (!miss) return true;
    }
    if (miss) {
      const lastMiss = { at: new Date(), event: type, reason: miss };
      await store.agents.updateOne({ _id: agent._id }, { $set: { lastMiss } }, { writeConcern: { w: 1 } });
    }
    return false;
  }

  const lanes = new Map<string, AgentRecord>();
  for (const agent of await enabledStewards(store, { cluster, projectId }))
    if (!lanes.has(laneOf(agent)) && (await wants(agent))) lanes.set(laneOf(agent), agent);
  if (lanes.size === 0) return;

  const cause = await causeOf(context, cluster, event, readTask);
  for (const [lane, agent] of lanes) {
    const request = {
      key: `${lane}/${eventId}`,
      trigger: { type: 'event', event: type, eventId, data },
      traceparent: event.traceparent,
      ...descentFrom(cause, lane),
    };
    await ((await isLooping(store, lane, request))
      ? stopLoop(context, agent, request)
      : queueRun(store, agent, request));
  }
}

async function taskOf({ runtime }: Context, cluster: string, { projectId, data }: Event) {
  try {
    const task = data.taskId
      ? (await runtime.peers(cluster).tasks.getTask({ id: data.taskId })).task
      : undefined;
    return task?.projectId === projectId ? task : undefined;
  } catch (error) {
    if (error instanceof NotFoundError || error instanceof InvalidInputError) return undefined;
    throw error;
  }
}

/** Returns whether any steward still has the schedule. */
export async function fireSchedule(store: Store, scope: Scope, name: string, tick: string): Promise<boolean> {
  for (const agent of await enabledStewards(store, scope)) {
    const { schedule } = schedulesOf(agent).find((it) => it.name === name) ?? {};
    if (!schedule) continue;
    await queueRun(store, agent, {
      key: `${name}/${tick}`,
      openSchedule: `${scope.projectId}/${laneOf(agent)}`,
      trigger: { type: 'cron', schedule, data: {} },
    });
    return true;
  }
  return false;
}
