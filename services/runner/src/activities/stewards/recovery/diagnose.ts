import { isRefusal, present } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import { usefulPart } from '@steward/process';
import { diagnosisPrompt } from '@steward/prompts';
import type { RunInput, StuckTask } from '@steward/workflows';
import {
  escalate,
  isUnexpected,
  messageOf,
  retryWhileUnavailable,
  taskOf,
  type Context,
} from '../../../host';
import { keepsGettingStuck } from '../../wording';
import { instruct } from '../instruct';
import { submitChanges } from '../submit';
import { inWorkplace } from '../workplace';

interface Diagnosis {
  retry: boolean;
  cause?: string;
  after?: string[];
}

/** The rest of recovery waits for it, since a project has one recovery run at a time. */
const TIMEOUT_MS = 15 * 60_000;
/** How long a task waits for an agent that is busy or paused, before it goes to a person. */
const PATIENCE_MS = 24 * 3600_000;
const CAUSE_BYTES = 4 * 1024;

/** Has a task that was resumed too often looked into: once by the steward's agent, and otherwise by a person. */
export async function diagnoseTask(
  context: Context,
  turn: RunInput,
  stuck: StuckTask,
  mayAsk: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const { peers, machine } = context;
  const { projectId, agent } = turn;
  const [task, found] = await Promise.all([
    taskOf(context, stuck.id),
    peers.agents.getAgent({ project: projectId, agent }),
  ]);
  const { provider, hold } = present(found.agent);
  const wantsAgent = provider !== undefined && !stuck.retried && task.status === 'deferred';
  const asksAgent = wantsAgent && mayAsk && !hold && !machine.shortage();
  const record = (action: string, cause?: string) => {
    const detail = [task.deferredReason, cause].filter(Boolean).join('. Cause: ');
    const finding = { kind: 'resumed_too_often', taskId: task.id, ageMs: stuck.ageMs, detail, action };
    return retryWhileUnavailable(signal, () => peers.runState.recordFindings({ turn, findings: [finding] }));
  };
  if (turn.dryRun) {
    await record(wantsAgent ? 'have the agent find the cause' : 'make a recovery task and tell a person');
    return false;
  }

  const answer = asksAgent ? await askAgent(context, turn, task, signal) : undefined;
  if (wantsAgent && !answer && stuck.ageMs < PATIENCE_MS) {
    await record('leave it for the next run, as the agent is not free');
    return asksAgent;
  }
  const diagnosis = answer ?? { retry: false };
  const { outcome, recoveryTaskId } = await retryWhileUnavailable(signal, () =>
    peers.recovery.settleStuckTask({ taskId: task.id, agent, ...diagnosis }),
  );
  if (outcome === 'retried') await record('try it again, with the cause as a note', diagnosis.cause);
  if (outcome !== 'escalated') return asksAgent;
  const content = keepsGettingStuck(task, task.deferredReason ?? '', diagnosis.cause, recoveryTaskId);
  await retryWhileUnavailable(signal, () =>
    escalate(context, { projectId, taskId: task.id, key: `stuck/${task.id}/${task.fence}`, content }),
  );
  await record(
    recoveryTaskId ? `make the recovery task ${recoveryTaskId} and tell a person` : 'tell a person',
    diagnosis.cause,
  );
  return asksAgent;
}

/** Undefined if its pool is full or its account is paused. */
async function askAgent(
  context: Context,
  turn: RunInput,
  task: Task,
  signal: AbortSignal,
): Promise<Diagnosis | undefined> {
  const { id, commit } = task;
  const { entries: history } = await context.peers.tasks.getTaskHistory({ id });
  try {
    return await inWorkplace(context, turn, { signal, waitsForPool: false }, async (place) => {
      if (commit) await place.workspace.fetch([commit], signal);
      const prompt = [diagnosisPrompt({ task, history }), place.setupProblem].filter(Boolean).join('\n\n');
      const env = { STEWARD_TASK_ID: id, STEWARD_TASK_TITLE: task.title, STEWARD_RUN_ID: turn.runId };
      const {
        outcome,
        text,
        after = [],
      } = await instruct(context, place, { prompt, env, timeoutMs: TIMEOUT_MS });
      if (outcome === 'postponed') return undefined;
      const cause = usefulPart(text, CAUSE_BYTES).trim() || undefined;
      if (outcome !== 'done') return { retry: false, cause };
      const change = { key: id, title: `Remove what kept ${id} stuck`, summary: cause ?? '' };
      const { taskId, problem } = await submitChanges(context, place, change);
      if (problem)
        return { retry: false, cause: `${cause ?? ''}\n\nIts repair could not be submitted. ${problem}` };
      return { retry: true, cause, after: taskId ? [...after, taskId] : after };
    });
  } catch (error) {
    if (isRefusal(error, 'no_free_slot')) return undefined;
    if (signal.aborted || isRefusal(error, 'run_ended', 'session_ended') || !isUnexpected(error)) throw error;
    return { retry: false, cause: `The agent could not be asked: ${messageOf(error)}` };
  }
}
