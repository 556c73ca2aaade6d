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
import { cancelUnwanted, endStraySessions } from './ending';
import { summaryProjection, type RunRecord } from './run';

/** Without a project it is a sweep, which also repairs what a crash has left. */
export async function startRuns(context: Context, cluster: string, projectId?: string): Promise<RunRecord[]> {
  const { store } = context;
  const projects = await store.runs.distinct('projectId', { cluster, status: 'queued', projectId });
  if (!projectId) {
    await endStraySessions(store, cluster);
    for (const id of projects) await cancelUnwanted(store, { cluster, projectId: id });
  }
  return (await Promise.all(projects.map((id) => startIn(context, { cluster, projectId: id })))).flat();
}

async function startIn({ store, findProject }: Context, scope: Scope): Promise<RunRecord[]> {
  const [stewards, running, admit, { paused }, shortage] = await Promise.all([
    enabledStewards(store, scope),
    store.runs.find({ ...scope, status: 'running' }, { projection: { agent: 1, slot: 1 } }).toArray(),
    readLimits(store, scope),
    findProject(scope.cluster, scope.projectId),
    commonShortage(store, scope.cluster),
  ]);
  const started: RunRecord[] = [];
  for (const agent of stewards) {
    if (makesWork(agent) && shortage) continue;
    const allowed: Filter<RunRecord> = {
      ...(admit(agent).hold && { needsAgent: false }),
      ...(makesWork(agent) && paused && { 'trigger.type': 'manual' }),
    };
    const taken = running.filter((run) => run.agent === agent.name).map(({ slot }) => slot);
    for (let slot = 0, busy = taken.length; busy < agent.maxConcurrentTasks; slot++) {
      if (taken.includes(slot)) continue;
      const run = await takeNext(store, agent, slot, allowed);
      if (!run) break;
      started.push(run);
      busy++;
    }
  }
  if (started.length === 0) return started;
  // A steward may have been stopped since it was read.
  await cancelUnwanted(store, scope);
  store.activity.emit('write');
  return started;
}

/** Null if none waits, or if another runner has just filled the place, or begun a run that must be alone. */
function takeNext(store: Store, agent: AgentRecord, slot: number, allowed: Filter<RunRecord>) {
  const { cluster, projectId, _id, name } = agent;
  return store.runs
    .findOneAndUpdate(
      allOf<RunRecord>(
        { cluster, projectId, lane: laneOf(agent), status: 'queued' },
        { $or: [{ agentId: _id }, { agentId: { $exists: false } }] },
        allowed,
      ),
      {
        $set: { status: 'running', agent: name, slot },
        $min: { startedAt: new Date() },
        $inc: { turn: 1 },
        $unset: { summary: '', generation: '' },
      },
      { sort: { rank: -1 }, returnDocument: 'after', projection: summaryProjection },
    )
    .catch((error: unknown) => {
      if (!isDuplicate(error)) throw error;
      return null;
    });
}
