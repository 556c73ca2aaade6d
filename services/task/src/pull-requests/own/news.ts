// What the git service has seen on the forge, applied to one change.
import { isRefusal, present } from '@steward/api';
import type { Work } from '@steward/api/internal/git/v1/mirror';
import type {
  Admission,
  EditPullRequest,
  EndPullRequest,
  MendPullRequest,
} from '@steward/api/internal/task/v1/pull';
import { endClaim } from '../../claims/holding';
import { tell } from '../../messages/tell';
import { enqueue, forgetFailures, forgetGates, isQueued, refuseWithheld } from '../../queue/enqueue';
import { describeRejection } from '../../queue/fix-text';
import { eject, fixOnRequest } from '../../queue/fixes';
import { leaveQueue } from '../../queue/leave';
import { reportHold } from '../../queue/report';
import { closeMerged } from '../../queue/settle';
import type { Change } from '../../tasks/change';
import { stateOf } from '../../tasks/life';
import type { PullRecord } from '../../tasks/pull';
import type { Queued, TaskRecord } from '../../tasks/task';
import { cancelFix, cancelTask, deferTask, liveFix } from '../../tasks/withdraw';
import { renew } from '../waiting';
import { admissionOf, pullFieldsOf } from './record';
import { releaseEnded } from './take';

/** `task` is the root, or its fix if that is in the queue. */
export interface Subject {
  change: Change;
  root: TaskRecord;
  task: TaskRecord;
}

export function editPull({ change, root, task }: Subject, edit: EditPullRequest): void {
  const { number, url, heads, reported, settled } = edit;
  if (edit.pull) root.pull ??= { ...edit.pull, watched: true };
  const { pull } = root;
  if (!pull) return;
  Object.assign(pull, {
    number: number ?? pull.number,
    url: url ?? pull.url,
    reported: reported ?? pull.reported,
  });
  if (heads.length > 0) pull.heads = heads;
  if (settled && (root.status === 'closed' || pull.ending)) delete pull.watched;
  if (!edit.pull && !url) return;
  if (pull.url) change.record(root, 'pull_request_opened', pull.url);
  for (const { merge } of [root, task])
    if (merge) Object.assign(merge, pullFieldsOf(root), { admission: undefined });
  change.emit(task, 'queue_changed');
}

export async function admit({ change, task }: Subject, admission: Admission): Promise<void> {
  if (!isQueued(task)) return;
  const { merge, projectId } = task;
  const before = admissionOf(task);
  merge.admission = { ...admission, commit: present(task.commit) };
  delete merge.wait;
  if (admission.head && !admission.waitsFor && before?.waitsFor !== '')
    change.record(task, 'admitted', admission.head);
  // Refuses any decision that was made on the earlier verdict.
  const queue = await change.queue({ projectId, target: merge.target });
  if (admission.needsPerson && !before?.needsPerson && merge.pullKind === 'own') reportHold(queue);
  change.emit(task, 'queue_changed', { target: merge.target });
}

/** A new push is a new change: nothing that was said of the old one holds for it. */
export async function renewPull({ change, root }: Subject, work: Work): Promise<void> {
  const { pull, merge } = root;
  if (!pull || !merge || root.status !== 'review') return;
  const { heads, unvouched } = present(work.pull);
  await leaveQueue(change, root);
  endClaim(change, root);
  await cancelFix(change, root, 'somebody pushed to its pull request');
  await forgetFailures(change, root);
  await forgetGates(change, root, ['passed']);
  Object.assign(pull, { heads, unvouched });
  Object.assign(root, { commit: work.commit, fixId: undefined, fixRounds: undefined });
  if (!pull.own) root.originCommit = work.commit;
  await releaseEnded(change, root.projectId, work.commits);
  await enqueue(change, root, merge.target, work.commits);
  await refuseWithheld(change, root.projectId, [{ name: 'it', commits: work.commits }]).catch(
    (error: unknown) => {
      if (!isRefusal(error, 'withheld')) throw error;
      return deferTask(change, root, 'withheld', error.message);
    },
  );
}

