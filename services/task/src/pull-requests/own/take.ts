import { InvalidInputError, present } from '@steward/api';
import type { Pull, Work } from '@steward/api/internal/git/v1/mirror';
import { standingRejection } from '../../reviews/rounds';
import type { Change } from '../../tasks/change';
import type { TaskRecord } from '../../tasks/task';

/** A fork's branch may have the name of one of the origin's. */
export const branchOf = ({ fork, branch, number }: Pull): string =>
  fork ? `pull/${present(number)}` : branch;

/** Every task that a pull request has had, oldest first. */
export async function tasksOfPull(
  change: Change,
  projectId: string,
  { number }: Pull,
): Promise<TaskRecord[]> {
  const tasks = await change.find({ projectId, 'pull.number': present(number) });
  return tasks.sort((a, b) => a.arrival - b.arrival);
}

/** Work that left the queue only by what was done to its pull request may come back in a pull request. */
export async function releaseEnded(change: Change, projectId: string, commits: string[]): Promise<void> {
  for (const task of await change.find({ projectId, withheld: { $in: commits } }))
    if (task.pull?.ending && !task.pull.own && !standingRejection(task)) delete task.withheld;
}

/** Gives a task the pull request whose head is being submitted, or brings the one that it has up to date. */
export function bindPull(task: TaskRecord, work: Work, earlier: TaskRecord[], mayFix: boolean): void {
  const pull = present(work.pull);
  if (mayFix && pull.fork)
    throw new InvalidInputError(`${pull.url ?? ''} is from a fork, which no agent works on`, {
      field: 'fix',
    });
  const last = earlier.at(-1)?.pull;
  const known = task.pull?.number === pull.number ? task.pull : undefined;
  // One comment speaks for the pull request, and from now on this task writes it.
  for (const other of earlier) if (other !== task) delete other.pull?.watched;
  task.pull = {
    ...pull,
    heard: last?.heard ?? [],
    reported: known?.reported ?? '',
    label: pull.label ?? known?.label,
    labelEvent: pull.labelEvent ?? known?.labelEvent,
    mayFix: mayFix || known?.mayFix === true,
    heads: known && task.commit === work.commit ? known.heads : pull.heads,
    watched: true,
  };
}
