import { stateOf, type Standing } from '../tasks/life';
import type { Tracked } from './record';

export type WorkState =
  | 'planning'
  | 'waiting'
  | 'working'
  | 'queued'
  | 'awaiting_approval'
  | 'deferred'
  | 'cancelled'
  | 'no_change'
  | 'landed'
  | 'reverted';

/** How the task or the goal of an issue stands. */
export interface Work {
  state: WorkState;
  /** Whether a message would reach a worker or the director, unless the change is landing at that moment. */
  listens: boolean;
  commit?: string;
  pullRequestUrl?: string;
}

export interface Member extends Standing {
  _id: string;
  fixId?: string;
  revertedBy?: string;
  mergeCommit?: string;
  pull?: { url?: string };
  merge?: Standing['merge'] & { pullRequestUrl?: string };
}

type Find = (id: string | undefined) => Member | undefined;

/** `find` must know the task's fix, its revert, and so on. */
export function workOfTask(root: Member, find: Find): Work {
  const fix = find(root.fixId);
  const current = fix && fix.status !== 'closed' && root.status === 'review' ? fix : root;
  const state = stateOf(current);
  const ended = (state: WorkState) => ({ state, listens: false });
  if (state === 'merged')
    return { ...ended(isUndone(root, find) ? 'reverted' : 'landed'), commit: root.mergeCommit };
  if (state === 'done' || state === 'cancelled') return ended(state === 'done' ? 'no_change' : state);
  if (state === 'deferred') return { state, listens: !current.merge || current.merge.status !== undefined };
  // A batch's pull request may go on without a change that has left the queue.
  const pullRequestUrl = current.status === 'review' ? current.merge?.pullRequestUrl : root.pull?.url;
  const underWay = (state: WorkState) => ({ state, listens: true, pullRequestUrl });
  if (current.status !== 'review')
    return underWay(state === 'open' && current === root ? 'waiting' : 'working');
  return underWay(state === 'awaiting_approval' ? state : 'queued');
}

function isUndone({ revertedBy }: Member, find: Find): boolean {
  const revert = find(revertedBy);
  return revert?.resolution === 'merged' && !isUndone(revert, find);
}

/** A goal has landed once the director has answered, and every task has ended well. */
export function workOfGoal({ mail = [], awaited, stopped }: Tracked, tasks: Work[]): Work {
  const has = (...states: WorkState[]) => tasks.some(({ state }) => states.includes(state));
  const stateOfAll = (): WorkState => {
    if (has('deferred')) return 'deferred';
    if (has('awaiting_approval')) return 'awaiting_approval';
    if (has('waiting', 'working', 'queued')) return 'working';
    if (stopped) return 'cancelled';
    if (mail.length > 0 || awaited) return 'planning';
    return (['reverted', 'cancelled', 'landed'] as const).find((state) => has(state)) ?? 'no_change';
  };
  return { state: stateOfAll(), listens: !stopped };
}