export async function mendPull(subject: Subject, news: MendPullRequest): Promise<void> {
  const { change, root, task } = subject;
  const { cause, detail: reviewer, report: summary, heard } = news;
  const { pull } = root;
  if (!pull || pull.fork || root.status === 'closed' || root.status === 'deferred') return;
  if (cause === 'check' || cause === 'cancelled')
    return isQueued(task) ? checkEnded(change, task, news) : undefined;

  if (heard.every((id) => pull.heard.includes(id))) return;
  pull.heard.push(...heard);
  if (cause === 'command') allowFixes(subject, pull, reviewer);
  const rejection = { status: 'rejected', reviewer, summary, comments: [] } as const;
  if (stateOf(task) === 'ejected' && !(await liveFix(change, root))) {
    const texts = [summary && describeRejection(root, rejection), pull.unfixed].filter(Boolean);
    if (texts.length > 0) fixOnRequest(change, root, texts.join('\n\n'));
    change.emit(root, 'queue_changed');
  } else if (summary && isQueued(task)) {
    await leaveQueue(change, task);
    endClaim(change, task);
    await eject(change, task, { ...rejection, target: task.merge.target });
  } else if (summary) {
    await tell(change, root, { kind: 'tell', sender: reviewer, content: summary, now: false });
  }
}

function allowFixes({ change, root, task }: Subject, pull: PullRecord, by: string): void {
  if (pull.own || pull.mayFix) return;
  pull.mayFix = true;
  if (task.merge) Object.assign(task.merge, pullFieldsOf(root));
  change.record(root, 'fixes_allowed', '', by);
}

/** As with any gate, a change is blamed only when it has failed twice. A person's branch gets no commit just for that. */
async function checkEnded(change: Change, task: Queued, { cause, detail, report, base }: MendPullRequest) {
  const { merge } = task;
  await leaveQueue(change, task);
  if (merge.pullKind === 'own' && (cause === 'cancelled' || !merge.failedCheck)) {
    if (cause === 'check') merge.failedCheck = true;
    delete merge.admission;
    renew(merge);
    return;
  }
  endClaim(change, task);
  const result = { failure: detail, excerpt: report, testedWith: [] };
  await eject(change, task, { status: 'test_failed', target: merge.target, base, ...result });
}

export async function endPull(
  subject: Subject,
  cause: NonNullable<PullRecord['ending']>,
  news: EndPullRequest,
) {
  const { change, root } = subject;
  const { pull } = root;
  if (!pull || root.status === 'closed') return;
  pull.ending = cause;
  if (cause === 'merged') return mergedByHand(subject, present(news.mergeCommit), news.base);
  if (news.orphaned === 'free') return goOnAsBranch(subject);
  const deed = { closed: 'closed', retargeted: 'changed the target of', unlabelled: 'took the label off' }[
    cause
  ];
  const reason = `somebody ${deed} its pull request, ${pull.url ?? ''}`;
  // A person's work is theirs to drop. A task that somebody has asked for still needs a decision.
  if (!pull.own && !news.orphaned) await cancelTask(change, root, reason);
  else if (root.status !== 'deferred') await deferTask(change, root, 'pull_request_closed', reason);
}

async function goOnAsBranch({ change, root, task }: Subject): Promise<void> {
  change.record(root, 'pull_request_left', root.pull?.url ?? '');
  await leaveQueue(change, task);
  delete root.pull;
  for (const { merge } of [root, task])
    if (merge) Object.assign(merge, { pullKind: undefined, pullRequestUrl: undefined, admission: undefined });
  // Its failure was only reported to the author, and a branch is owed a fix task.
  if (root.merge && stateOf(root) === 'ejected' && !(await liveFix(change, root)))
    await enqueue(change, root, root.merge.target, root.merge.commits);
}

/** Like a push past the queue, it is the person's own doing. */
async function mergedByHand({ change, root }: Subject, commit: string, base?: string): Promise<void> {
  const { target } = present(root.pull);
  await leaveQueue(change, root);
  endClaim(change, root);
  await cancelFix(change, root, 'its pull request was merged');
  const commits = root.merge?.commits ?? [];
  if (root.status === 'deferred') change.move(root, 'reopen');
  delete root.withheld;
  await enqueue(change, root, target, commits, { quietly: true });
  change.move(root, 'begin_landing');
  const landing = { base, changes: [{ candidate: commit }], isWhole: base !== undefined };
  const queue = await change.queue({ projectId: root.projectId, target });
  await closeMerged(change, queue, landing, [Object.assign(root, { merge: present(root.merge) })]);
  change.emit(root, 'queue_changed', { target });
}
