import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { present } from '@steward/api';
import type { StartSessionResponse } from '@steward/api/internal/agent_registry/v1/session';
import type { Task } from '@steward/api/task/v1/task';
import { runCommand, usefulPart } from '@steward/process';
import { openAgent } from '../agent/agent';
import type { Setting } from '../agent/setting';
import { createWatchdog, graceOf, type Turn } from '../agent/watchdog';
import { flagTask } from '../dead-code/dead-edits';
import { retryWhileUnavailable, type Context } from '../../host';
import { reminders, RESUMED } from './prompt';
import type { Ending } from '../../workspace/record';

export interface Job {
  task: Task;
  isReview: boolean;
  /** What follows the task in the first message. */
  brief: string;
  folder: string;
  started: StartSessionResponse;
  /** A warning, if the work so far is only in dead files. */
  deadEdits?: () => Promise<string | undefined>;
  /** Registers what to call when the worktree is seen to change. */
  onEdit(listener: () => void): void;
}

/** Has the agent do its job. Undefined if it says that it has. Throws if it is stopped. */
export type Performer = (context: Context, setting: Setting, job: Job) => Promise<Ending | undefined>;

const NOTE_BYTES = 8 * 1024;

export const runScript: Performer = async (context, setting, job) => {
  const { session, process, secrets, signal, reporter } = setting;
  const { task, isReview } = job;
  const promptFile = join(job.folder, 'prompt.md');
  await writeFile(promptFile, `${opening(setting, job).join('\n\n')}\n`);
  // It cannot be nudged, so it gets the time that a nudge would give it too.
  const watchdog = createWatchdog(session.stuckAfterMs + graceOf(session.stuckAfterMs));
  job.onEdit(watchdog.progress);
  const stuck = new AbortController();
  const running = runCommand({
    ...process,
    command: present(session.program?.command),
    env: { ...process.env, STEWARD_PROMPT_FILE: promptFile },
    secrets,
    signal: AbortSignal.any([signal, stuck.signal]),
    onOutput(text) {
      watchdog.progress();
      reporter.write('output', text);
    },
  });
  const result = await watchdog.guard(running, () => stuck.abort());
  signal.throwIfAborted();
  if (result.outcome !== 'exited') return failed(watchdog.verdict, result.output);
  const { exitCode, output } = result;
  if (isReview && exitCode <= 1) {
    const [verdict, fallback] =
      exitCode === 0 ? ['approve', 'Approved.'] : ['reject', 'The command exited with status 1.'];
    const summary = usefulPart(output, NOTE_BYTES).replaceAll('\0', '').trim() || fallback;
    await retryWhileUnavailable(signal, () =>
      context.peers.queue.submitReview({ id: task.id, fence: task.fence, verdict, summary }),
    );
    return undefined;
  }
  if (exitCode === 0 || (await claimState(context, setting, task)) === 'completed') {
    await checkWork(context, setting, job);
    return undefined;
  }
  return failed(`The ${session.role}'s command exited with status ${exitCode}.`, output);
};

/** Flags work that is only in dead files. An agent that can be told first has one turn to put it right. */
async function checkWork(
  context: Context,
  { session, signal, reporter }: Setting,
  { task, deadEdits }: Job,
  tell?: (warning: string) => Promise<unknown>,
): Promise<void> {
  let warning = await deadEdits?.();
  if (warning && tell) {
    await tell(warning);
    signal.throwIfAborted();
    warning = await deadEdits?.();
  }
  if (!warning) return;
  reporter.write('notice', warning);
  await flagTask(context, task, session.agent, warning, signal);
}

async function claimState(
  { peers }: Context,
  { session, signal }: Setting,
  { id }: Task,
): Promise<string | undefined> {
  const { claims } = await retryWhileUnavailable(signal, () =>
    peers.work.renewSessionClaims({ sessionId: session.id }),
  );
  return claims.find(({ taskId }) => taskId === id)?.state;
}

export const converse: Performer = async (context, setting, job) => {
  const { session, signal, reporter } = setting;
  const agent = await openAgent(context, setting, job.started.resume?.conversationId);
  signal.throwIfAborted();
  if (agent.outcome !== 'opened') return endingOf(agent);
  try {
    job.onEdit(agent.progress);
    const first = agent.resumed
      ? [RESUMED, setting.prompt.taskPrompt.trimEnd(), job.brief]
      : opening(setting, job);
    reporter.note({
      bookmark: { conversationId: agent.conversationId, folder: basename(job.folder), answered: false },
    });
    let said = '';
    for (const message of [first, [reminders[job.isReview ? 'review' : 'task']]]) {
      const end = await agent.turn(...message);
      signal.throwIfAborted();
      const state = await claimState(context, setting, job.task);
      if (state === 'completed') {
        await checkWork(context, setting, job, (warning) => agent.turn(warning, reminders.deadEdits));
        return undefined;
      }
      // It handed the task off, and the event that stops the session is on its way.
      if (state !== 'held') return { outcome: 'interrupted', note: 'The task was taken from the session.' };
      if (end.outcome !== 'ended') return endingOf(end);
      said = end.text || said;
    }
    return failed(
      `The ${session.role} ended its turn twice without ${job.isReview ? 'a verdict' : 'completing the task'}.`,
      said,
    );
  } finally {
    await agent.close();
  }
};

function opening({ prompt }: Setting, { brief, task, started }: Job): string[] {
  const { onStartup, onTaskAssigned, onError } = prompt.behaviors ?? {};
  const followsFailure = started.afterFailure || (task.fixes !== undefined && task.status !== 'review');
  const role = [onStartup, onTaskAssigned, followsFailure && onError].filter(Boolean).join('\n\n');
  return [prompt.taskPrompt.trimEnd(), brief, role && `## From your role\n\n${role}`].filter(Boolean);
}

export function endingOf(end: Exclude<Turn, { outcome: 'ended' }>): Ending {
  if (end.outcome === 'interrupted') return { outcome: 'failed', note: 'The agent cancelled its own turn.' };
  return {
    outcome: end.outcome === 'failed' || end.outcome === 'stuck' ? 'failed' : 'postponed',
    note: end.message,
  };
}

export function failed(summary: string, output: string): Ending {
  return { outcome: 'failed', note: `${summary}\n\n${usefulPart(output, NOTE_BYTES)}`.trim() };
}
