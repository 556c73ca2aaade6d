import { present } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import { extra, type Handlers } from './context';
import { memorySummary } from './memories';
import { statusOf, workInFull } from './work';

const FEEDBACK_PROMPT =
  'What do you wish you had known before you began? Call acs_submit_task_feedback with a short list of specific lessons, if there are any.';

interface Ending {
  task_id: string;
  branch?: string;
}

export const claimHandlers: Handlers = {
  async claim_work({ task_id: id }: { task_id?: string }, { api, project, agent, requestId }) {
    const task = present((await api.tasks.claimTask({ project, id, agent, requestId })).task);
    const { value, notice } = await extra('Guidance', (options) =>
      api.memories.getGuidance({ taskId: task.id }, options),
    );
    const { invariants = [], warnings = [], patterns = [], related = [], omitted } = value?.guidance ?? {};
    const guidance = {
      invariants: invariants.map(memorySummary),
      warnings: warnings.map(memorySummary),
      patterns: patterns.map(memorySummary),
      related: related.map(memorySummary),
      ...(omitted && { omitted }),
    };
    return { ...workInFull(task), guidance, notice };
  },

  async release_work(args: Ending & { summary?: string; no_changes?: boolean }, context) {
    const { task_id: id, branch, summary, no_changes: noChanges } = args;
    const { api, agent, requestId } = context;
    const { task } = await api.tasks.completeTask({ id, agent, branch, summary, noChanges, requestId });
    return { ...ending(present(task)), feedback_prompt: FEEDBACK_PROMPT };
  },

  async handoff_work({ task_id: id, branch, message }: Ending & { message: string }, context) {
    const { api, agent, requestId } = context;
    return ending(present((await api.tasks.handOffTask({ id, agent, branch, message, requestId })).task));
  },
};

function ending(task: Task) {
  const waits = task.status === 'in_progress';
  return {
    task_id: task.id,
    status: statusOf(task),
    notice: waits ? 'Recorded. It takes effect when you end your turn, or your command exits.' : undefined,
  };
}
