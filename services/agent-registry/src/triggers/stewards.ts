import { createHash } from 'node:crypto';
import type { Schedule } from '@steward/api/internal/agent_registry/v1/run';
import { whyDisabled, type AgentRecord } from '../agents/agent';
import { docsOptions } from '../agents/docs-options';
import { findTimezone, timingOf } from './schedule';
import { isQueueTrigger, type Trigger } from './trigger';

export const defaultTriggers: Record<string, Trigger[]> = {
  merge: [{ type: 'event', event: 'task_review_ready' }],
  docs: [{ type: 'cron', schedule: '0 2 * * *' }],
  cleanup: [
    { type: 'event', event: 'main_branch_updated' },
    { type: 'event', event: 'task_review_ready' },
  ],
  recovery: [
    { type: 'cron', schedule: '*/15 * * * *' },
    { type: 'event', event: 'task_orphaned' },
  ],
};

const digestOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

/**
 * Whose runs wait in one line: a custom steward's own, or those of all the built-in stewards of a focus.
 * Docs stewards of different directories have different work.
 */
export function laneOf({ _id, stewardFocus = 'custom', options }: AgentRecord): string {
  if (stewardFocus === 'docs') return `docs-${digestOf(docsOptions(options).docsDirectory)}`;
  return stewardFocus === 'custom' ? _id : stewardFocus;
}

/** Whether its runs need room on a runner, and wait while their project is paused. */
export function makesWork({ stewardFocus }: AgentRecord): boolean {
  return stewardFocus === 'custom' || stewardFocus === 'docs' || stewardFocus === 'cleanup';
}

/** What makes it run. The merge queue is woken by its own events, which make no runs. */
export function triggersOf({ triggers = [], stewardFocus = 'custom' }: AgentRecord): Trigger[] {
  const all = triggers.length > 0 ? triggers : (defaultTriggers[stewardFocus] ?? []);
  return stewardFocus === 'merge' ? all.filter((it) => !isQueueTrigger(it)) : all;
}

/** Why an agent can have no runs, as the end of a sentence. */
export function whyNoRuns(agent: AgentRecord): string | undefined {
  const { name, role, stewardFocus, stopped, stopReason = 'it is stopped.' } = agent;
  if (role !== 'steward') return `it is a ${role}, and only stewards have runs.`;
  if (agent.maxConcurrentTasks === 0) return whyDisabled(agent);
  if (stopped) return `${stopReason} Run "steward agent start ${name}".`;
  if (stewardFocus === 'custom' && !agent.playbookId)
    return `it has no playbook. Run "steward agent set ${name} --playbook <id>".`;
  return undefined;
}

export function schedulesOf(agent: AgentRecord): (Schedule & { schedule: string })[] {
  const { projectId } = agent;
  return triggersOf(agent).flatMap((trigger) => {
    if (trigger.type !== 'cron') return [];
    const { schedule } = trigger;
    const timezone = (trigger.timezone && findTimezone(trigger.timezone)) || 'UTC';
    const name = `schedule/${projectId}/${laneOf(agent)}/${digestOf(`${schedule}/${timezone}`)}`;
    return { name, projectId, schedule, timezone, calendars: [], ...timingOf(schedule, timezone) };
  });
}
