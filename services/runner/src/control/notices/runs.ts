import { present } from '@steward/api';
import type { Run } from '@steward/api/agent_registry/v1/run';
import type { Event } from '@steward/service';
import { escalate, post, type Notifier } from '../../host';
import { runReport } from '../../activities/wording';

const LOOK_BACK = 20;

/** Posts a run's report to its steward's channel. People are told of a failure, but not of each one in a row. */
export async function reportRun(notifier: Notifier, { id: key, projectId, runId }: Event): Promise<void> {
  const { runs } = notifier.peers;
  const run = present((await runs.getRun({ id: runId })).run);
  const { agent, status, startedAt, endedAt, trigger, focus, findings } = run;
  if (!agent || !endedAt || (status === 'cancelled' && !startedAt)) return;
  const isRoutine = status === 'completed' && focus !== 'custom' && !run.taskId && trigger?.type !== 'manual';
  // A pass comes every 15 minutes, and mostly finds nothing, or what only a person can change.
  if (isRoutine && findings.length === 0) return;
  const notice = { projectId, key, content: runReport(run), taskId: run.taskId };

  if (isRoutine || status === 'failed') {
    const earlier = await runs.listRuns({
      project: projectId,
      agent,
      statuses: ['completed', 'failed'],
      pageSize: LOOK_BACK,
    });
    const before = earlier.runs.find(({ createdAt }) => present(createdAt) < present(run.createdAt));
    if (isRoutine && before && gistOf(present((await runs.getRun({ id: before.id })).run)) === gistOf(run))
      return;
    // Only the record of a loop fails without having started.
    if (status === 'failed' && (before?.status !== 'failed' || !startedAt)) await escalate(notifier, notice);
  }
  await post(notifier, { channel: `@${agent}`, kind: 'report', sender: agent }, notice);
}

/** Leaves out the ages and amounts, which change all the time. */
function gistOf({ findings }: Run): string {
  return JSON.stringify(
    findings.map(({ kind, taskId, runner, file, action }) => [kind, taskId, runner, file, action]),
  );
}
