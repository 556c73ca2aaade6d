import { present, RefusedError } from '@steward/api';
import type { Change } from '../tasks/change';
import { stateOf } from '../tasks/life';
import type { TaskRecord } from '../tasks/task';
import { cancelFix } from '../tasks/withdraw';
import { enqueue, refuseWithheld } from './enqueue';

/**
 * Approves the hits for which a change was sent back, and returns that very commit to the queue. It is no approval
 * of anything else in the change. False if it was not sent back for any, or a fix has been submitted since.
 */
export async function approveHits(
  change: Change,
  named: TaskRecord,
  commit: string | undefined,
): Promise<boolean> {
  const root = named.fixes ? await change.get(named.fixes) : named;
  const hits = root.merge?.secretHits;
  if (!hits || !['ejected', 'deferred'].includes(stateOf(root))) return false;
  if (commit && !hits.commit.startsWith(commit)) {
    throw new RefusedError(
      `${root._id} was sent back at ${hits.commit}, not ${commit}. Review that commit first.`,
      {
        reason: 'commit_changed',
      },
    );
  }
  const { target, commits } = present((await change.get(hits.taskId)).merge);
  await cancelFix(change, root, `the hits in ${root._id} were approved`);
  const own = new Set(root.withheld);
  await refuseWithheld(change, root.projectId, [
    { name: root._id, commits: commits.filter((it) => !own.has(it)) },
  ]);
  if (root.status === 'deferred') change.move(root, 'reopen');
  delete root.deferredReason;
  delete root.withheld;
  delete root.fixId;
  delete root.fixRounds;
  root.commit = hits.commit;
  root.approvedSecrets = [...new Set([...(root.approvedSecrets ?? []), ...hits.ids])];
  change.record(root, 'secret_hits_approved', hits.commit);
  await enqueue(change, root, target, commits);
  return true;
}
