import { allOf, isDuplicate } from '@steward/service';
import type { Filter } from 'mongodb';
import type { AgentRecord } from '../agents/agent';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { commonShortage } from '../runners/runners';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { enabledStewards } from '../triggers/fire';
import { laneOf, makesWork } from '../triggers/stewards';
import { cancelUnwanted, endStraySessions } from './end';
import { runEvent, summaryProjection, type RunRecord } from './run';

/** Without a project it is a sweep, which also repairs what a crash has left. */
export async function admitRuns(context: Context, cluster: string, projectId?: string): Promise<void> {
  const { store } = context;
  const projects = await store.runs.distinct('projectId', { cluster, status: 'queued', projectId });
  if (!projectId) {
    await endStraySessions(store, cluster);
    for (const id of projects) await cancelUnwanted(store, { cluster, projectId: id });
  }
  await Promise.all(projects.map((id) => admitIn(context, { cluster, projectId: id })));
}

async function admitIn({ store, findProject }: Context, scope: Scope): Promise<void> {
  const [stewards, running, admit, { paused }, shortage] = await Promise.all([
    enabledStewards(store, scope),
    store.runs.find({ ...scope, status: 'running' }, { projection: { agent: 1, slot: 1 } }).toArray(),
    readLimits(store, scope),
    findProject(scope.cluster, scope.projectId),
    commonShortage(store, scope.cluster),
  ]);
  let admitted = 0;
  for (const agent of stewards) {
    if (makesWork(agent) && shortage) continue;
    const allowed: Filter<RunRecord> = {
      ...(admit(agent).hold && { needsAgent: false }),
      ...(makesWork(agent) && paused && { 'trigger.type': 'manual' }),
    };
    const taken = running.filter((run) => run.agent === agent.name).map(({ slot }) => slot);
    for (let slot = 0, busy = taken.length; busy < agent.maxConcurrentTasks; slot++) {
      if (taken.includes(slot)) continue;
      if (!(await takeNext(store, agent, slot, allowed))) break;
      admitted++;
      busy++;
    }
  }
  if (admitted === 0) return;
  // A steward may have been stopped since it was read.
  await cancelUnwanted(store, scope);
  store.activity.emit('write');
  store.relay.wake();
}

/** False if none is queued, or if another caller has just filled the slot, or begun a run that must be alone. */
async function takeNext(store: Store, agent: AgentRecord, slot: number, allowed: Filter<RunRecord>) {
  const { cluster, projectId, _id, name } = agent;
  const filter = allOf<RunRecord>(
    { cluster, projectId, lane: laneOf(agent), status: 'queued' },
    { $or: [{ agentId: _id }, { agentId: { $exists: false } }] },
    allowed,
  );
  for (;;) {
    const run = await store.runs.findOne(filter, { sort: { rank: -1 }, projection: summaryProjection });
    if (!run) return false;
    try {
      const { matchedCount } = await store.runs.updateOne(
        { _id: run._id, status: 'queued' },
        {
          $set: { status: 'running', agent: name, slot },
          $min: { startedAt: new Date() },
          $unset: { summary: '' },
          $push: { outbox: runEvent('run_changed', run) },
        },
      );
      if (matchedCount > 0) return true;
    } catch (error) {
      if (!isDuplicate(error)) throw error;
      return false;
    }
  }
}
