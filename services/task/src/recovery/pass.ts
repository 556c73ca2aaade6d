import type { Finding } from '@steward/api/agent_registry/v1/run';
import type { Project } from '@steward/api/git/v1/project';
import type { Incident } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';

/** One look at a project. Each of its queries reads only the range of an index that holds what it looks for. */
export interface Pass {
  cluster: string;
  project: Project;
  runId: string;
  dryRun: boolean;
  now: Date;
}

const actions: Record<Incident['kind'], string> = {
  stuck_task: 'save its work and reopen it',
  lost_session: 'none needed: its claim was ended and its work saved',
  stuck_merge: 'have the queue see whether it landed, and otherwise start it again',
};

export function toFinding(
  task: Pick<TaskRecord, '_id'>,
  { kind, detail, since }: Incident,
  now: Date,
): Finding {
  const ageMs = Math.max(0, now.getTime() - since.getTime());
  return { kind, taskId: task._id, detail, ageMs, action: actions[kind] };
}
