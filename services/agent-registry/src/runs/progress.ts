import { present, RefusedError, UnavailableError } from '@steward/api';
import type { Finding } from '@steward/api/agent_registry/v1/run';
import type { RecordStepRequest, RunAttempt } from '@steward/api/internal/agent_registry/v1/run';
import { newEvent, newId } from '@steward/service';
import type { UpdateFilter } from 'mongodb';
import { docsOptions } from '../agents/docs-options';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { valuesFor } from '../playbooks/fit';
import { getVersion, toPlaybook } from '../playbooks/playbooks';
import { takeOverSession } from '../sessions/lifecycle';
import { firstFree, insertSession } from '../sessions/reserve';
import type { SessionRecord } from '../sessions/session';
import type { Store } from '../store';
import { attemptEnded, inAttempt, runEvent, toRun, type RunRecord } from './run';

const MOST_FINDINGS = 1000;

export async function readAttempt(store: Store, cluster: string, attempt: RunAttempt) {
  const [run, agent] = await Promise.all([
    store.runs.findOne(inAttempt(cluster, attempt)),
    store.agents.findOne({ cluster, projectId: attempt.projectId, name: attempt.agent }),
  ]);
  if (!run || !agent) throw attemptEnded(attempt);
  return { run, agent };
}

export async function loadRun({ store, runtime }: Context, cluster: string, attempt: RunAttempt) {
  const { run, agent } = await readAttempt(store, cluster, attempt);
  const { playbookId, playbookVersion = 0, commit, files = [] } = run;
  const playbook = playbookId ? await getVersion(store, cluster, playbookId, playbookVersion) : undefined;
  const isDocs = run.focus === 'docs';
  const checked = { projectId: run.projectId, lane: run.lane, checkedCommit: { $exists: true } };
  const last =
    isDocs || run.focus === 'cleanup'
      ? await store.runs.findOne(checked, { sort: { rank: 1 }, projection: { checkedCommit: 1 } })
      : null;
  return {
    docs: isDocs ? docsOptions(agent.options) : undefined,
    checkedCommit: last?.checkedCommit,
    run: toRun(runtime.config, run),
    playbook: playbook && toPlaybook(playbook),
    introduction: playbook?.introduction,
    variables: playbook && valuesFor(playbook, agent.options),
    commit,
    unsaved: run.unsaved,
    files: files.map((file) => ({ ...file, content: Buffer.from(file.content, 'base64') })),
  };
}

/** Undefined while the run has no slot. One that has waited joins the queue for one. */
export async function openRunSession(
  { store, mint }: Context,
  cluster: string,
  attempt: RunAttempt,
): Promise<SessionRecord | undefined> {
  const { run, agent } = await readAttempt(store, cluster, attempt);
  const { _id: runId, projectId, status, sessionId: last } = run;
  const update = async (sessionId: string | undefined, change: UpdateFilter<RunRecord>) => {
    const filter = { ...inAttempt(cluster, attempt), status, sessionId: sessionId ?? { $exists: false } };
    if ((await store.runs.updateOne(filter, change)).matchedCount === 0)
      throw new UnavailableError(`${runId} has just changed`);
  };
  if (status === 'waiting') {
    const needsAgent = run.steps.some(
      (it) => it.kind === 'instruction' && it.status !== 'completed' && it.status !== 'skipped',
    );
    await update(last, {
      $set: { status: 'queued', needsAgent },
      $push: { outbox: runEvent('run_queued', run) },
    });
    store.relay.wake();
  }
  if (status !== 'running') return undefined;

  const _id = !last || (await store.sessions.findOne({ _id: last, running: false })) ? newId('s', 16) : last;
  // Noted first, so that whoever ends the run from now on ends the session too.
  if (_id !== last) await update(last, { $set: { sessionId: _id, generation: 0 } });
  const usesAgent = run.needsAgent || !['custom', 'cleanup'].includes(run.focus);
  const { program } = (await readLimits(store, { cluster, projectId }))(agent);
  while (!(await store.sessions.findOne({ _id }, { projection: { _id: 1 } }))) {
    const taken = await store.sessions.distinct('slot', { projectId, agent: agent.name, running: true });
    await insertSession(
      store,
      mint,
      usesAgent ? agent : { ...agent, pool: undefined },
      (usesAgent && program) || { provider: 'none' },
      { _id, kind: 'run', slot: firstFree(taken), runId, recurring: run.trigger.type !== 'event' },
    );
  }
  const { session } = await takeOverSession(store, cluster, _id);
  // A runner that still has the run learns from the event that it must stop.
  const events = session.generation > 1 ? [newEvent('stop_requested', run)] : [];
  await update(_id, {
    $max: { generation: session.generation },
    $unset: { outcome: '' },
    $push: { outbox: { $each: events } },
  });
  store.relay.wake();
  return session;
}

export async function recordStep(store: Store, cluster: string, request: RecordStepRequest): Promise<void> {
  const { run, session, index, step, commit, unsaved = '' } = request;
  const files = request.files.map((file) => ({
    ...file,
    content: Buffer.from(file.content).toString('base64'),
  }));
  const { matchedCount } = await store.runs.updateOne(
    {
      ...inAttempt(cluster, present(run)),
      ...(session && { sessionId: session.id, generation: session.generation }),
    },
    {
      $set: { [`steps.${index}`]: step, ...(commit && { commit, files, unsaved }) },
      $unset: { outcome: '', summary: '' },
    },
  );
  if (matchedCount === 0) throw attemptEnded(present(run));
  store.activity.emit('write');
}

export async function recordFindings(
  store: Store,
  cluster: string,
  attempt: RunAttempt,
  findings: Finding[],
): Promise<void> {
  const { run } = await readAttempt(store, cluster, attempt);
  const keyOf = ({ kind, taskId, runner, commit, detail, file, line }: Finding) =>
    [kind, (file ? undefined : taskId) ?? detail, runner, commit, file, line].join('/');
  const known = new Set(run.findings.map(keyOf));
  const fresh = findings.filter((finding) => !known.has(keyOf(finding)));
  await store.runs.updateOne(inAttempt(cluster, attempt), {
    $push: { findings: { $each: fresh, $slice: MOST_FINDINGS } },
  });
}

export async function reportOutcome(
  store: Store,
  { cluster, runId, sessionId }: { cluster: string; runId?: string; sessionId?: string },
  outcome: { outcome: string; summary: string; after: string[] },
): Promise<void> {
  const filter = { cluster, _id: runId, sessionId, status: 'running' } as const;
  if (runId && (await store.runs.updateOne(filter, { $set: { outcome } })).matchedCount > 0) return;
  throw new RefusedError("only the agent of a steward's run has an outcome to report", {
    reason: 'not_in_run',
  });
}
