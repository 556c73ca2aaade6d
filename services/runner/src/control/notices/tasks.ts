import { NotFoundError } from '@steward/api';
import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { cachedUntil, type Event } from '@steward/service';
import { deferred, queueReport, rejected, willConflict, type Reported } from '../../activities/wording';
import { escalateState, post, recordError, type ErrorReport, type Notifier } from '../../host';

const STEWARDS_TTL_MS = 30_000;

export async function reportDeferral(notifier: Notifier, { id: key, projectId, data }: Event): Promise<void> {
  const { taskId = '', title = '', reason = '' } = data;
  // A fix task's root is deferred with it, and speaks for both.
  if (data.cause === 'requested' || data.fixes) return;
  // A recovery steward looks into it by itself, and tells people if it must.
  const recovery = data.undiagnosed ? await stewardsOf(notifier, projectId, 'recovery') : [];
  if (recovery.some(({ maxConcurrentTasks, stopped }) => maxConcurrentTasks > 0 && !stopped)) return;
  await escalateState(notifier, { projectId, key, taskId, content: deferred({ id: taskId, title }, reason) });
}

export function reportRejection(notifier: Notifier, { id: key, projectId, data }: Event): Promise<void> {
  const { taskId = '', title = '', detail = '' } = data;
  return escalateState(notifier, {
    projectId,
    key,
    taskId,
    content: rejected({ id: taskId, title }, detail),
  });
}

export function reportConflict(notifier: Notifier, { projectId, data }: Event): Promise<void> {
  const { taskId, pairs = '', work = '', rivals = '' } = data;
  return escalateState(notifier, {
    projectId,
    key: `conflict/${pairs}`,
    taskId,
    content: willConflict(work, rivals),
  });
}

/** Returns what posts a landing, or the changes that were ejected, to the merge steward's channel. */
export function queueReporter(notifier: Notifier) {
  const cached = cachedUntil<Agent[]>(notifier.runtime.bus, ['agent_changed'], STEWARDS_TTL_MS);
  return async ({ id: key, projectId, data }: Event): Promise<void> => {
    const { outcome = '', target = '', count, changes = '[]' } = data;
    const mergers = await cached(projectId, () => stewardsOf(notifier, projectId, 'merge'));
    const sender = (mergers.find(({ maxConcurrentTasks }) => maxConcurrentTasks > 0) ?? mergers[0])?.name;
    const content = queueReport(outcome, target, Number(count), JSON.parse(changes) as Reported[]);
    if (sender)
      await post(notifier, { channel: `@${sender}`, kind: 'report', sender }, { projectId, key, content });
  };
}

async function stewardsOf({ peers }: Notifier, project: string, focus: string): Promise<Agent[]> {
  const { agents } = await peers.agents.listAgents({ project, role: 'steward' });
  return agents.filter(({ stewardFocus }) => stewardFocus === focus);
}

export function recordBlame(notifier: Notifier, { id: key, projectId, data }: Event): Promise<void> {
  const { taskId = '', gateId, detail = '' } = data;
  return recordGate(notifier, gateId, { projectId, key, taskId, message: detail });
}

/** Records a failure with the excerpt of a gate's output, which is stored masked and with its verdict. */
export async function recordGate(
  notifier: Notifier,
  id: string | undefined,
  report: Omit<ErrorReport, 'source'>,
): Promise<void> {
  let trace;
  try {
    if (id) trace = (await notifier.peers.gates.getGateDetails({ gateId: id })).excerpt;
  } catch (error) {
    if (!(error instanceof NotFoundError)) throw error;
  }
  await recordError(notifier, { ...report, source: 'gate', trace });
}
