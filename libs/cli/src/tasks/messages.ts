import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError, type Message, type Steward, type Task, type TaskMessage } from '@steward/sdk';
import { define } from '../define';
import { readText } from '../input/files';
import { duration, integer } from '../input/values';
import type { Invocation } from '../invocation';
import { note } from '../output/text';
import { deliveryOf, renderTaskMessages } from './render';

export function addMessageCommands(task: Command, cli: Invocation): void {
  define(
    task,
    'tell',
    "Send a message to whoever works on a task or its fix, now or next. It arrives at the agent's next turn, and the work is not completed before that. `task show` has each message's state. Exits with 1 if the work is in the merge queue or closed.",
    'steward task tell t-4f2a "Use the existing retry helper"',
    'steward task tell t-4f2a "Stop, that table is shared" --now --wait',
  )
    .argument('<id>', 'the task')
    .argument('<message>', 'the text, or - for standard input')
    .option('--now', "interrupt the agent's turn; it goes on in the same conversation")
    .option('--wait', 'wait until it is delivered, and exit with 1 if it is not')
    .option('--timeout <duration>', 'with --wait: give up after this long (default: never)', duration)
    .action(async (id, text, { now, wait, timeout }) => {
      if (timeout !== undefined && !wait) throw new InvalidInputError('--timeout needs --wait');
      const sent = await cli.cluster().tellTask(id, text === '-' ? await readText(text) : text, { now });
      const message = wait ? await delivery(cli.cluster(), sent, timeout) : sent;
      if (wait && message.state !== 'delivered') cli.answerNo();
      cli.print(message, (it) => `${it.id} on ${it.taskId} is ${deliveryOf(it)}.`);
    });

  define(
    task,
    'receive',
    'As the holder of a task, read the messages that are queued for it. They then count as delivered.',
    'steward task receive t-4f2a --agent my-agent',
  )
    .argument('<id>', 'the task')
    .option('--agent <name>', 'the agent that holds the claim (not needed inside a session)')
    .option('--fence <n>', "the claim's fence, which `task claim` printed", integer)
    .action(async (id, claim) => {
      const messages = await cli.cluster().receiveTaskMessages({ ...claim, id });
      cli.print(messages, (them) => renderTaskMessages(them) || 'No message is queued.');
    });
}

async function delivery(steward: Steward, sent: TaskMessage, timeoutMs?: number): Promise<TaskMessage> {
  const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(Math.min(timeoutMs, 2 ** 31 - 1));
  return steward.waitForDelivery(sent, { signal }).catch((error: unknown) => {
    if (!signal?.aborted) throw error;
    return sent;
  });
}

/** The messages of a task that has just been claimed, which its new holder is about to be shown. */
export async function receiveAll(steward: Steward, { id, fence, messages }: Task): Promise<TaskMessage[]> {
  if (!messages.some(({ state }) => state === 'queued')) return messages;
  // The claim is made, so it is printed whatever becomes of this.
  const received = await steward.receiveTaskMessages({ id, fence }).catch(() => []);
  return [...new Map([...messages, ...received].map((message) => [message.id, message])).values()];
}

/** Says whether a task's new text reaches a worker. */
export function noteEdit({ id, status, mergeStatus, messages }: Task): void {
  const edit = messages.findLast(({ kind, state }) => kind === 'edit' && state === 'queued');
  if (edit) note(`note: the change is ${deliveryOf(edit)}.`);
  else if (
    status === 'review' &&
    ['pending', 'testing', 'awaiting_approval', 'failed'].includes(mergeStatus ?? '')
  )
    note(
      `note: the work is in the merge queue, so no worker gets this. "steward queue reject ${id}" sends it back.`,
    );
}

/** Says how a message to a channel reaches a worker, if it is for one. */
export async function noteForwarding(
  steward: Steward,
  { channel, kind, taskId, forwardedTo }: Message,
  now = false,
) {
  for (const id of forwardedTo)
    note(`note: it is queued on ${id}. "steward task show ${id}" says when it is delivered.`);
  if (forwardedTo.length > 0) return;
  if (now) note('note: no turn was interrupted, as no worker has a task that this is for.');
  if (!channel.startsWith('@') || kind === 'report') return;
  // The message is sent, so a failure here must not make a script send it again.
  const agent = await steward.getAgent(channel.slice(1)).catch(() => undefined);
  if (agent?.workerMode !== 'ephemeral' || !agent.provider) return;
  note(
    taskId
      ? `note: ${agent.name} is not given it, as the work on ${taskId} is over. "steward task tell ${taskId}" says what would help.`
      : `note: ${agent.name} holds no task, and gets it with its next one.`,
  );
}
