import { isRefusal, present } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import { messagesForNewcomer } from '@steward/prompts';
import { gateCommand } from '@steward/service';
import { compact, Refusal } from '../results';
import { extra, type Handlers } from './context';
import { memorySummary } from './memories';
import { statusOf, taskMessage, workInFull } from './work';

const FEEDBACK_PROMPT =
  'What do you wish you had known before you began? Call acs_submit_task_feedback with a short list of specific lessons, if there are any.';

interface Ending {
  task_id: string;
  branch?: string;
}

export const claimHandlers: Handlers = {
  async claim_work({ task_id: id }: { task_id?: string }, context) {
    const { api, projects, guide, caller, project, agent, requestId } = context;
    const task = present((await api.tasks.claimTask({ project, id, agent, requestId })).task);
    const gate = await extra("The gate's command", async () =>
      gateCommand(await projects.find(caller.cluster, task.projectId)),
    );
    const messages = messagesForNewcomer(task);
    // It has these either way, so a failure only means that it is given them again.
    const { value: received } = messages.some(({ state }) => state === 'queued')
      ? await extra('Messages', (options) => api.tasks.receiveTaskMessages({ id: task.id, agent }, options))
      : {};
    messages.push(...(received?.messages.filter(({ id }) => !messages.some((it) => it.id === id)) ?? []));
    const { value, notice } = await extra('Guidance', (options) => guide(task, options));
    const { invariants = [], warnings = [], patterns = [], related = [], omitted } = value?.guidance ?? {};
    const guidance = {
      invariants: invariants.map(memorySummary),
      warnings: warnings.map(memorySummary),
      patterns: patterns.map(memorySummary),
      related: related.map(memorySummary),
      ...(omitted && { omitted }),
    };
    const forWorker = compact({ gate_command: gate.value, task_messages: messages.map(taskMessage) });
    return {
      ...workInFull({ ...task, messages: [] }),
      ...forWorker,
      guidance,
      notice: notice ?? gate.notice,
    };
  },

  async release_work(args: Ending & { summary?: string; no_changes?: boolean }, context) {
    const { task_id: id, branch, summary, no_changes: noChanges } = args;
    const { api, agent, requestId } = context;
    try {
      const { task } = await api.tasks.completeTask({ id, agent, branch, summary, noChanges, requestId });
      return { ...ending(present(task)), feedback_prompt: FEEDBACK_PROMPT };
    } catch (error) {
      if (!isRefusal(error, 'unread_messages')) throw error;
      const { messages } = await api.tasks.receiveTaskMessages({ id, agent });
      return new Refusal({
        reason: error.reason,
        error: `${id} is not finished, as you had not read its task_messages. Act on them, and then release it again.`,
        task_messages: messages.map(taskMessage),
      });
    }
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
