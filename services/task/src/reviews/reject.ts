import { present, RefusedError } from '@steward/api';
import { endClaim } from '../claims/holding';
import type { Actor, Context } from '../context';
import { isQueued } from '../queue/enqueue';
import { describeRejection } from '../queue/fix-text';
import { eject, takeOut } from '../queue/fixes';
import { isLanding, leaveQueue } from '../queue/leave';
import { changeTask, hasHad, onTask } from '../tasks/change';
import { stateOf } from '../tasks/life';
import type { Queued, TaskRecord } from '../tasks/task';
import { deferTask, liveFix } from '../tasks/withdraw';
import { quoteComments, type NewComment } from './comments';
import { findShown, readFiles, type Shown } from './diff';
import { addRound, lastLook } from './rounds';
import { noteScope } from './scope';

interface Rejection {
  id: string;
  reason: string;
  comments: NewComment[];
  commit?: string;
  noFix: boolean;
}

/** A person sends a change back. Returns its root task. */
export async function rejectTask(context: Context, actor: Actor, rejection: Rejection): Promise<TaskRecord> {
  const { reason, noFix } = rejection;
  const seen = await findShown(context, actor.cluster, rejection.id);
  if (hasHad(seen.root, onTask(actor, seen.root._id))) return seen.root;
  requireQueuedAt(seen.root, seen.current, rejection.commit);
  const comments = await quote(context, seen, actor.name, rejection.comments);

  return changeTask(context.store, actor, seen.root._id, async (root, change) => {
    const task = (await liveFix(change, root)) ?? root;
    // The comments were checked against that commit, even if the caller named none.
    requireQueuedAt(root, task, seen.commit);
    const { target } = task.merge;
    if (await isLanding(change, task))
      throw new RefusedError(
        `${root._id} is landing on ${target} now, so it is too late to send it back. "steward task revert ${root._id}" undoes it afterwards.`,
        { reason: 'landing' },
      );
    await noteScope(change, task);
    await leaveQueue(change, task);
    endClaim(change, task);
    addRound(root, task, { by: actor.name, byPerson: true, verdict: 'rejected', reason, comments });
    const failure = { status: 'rejected', target, reviewer: actor.name, summary: reason, comments } as const;
    if (!noFix) return eject(change, task, failure);

    await takeOut(change, task, failure);
    // Whoever takes it up after a reopening has to know.
    root.notes.push({ at: new Date(), by: actor.name, message: describeRejection(root, failure) });
    await deferTask(change, root, 'requested', present(root.merge?.detail));
  });
}

function requireQueuedAt(root: TaskRecord, task: TaskRecord, commit?: string): asserts task is Queued {
  const { _id: id } = root;
  const state = stateOf(root);
  if (!isQueued(task)) {
    const why =
      state === 'merged'
        ? `it has landed. "steward task revert ${id}" undoes it`
        : task.fixes && task._id !== root.fixId
          ? `it no longer speaks for ${id}`
          : state === 'ejected'
            ? `${id} has left it already, and its fix task ${root.fixId ?? ''} is not submitted yet`
            : `it is ${state.replace('_', ' ')}`;
    throw new RefusedError(`${task._id} is not in the queue: ${why}`, { reason: 'not_in_queue' });
  }
  if (commit && !task.commit?.startsWith(commit))
    throw new RefusedError(
      `${id} now stands at ${task.commit ?? ''}, not ${commit}. Review that commit first.`,
      {
        reason: 'commit_changed',
      },
    );
}

async function quote(context: Context, shown: Shown, reader: string, comments: NewComment[]) {
  if (comments.length === 0) return [];
  const paths = comments.map(({ path }) => path);
  const hasLooked = lastLook(shown.root.reviews ?? [], reader, present(shown.commit)) !== undefined;
  const [whole, recent] = await Promise.all([
    readFiles(context, shown, { paths }),
    hasLooked ? readFiles(context, shown, { paths, sinceLookOf: reader }) : [],
  ]);
  // The names of the other files serve to suggest what a wrong path was meant to be.
  const isKnown = paths.every((path) => whole.some((it) => it.path === path));
  const others = isKnown ? [] : await readFiles(context, shown, { maxPatchBytes: 0 });
  return quoteComments(comments, [...whole, ...others.filter((it) => !paths.includes(it.path))], recent);
}
