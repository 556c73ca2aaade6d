import { isRefusal } from '@steward/api';
import { unread } from '../messages/message';
import { tell } from '../messages/tell';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';

/** Other work that a task would conflict with. */
export interface Rival {
  task: TaskRecord;
  files: string[];
}

const NAMED_RIVALS = 10;
const NAMED_FILES = 5;
const KEPT_WARNED = 1000;
/** An agent hears nothing in the middle of a turn unless it is interrupted, which a busy file must not do for ever. */
const MOST_INTERRUPTIONS = 3;
/** Warnings that nobody reads must leave room for people's messages. */
const MOST_UNREAD = 10;
const ADVICE =
  'Whichever lands second will be sent back to be merged. If you can, keep your edits there small and off the lines that the other changes. ' +
  '`steward task diff <id>` shows its work. Do not copy that work, undo it or wait for it. Go on with your task.';

/** A fix task stands for its root, so a pair is known by the roots. */
const rootOf = ({ _id, fixes }: TaskRecord) => fixes ?? _id;

/** The rivals that a task's worker has yet to hear of. There is nobody to tell unless it is in progress. */
export function unwarned({ status, warnedOf = [] }: TaskRecord, rivals: Rival[]): Rival[] {
  return status === 'in_progress' ? rivals.filter(({ task }) => !warnedOf.includes(rootOf(task))) : [];
}

/** Tells a task's worker of its new rivals, and people of those pairs whose other task has not told them. */
export async function warn(change: Change, task: TaskRecord, rivals: Rival[]): Promise<void> {
  const fresh = unwarned(task, rivals);
  if (fresh.length === 0) return;
  const ids = fresh.map((rival) => rival.task._id);
  task.warnedOf = [...(task.warnedOf ?? []), ...fresh.map((rival) => rootOf(rival.task))].slice(-KEPT_WARNED);
  change.record(task, 'conflict_foreseen', ids.join(', '));

  const told = await change.store.tasks.distinct(
    '_id',
    { _id: { $in: ids }, warnedOf: rootOf(task) },
    { session: change.session },
  );
  const news = fresh.filter((rival) => !told.includes(rival.task._id));
  if (news.length > 0) {
    const pairs = [task, ...news.map((rival) => rival.task)].map(rootOf).sort().join();
    change.emit(task, 'conflict_foreseen', { pairs, work: named(task), rivals: listed(news) });
  }

  if (task.claim?.completed || unread(task).length >= MOST_UNREAD) return;
  const earlier =
    task.messages?.filter(({ kind, taskId }) => kind === 'warning' && taskId === task._id).length ?? 0;
  const content = `Your work so far will conflict with other unfinished work:\n${listed(fresh)}\n${ADVICE}`;
  await tell(change, task, {
    kind: 'warning',
    sender: 'steward',
    content,
    now: earlier < MOST_INTERRUPTIONS,
  }).catch((error: unknown) => {
    if (!isRefusal(error, 'too_many_messages')) throw error;
  });
}

function named({ _id, title, assignee }: TaskRecord): string {
  return `${_id} ${JSON.stringify(title.slice(0, 100))}${assignee ? ` (${assignee})` : ''}`;
}

function listed(rivals: Rival[]): string {
  const rest = (items: unknown[], most: number) =>
    items.length > most ? [`${items.length - most} more`] : [];
  const lines = rivals.slice(0, NAMED_RIVALS).map(({ task, files }) => {
    const names = files.slice(0, NAMED_FILES).map((file) => JSON.stringify(file.slice(0, 200)));
    return `${named(task)}, in ${[...names, ...rest(files, NAMED_FILES)].join(', ')}`;
  });
  return [...lines, ...rest(rivals, NAMED_RIVALS)].map((line) => `- ${line}`).join('\n');
}
