import { RefusedError } from '@steward/api';
import { allOf, newEvent } from '@steward/service';
import type { Filter } from 'mongodb';
import type { AgentRecord } from '../agents/agent';
import type { Scope } from '../scope';
import { endSession } from '../sessions/lifecycle';
import type { Store } from '../store';
import { laneOf, whyNoRuns } from '../triggers/stewards';
import { getRun, hasEnded, runEvent, unfinished, type RunRecord } from './run';

type RunResult = Pick<RunRecord, 'summary' | 'taskId' | 'checkedCommit'> & {
  status: keyof typeof sessionOutcomes;
};

/** Longer than an event can be delivered again, since the record is what refuses it. */
const EMPTY_KEPT_MS = 14 * 24 * 3600_000;
const sessionOutcomes = {
  completed: 'completed',
  failed: 'failed',
  cancelled: 'interrupted',
  waiting: 'postponed',
} as const;

/** Ends each run that matches, or has it wait. Either frees its slot and ends its session. */
export async function endRuns(store: Store, filter: Filter<RunRecord>, result: RunResult): Promise<void> {
  const { status, summary } = result;
  const isOver = hasEnded(result);
  const cutShort = isOver
    ? { 'steps.$[open].status': 'failed', 'steps.$[open].failure': summary }
    : { 'steps.$[open].status': 'pending' };
  for await (const run of store.runs.find(filter, { projection: { files: 0 } })) {
    const { _id, cluster, turn, focus, findings } = run;
    const isReport = status === 'completed' && focus === 'recovery';
    const isEmpty = isReport && findings.every(({ kind }) => kind === 'low_resources');
    const events = [runEvent(isOver ? 'run_ended' : 'run_queued', { ...run, status })];
    if (status === 'cancelled' && run.sessionId) events.push(newEvent('stop_requested', run));
    const before = await store.runs.findOneAndUpdate(
      allOf(filter, { _id, turn }),
      {
        $set: {
          ...result,
          ...cutShort,
          summary: [isReport && summarize(run), summary].filter(Boolean).join(' '),
          ...(isOver && { endedAt: new Date() }),
          ...(isEmpty && { expiresAt: new Date(Date.now() + EMPTY_KEPT_MS) }),
        },
        $unset: {
          slot: '',
          outcome: '',
          ...(isOver && { openSchedule: '' }),
          ...(status === 'completed' && { files: '' }),
        },
        $push: { outbox: { $each: events } },
      },
      {
        arrayFilters: [{ 'open.status': { $in: isOver ? ['running', 'waiting'] : ['running'] } }],
        projection: { sessionId: 1 },
      },
    );
    if (before?.sessionId)
      await endSession(store, cluster, before.sessionId, { outcome: sessionOutcomes[status], note: summary });
    store.activity.emit('write');
    store.relay.wake();
  }
}

function summarize({ findings: { length }, dryRun }: RunRecord): string {
  if (length === 0) return 'Found nothing to recover.';
  return `Found ${length} thing${length === 1 ? '' : 's'} to recover${dryRun ? ', and changed nothing' : ''}.`;
}

export async function cancelRun(store: Store, cluster: string, id: string, by: string): Promise<RunRecord> {
  for (;;) {
    const run = await getRun(store, cluster, id);
    if (run.status === 'cancelled') return run;
    if (hasEnded(run)) throw new RefusedError(`${id} has ${run.status} already`, { reason: 'ended' });
    await endRuns(store, { _id: id, ...unfinished }, { status: 'cancelled', summary: `Cancelled by ${by}.` });
  }
}

export function cancelRunsOf(store: Store, { cluster, projectId, name }: AgentRecord, summary: string) {
  return endRuns(
    store,
    { cluster, projectId, agent: name, status: { $in: ['running', 'waiting'] } },
    { status: 'cancelled', summary },
  );
}

/** Cancels the runs of stopped stewards, and the queued runs that no enabled steward would take. */
export async function cancelUnwanted(store: Store, scope: Scope): Promise<void> {
  // A run is stored after its steward, so one that was there before this read has not been overlooked.
  const readAt = new Date();
  const stewards = await store.agents.find({ ...scope, role: 'steward' }).toArray();
  for (const agent of stewards)
    if (agent.stopped) await cancelRunsOf(store, agent, `${agent.name} was stopped.`);
  const enabled = stewards.filter((agent) => !whyNoRuns(agent));
  await endRuns(
    store,
    allOf(scope, {
      status: 'queued',
      createdAt: { $lt: readAt },
      $or: [
        { lane: { $nin: enabled.map(laneOf) } },
        { agentId: { $exists: true, $nin: enabled.map(({ _id }) => _id) } },
      ],
    }),
    { status: 'cancelled', summary: 'Its steward was disabled, stopped or removed while it was queued.' },
  );
}

/** A crash between a run's end and its session's would leave a token in force. */
export async function endStraySessions(store: Store, cluster: string): Promise<void> {
  for (const { _id, runId } of await store.sessions.find({ cluster, running: true, kind: 'run' }).toArray()) {
    if (
      await store.runs.findOne({ _id: runId, sessionId: _id, status: 'running' }, { projection: { _id: 1 } })
    )
      continue;
    await endSession(store, cluster, _id, { outcome: 'interrupted' });
  }
}
