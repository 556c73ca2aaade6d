import { InvalidInputError, present, RefusedError } from '@steward/api';
import type { AnswerRunRequest } from '@steward/api/agent_registry/v1/run';
import { currentTraceparent, isDuplicate, newId } from '@steward/service';
import type { AgentRecord } from '../agents/agent';
import type { Store } from '../store';
import { laneOf, whyNoRuns } from '../triggers/stewards';
import { getRun, hasEnded, runEvent, type RunRecord } from './run';

export type RunRequest = Pick<RunRecord, 'trigger'> & Partial<RunRecord>;

/** Stores a run, once for each key. Undefined for a scheduled run whose predecessor has not ended. */
export async function queueRun(
  store: Store,
  agent: AgentRecord,
  request: RunRequest,
): Promise<RunRecord | undefined> {
  const { cluster, projectId, playbookId } = agent;
  const playbook = playbookId
    ? await store.playbooks.findOne({ playbookId }, { sort: { version: -1 } })
    : undefined;
  const steps = playbook?.steps ?? [];
  const isOwn = playbookId !== undefined || request.trigger.type === 'manual';
  for (;;) {
    const [_id, createdAt] = [newId('run'), new Date()];
    const run: RunRecord = {
      _id,
      cluster,
      projectId,
      lane: laneOf(agent),
      focus: present(agent.stewardFocus),
      ...(isOwn && { agentId: agent._id, agent: agent.name }),
      status: 'queued',
      dryRun: false,
      needsAgent: steps.some(({ kind }) => kind === 'instruction'),
      turn: 1,
      playbookId,
      playbookVersion: playbook?.version,
      steps: steps.map(({ title, kind }) => ({
        title,
        kind,
        status: 'pending',
        tries: 0,
        output: '',
        waitUntil: undefined,
      })),
      findings: [],
      traceparent: currentTraceparent(),
      rank: `${Number.MAX_SAFE_INTEGER - createdAt.getTime()}/${_id}`,
      createdAt,
      outbox: [],
      ...request,
    };
    run.outbox = [runEvent(hasEnded(run) ? 'run_ended' : 'run_queued', run)];
    try {
      await store.runs.insertOne(run);
      store.relay.wake();
      return run;
    } catch (error) {
      if (!isDuplicate(error)) throw error;
      if (isDuplicate(error, 'key')) return present(await store.runs.findOne({ key: run.key }));
      if (isDuplicate(error, 'openSchedule')) return undefined;
    }
  }
}

export function requireRunnable(agent: AgentRecord): void {
  const why = whyNoRuns(agent);
  if (why) throw new RefusedError(`${agent.name} cannot run: ${why}`, { reason: 'cannot_run' });
}

export async function requestRun(
  store: Store,
  agent: AgentRecord,
  { by, dryRun, key }: { by: string; dryRun: boolean; key?: string },
): Promise<RunRecord> {
  requireRunnable(agent);
  if (dryRun && agent.stewardFocus !== 'recovery') {
    throw new InvalidInputError(
      'dryRun is only for a recovery steward. "steward playbook show" says what a playbook would do.',
      {
        field: 'dryRun',
      },
    );
  }
  return present(await queueRun(store, agent, { key, dryRun, trigger: { type: 'manual', by, data: {} } }));
}

export async function resumeRun(store: Store, cluster: string, id: string, request = ''): Promise<RunRecord> {
  for (;;) {
    const run = await getRun(store, cluster, id);
    if (request && run.requests?.includes(request)) return run;
    const { status, turn, agentId, projectId } = run;
    if (status !== 'failed' && status !== 'cancelled') {
      throw new RefusedError(`${id} is ${status}; only a failed or cancelled run can be resumed`, {
        reason: 'not_resumable',
      });
    }
    if (run.expired && run.steps.some((step) => step.status === 'completed' && step.output)) {
      const why =
        'later steps may read the output of earlier ones, which is older than STEWARD_KEEP_LOGS allows';
      throw new RefusedError(`${id} cannot be resumed: ${why}. Start a new run.`, { reason: 'expired' });
    }
    const stewards = await store.agents.find({ cluster, projectId, role: 'steward', _id: agentId }).toArray();
    const own = stewards.filter((agent) => laneOf(agent) === run.lane);
    const steward = own.find((agent) => !whyNoRuns(agent)) ?? own[0];
    if (!steward) throw new RefusedError(`the steward of ${id} has been removed`, { reason: 'cannot_run' });
    requireRunnable(steward);
    const resumed = await store.runs.findOneAndUpdate(
      { _id: id, status, turn, expired: run.expired ?? { $exists: false } },
      {
        $set: { status: 'queued', turn: turn + 1 },
        $unset: { summary: '', endedAt: '', expiresAt: '', expired: '' },
        $push: { outbox: runEvent('run_queued', run), requests: request },
      },
      { returnDocument: 'after', projection: { files: 0 } },
    );
    store.relay.wake();
    if (resumed) return resumed;
  }
}

/** Stores the answer in the step that asks. The run's workflow decides what follows from it. */
export async function answerRun(
  store: Store,
  cluster: string,
  id: string,
  {
    answer,
    note = '',
    step,
    by,
    request = '',
  }: Omit<AnswerRunRequest, 'id' | 'requestId'> & { by: string; request?: string },
): Promise<RunRecord> {
  const asking = { kind: 'ask', status: 'waiting', answeredBy: { $exists: false } };
  const answered = await store.runs.findOneAndUpdate(
    // A repeated request must not answer the next question.
    {
      cluster,
      _id: id,
      steps: { $elemMatch: asking },
      ...(step && { [`steps.${step - 1}.status`]: 'waiting' }),
      ...(request && { requests: { $ne: request } }),
    },
    {
      $set: {
        'steps.$[asking].exitCode': answer === 'yes' ? 0 : 1,
        'steps.$[asking].output': note,
        'steps.$[asking].answeredBy': by,
      },
      $push: { outbox: runEvent('run_changed', await getRun(store, cluster, id)), requests: request },
    },
    { arrayFilters: [{ 'asking.status': 'waiting' }], returnDocument: 'after', projection: { files: 0 } },
  );
  store.relay.wake();
  const run = answered ?? (await getRun(store, cluster, id));
  if (answered ?? (request && run.requests?.includes(request))) return run;
  const last = run.steps.findLast(({ answeredBy }) => answeredBy);
  const earlier = last ? `. ${last.answeredBy ?? ''} has answered ${last.exitCode ? 'no' : 'yes'}` : '';
  throw new RefusedError(
    `${id} is ${run.status}, and has no open question${step ? ` at step ${step}` : ''}${earlier}`,
    {
      reason: 'no_question',
    },
  );
}
