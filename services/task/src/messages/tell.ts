import { RefusedError } from '@steward/api';
import type { TaskMessage } from '@steward/api/task/v1/message';
import { newId } from '@steward/service';
import type { Change } from '../tasks/change';
import { stateOf } from '../tasks/life';
import type { TaskRecord } from '../tasks/task';
import type { Edits } from '../tasks/update';
import { liveFix } from '../tasks/withdraw';
import { fit, toMessage, type MessageRecord } from './message';

type Draft = Pick<MessageRecord, 'kind' | 'sender' | 'content' | 'now' | 'sentBy'> & { id?: string };

const EDITED = { title: 'title', description: 'description', acceptance: 'acceptance criteria' };

/** `current` is the task that stands for the root now: the root itself, or its fix. */
async function lineOf(change: Change, task: TaskRecord) {
  const root = task.fixes ? await change.get(task.fixes) : task;
  return { root, current: (await liveFix(change, root)) ?? root };
}

/** Why no worker would get a message, and what would help. */
function obstacleTo(root: TaskRecord, current: TaskRecord): RefusedError | undefined {
  const id = root._id;
  const refuse = (reason: string, why: string) =>
    new RefusedError(`no worker would get this, as ${id} ${why}`, { reason });
  const state = stateOf(current);
  if (state === 'merged')
    return refuse(
      'closed',
      `has landed. Create a task for what is left, or run "steward task revert ${id}".`,
    );
  if (current.status === 'closed')
    return refuse('closed', `is closed, as ${state}. Run "steward task reopen ${id}" first.`);
  if (state === 'merging' || state === 'awaiting_push')
    return refuse('in_queue', 'has passed its gate and is landing. Create a task for what is left.');
  const sendBack = `send it back to a worker with "steward queue reject ${id} --reason <text>"`;
  if (current.status === 'review') return refuse('in_queue', `is in the merge queue. You can ${sendBack}.`);
  if (current.merge && !current.merge.status)
    return refuse('in_queue', `was deferred out of the merge queue. Reopen it, and ${sendBack}.`);
  return undefined;
}

/** Queues a message for whoever works on a task, now or next. One that the task has already is not added again. */
export async function tell(change: Change, task: TaskRecord, draft: Draft): Promise<TaskMessage> {
  const { root, current } = await lineOf(change, task);
  const { messages = [] } = root;
  const earlier = messages.find(({ id, sentBy }) => id === draft.id || (sentBy && sentBy === draft.sentBy));
  if (earlier) return toMessage(current, earlier);
  const obstacle = obstacleTo(root, current);
  if (obstacle) throw obstacle;

  const message: MessageRecord = {
    ...draft,
    id: draft.id ?? newId('msg'),
    taskId: current._id,
    sequence: (messages.at(-1)?.sequence ?? 0) + 1,
    createdAt: new Date(),
  };
  const kept = fit([...messages, message]);
  if (!kept) {
    throw new RefusedError(
      `${current._id} has as many unread messages as it can hold. Wait for its worker.`,
      {
        reason: 'too_many_messages',
      },
    );
  }
  root.messages = current.messages = kept;
  // An agent that has said that it is done must say so again, knowing this.
  const { claim } = current;
  if (claim) delete claim.completed;
  if (claim) change.emit(current, 'task_told', { agent: claim.agent, holder: claim.tokenId });
  return toMessage(current, message);
}

/** Call before the edits are made. A worker that starts later reads the task as it is then. */
export async function tellOfEdit(change: Change, task: TaskRecord, edits: Edits, now: boolean) {
  const changed = (['title', 'description', 'acceptance'] as const).filter(
    (name) => edits[name] !== undefined && edits[name] !== task[name],
  );
  if (changed.length === 0) return;
  const { root, current } = await lineOf(change, task);
  const isHeld = (current.claim ?? current.lapsedClaim) !== undefined;
  const hasEarlierEdit = current.messages?.some(
    ({ kind, taskId }) => kind === 'edit' && taskId === current._id,
  );
  // A fix task has its own copy of the root's text.
  const isOutdated = task === current ? isHeld || hasEarlierEdit : task === root;
  if (!isOutdated || obstacleTo(root, current)) return;
  const content = changed
    .map(
      (name) =>
        `The new ${EDITED[name]} of ${task._id}:\n${edits[name] === '' ? '(none)' : (edits[name] ?? '')}`,
    )
    .join('\n\n');
  await tell(change, task, { kind: 'edit', sender: change.actor.name, content, now });
}

/**
 * Queues a message of a worker's channel on its tasks. One about a task goes to that task alone, unless that is
 * another agent's, such as the sender's own.
 */
export async function forward(
  change: Change,
  {
    projectId,
    agent,
    taskId,
    ...draft
  }: Omit<Draft, 'kind'> & { projectId: string; agent: string; taskId?: string },
): Promise<TaskMessage[]> {
  const about = taskId === undefined ? undefined : await lineOf(change, await change.get(taskId));
  const holder = about?.current.status === 'in_progress' ? about.current.claim?.agent : undefined;
  const tasks =
    about && (holder ?? agent) === agent
      ? [about.current].filter((task) => !obstacleTo(about.root, task))
      : await change.find({ projectId, status: 'in_progress', 'claim.agent': agent });
  const messages: TaskMessage[] = [];
  // What Steward says of finished work must not hold that work back, or it would say so again for ever.
  const kind = draft.sender === 'steward' ? 'warning' : 'channel';
  for (const task of tasks) messages.push(await tell(change, task, { ...draft, kind }));
  return messages;
}
