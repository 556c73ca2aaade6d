import type { Entry } from './line';

type Contender = Pick<Entry, 'task' | 'bases'>;

/**
 * Forks' changes, or the others: whichever has the oldest that can land. A gate that holds a fork's change gets no
 * secrets, so it could neither pass nor blame a change that is owed them.
 */
export function ofOneTrust<T extends Contender>(entries: T[]): T[] {
  const isFork = ({ task }: T) => task.merge.pullKind === 'fork';
  const [oldest] = entries
    .filter(({ bases }) => bases.length === 0)
    .sort((a, b) => a.task.merge.arrival - b.task.merge.arrival);
  return oldest ? entries.filter((entry) => isFork(entry) === isFork(oldest)) : entries;
}
