import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { present } from '@steward/api';
import type { Task } from '@steward/api/task/v1/task';
import { runCommand, usefulPart } from '@steward/process';
import { retryWhileUnavailable, type Context } from '../../host';
import { widen, type SessionResult } from '../../workspace';
import { openAgent } from '../agent/agent';
import type { AgentContext } from '../agent/context';
import { pauseIfCutOff } from '../agent/refusal';
import { createWatchdog, graceOf, type Watchdog } from '../agent/watchdog';
import { flagTask } from '../dead-code/dead-edits';
import { claimsOf, type StartedSession } from './lifecycle';
import { openMessagesFile } from './messages-file';
import { reminders, RESUMED, SENT_BACK } from './prompt';
import { failed, NOTE_BYTES, resultOfTurn } from './results';

export interface Job {
  task: Task;
  isReview: boolean;
  /** What follows the task in the first message. */
  brief: string;
  folder: string;
  started: StartedSession;
  /** A warning, if the work so far is only in dead files. */
  deadEdits?: () => Promise<string | undefined>;
  /** Set by the provider, and called when the worktree is seen to change. */
  onEdit?: () => void;
}

/** Has the agent do its job. Undefined if it says that it has. Throws if it is stopped. */
type Provider = (context: Context, agent: AgentContext, job: Job) => Promise<SessionResult | undefined>;

/** Runs the agent's command, and again for as long as it exits with a message unread. */
async function runUntilRead(agent: AgentContext, job: Job, watchdog: Watchdog) {
  const { session, shell, signal, reporter } = agent;
  const [promptFile, messagesFile] = [join(job.folder, 'prompt.md'), join(job.folder, 'messages.md')];
  const messages = openMessagesFile(messagesFile, agent.inbox);
  const stuck = new AbortController();
  try {
    for (;;) {
      const told = await messages.forPrompt();
      const parts = [...firstMessage(agent, job), told && `## Messages about your task\n\n${told}`];
      await writeFile(promptFile, `${parts.filter(Boolean).join('\n\n')}\n`);
      const running = runCommand({
        ...shell,
        // A read through a read-only mount would leave no access time.
        sandbox: shell.sandbox && widen(shell.sandbox, { writable: [messagesFile] }),
        command: present(session.program?.command),
        env: { ...shell.env, STEWARD_PROMPT_FILE: promptFile, STEWARD_MESSAGES_FILE: messagesFile },
        signal: AbortSignal.any([signal, stuck.signal]),
        onOutput(text) {
          watchdog.progress();
          reporter.write('output', text);
        },
      });
      const result = await watchdog.guard(running, () => stuck.abort());
      signal.throwIfAborted();
      if (result.outcome !== 'exited' || !(await messages.hasUnread())) return result;
      reporter.write('notice', 'The command exited with a message unread, so it runs again.');
    }
  } finally {
    await messages.close();
  }
}

export const runScript: Provider = async (context, agent, job) => {
  const { session, signal } = agent;
  const { task, isReview } = job;
  // It cannot be nudged, so it gets the time that a nudge would give it too.
  const watchdog = createWatchdog(session.stuckAfterMs + graceOf(session.stuckAfterMs));
  job.onEdit = watchdog.progress;
  const result = await runUntilRead(agent, job, watchdog);
  if (result.outcome !== 'exited') return failed(watchdog.verdict, result.output);
  const { exitCode, output } = result;
  const isDone = exitCode === 0 || (await claimState(context, agent, task)) === 'completed';
  const cutOff = isDone ? undefined : await pauseIfCutOff(context, agent, result);
  if (cutOff) return { outcome: 'postponed', note: cutOff };
  if (isReview && exitCode <= 1) {
    const [verdict, fallback] =
      exitCode === 0 ? ['approve', 'Approved.'] : ['reject', 'The command exited with status 1.'];
    const summary = usefulPart(output, NOTE_BYTES).replaceAll('\0', '').trim() || fallback;
    await retryWhileUnavailable(signal, () =>
      context.peers.queue.submitReview({ id: task.id, fence: task.fence, verdict, summary }),
    );
    return undefined;
  }
  if (isDone) return undefined;
  return failed(`The ${session.role}'s command exited with status ${exitCode}.`, output);
};

/** Flags work that is only in dead files. An agent that can be told first has one turn to put it right. */
export async function checkWork(
  context: Context,
  { session, signal, reporter }: AgentContext,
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

async function claimState(context: Context, { session, signal, inbox }: AgentContext, { id }: Task) {
  const claims = await claimsOf(context, session.id, signal);
  await inbox?.catchUp(claims);
  return claims.find(({ taskId }) => taskId === id)?.state;
}

export const converse: Provider = async (context, agent, job) => {
  const { session, signal, reporter } = agent;
  const conversation = await openAgent(context, agent, job.started.resume?.conversationId);
  signal.throwIfAborted();
  if (conversation.outcome !== 'opened') return resultOfTurn(conversation);
  try {
    job.onEdit = conversation.progress;
    const first = conversation.resumed
      ? [job.started.sentBack ? SENT_BACK : RESUMED, agent.prompt.taskPrompt.trimEnd(), job.brief]
      : firstMessage(agent, job);
    reporter.note({
      bookmark: {
        conversationId: conversation.conversationId,
        folder: basename(job.folder),
        answered: false,
        givenSequence: 0,
      },
    });
    let said = '';
    const reminder = [reminders[job.isReview ? 'review' : 'task']];
    for (let message = first; ;) {
      const end = await conversation.turn(...message);
      signal.throwIfAborted();
      const state = await claimState(context, agent, job.task);
      if (state === 'completed') {
        await checkWork(context, agent, job, (warning) => conversation.turn(warning, reminders.deadEdits));
        return undefined;
      }
      // It handed the task off, and the event that stops the session is on its way.
      if (state !== 'held') return { outcome: 'interrupted', note: 'The task was taken from the session.' };
      if (end.outcome === 'redirected' && conversation.isAlive()) {
        message = [reminders.redirected, reminders.messages];
        continue;
      }
      if (end.outcome !== 'ended') return resultOfTurn(end);
      said = end.text || said;
      if (agent.inbox?.isEmpty === false) message = [reminders.messages];
      else if (message === reminder) break;
      else message = reminder;
    }
    return failed(
      `The ${session.role} ended its turn twice without ${job.isReview ? 'a verdict' : 'completing the task'}.`,
      said,
    );
  } finally {
    await conversation.close();
  }
};

function firstMessage({ prompt }: AgentContext, { brief, task, started }: Job): string[] {
  const { onStartup, onTaskAssigned, onError } = prompt.behaviors ?? {};
  const followsFailure = started.afterFailure || (task.fixes !== undefined && task.status !== 'review');
  const role = [onStartup, onTaskAssigned, followsFailure && onError].filter(Boolean).join('\n\n');
  return [prompt.taskPrompt.trimEnd(), brief, role && `## From your role\n\n${role}`].filter(Boolean);
}
