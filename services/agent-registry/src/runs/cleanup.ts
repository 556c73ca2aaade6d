import { NotFoundError, present, RefusedError } from '@steward/api';
import { field, requestKey, type Caller } from '@steward/service';
import type { z } from 'zod';
import { inProject } from '../calls';
import type { Context } from '../context';
import type { Scope } from '../scope';
import { whyNoRuns } from '../triggers/stewards';
import { queueRun, requireRunnable } from './queue';
import { hasEnded, summaryProjection, type RunRecord } from './run';

const MOST_PENDING = 200;

export const cleanupDecision = inProject
  .extend({
    ids: field
      .list(field.reference.regex(/^\S+$/, 'must be one id'), 100)
      .min(1, 'must name a row')
      .transform((ids) => [...new Set(ids)]),
    decision: field.oneOf(['remove', 'keep', 'later']),
    reason: field.text(1000).trim().optional(),
    requestId: field.requestId,
  })
  .refine(({ decision, reason }) => decision !== 'keep' || reason, {
    path: ['reason'],
    error: 'must say why the code stays',
  })
  .refine(({ decision, reason }) => decision !== 'remove' || !reason, {
    path: ['reason'],
    error: 'is only for keep and later',
  });

/** The decisions that have not reached the target, oldest first. */
export async function pendingDecisions({ store, runtime }: Context, scope: Scope): Promise<RunRecord[]> {
  const runs = await store.runs
    .find(
      { ...scope, lane: 'cleanup', 'trigger.type': 'manual', 'trigger.data.decision': { $exists: true } },
      { projection: summaryProjection, sort: { rank: 1 }, limit: MOST_PENDING },
    )
    .toArray();
  const unlanded = new Set<string | undefined>();
  for (const assignee of new Set(runs.flatMap(({ taskId, agent }) => (taskId ? present(agent) : [])))) {
    const { tasks } = await runtime.peers(scope.cluster).tasks.listTasks({
      project: scope.projectId,
      statuses: ['open', 'in_progress', 'review', 'deferred'],
      assignee,
      brief: true,
    });
    for (const { id } of tasks) unlanded.add(id);
  }
  return runs.filter((run) => !hasEnded(run) || unlanded.has(run.taskId)).reverse();
}

async function statesOf({ runtime }: Context, { cluster, projectId: project }: Scope) {
  const states = new Map<string, string>();
  let pageToken = '';
  do {
    const page = await runtime.peers(cluster).projects.listCleanupRows({ project, pageToken });
    for (const { id, state } of page.rows) states.set(id, state);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return states;
}

export async function decideCleanup(
  context: Context,
  scope: Scope,
  { ids, decision, reason, requestId }: z.output<typeof cleanupDecision>,
  caller: Caller,
): Promise<RunRecord> {
  const { store } = context;
  const key = requestKey(caller, `decide/${scope.projectId}`, requestId);
  const earlier = key && (await store.runs.findOne({ key }));
  if (earlier) return earlier;

  const stewards = await store.agents.find({ ...scope, stewardFocus: 'cleanup' }).toArray();
  const steward = stewards.find((it) => !whyNoRuns(it)) ?? stewards[0];
  if (!steward) {
    throw new RefusedError(
      'this project has no cleanup steward to carry it out. Run "steward agent register c-steward-1 --role steward --focus cleanup".',
      { reason: 'cannot_run' },
    );
  }
  requireRunnable(steward);

  // In this order, so that a decision which lands meanwhile is seen in one of the two.
  const pending = await pendingDecisions(context, scope);
  const states = await statesOf(context, scope);
  for (const id of ids) {
    const state = states.get(id);
    if (!state) throw new NotFoundError(`the target's ledger has no row ${id}`, { field: 'ids' });
    if (state === 'done' || (state === 'wont-fix' && decision === 'remove')) {
      const more = state === 'done' ? 'its code has been removed' : 'deciding "later" opens it again';
      throw new RefusedError(`${id} is ${state}: ${more}`, { reason: 'row_closed' });
    }
    const other = pending.find(({ trigger }) => trigger.data.ids?.split(' ').includes(id));
    if (other) {
      const { by = '', data } = other.trigger;
      throw new RefusedError(
        `${by} has decided "${data.decision ?? ''}" for ${id}. Wait for ${other.taskId ?? other._id}, or cancel it.`,
        { reason: 'already_decided' },
      );
    }
  }
  const data = { decision, ids: ids.join(' '), ...(reason && { reason }) };
  return present(await queueRun(store, steward, { key, trigger: { type: 'manual', by: caller.name, data } }));
}
