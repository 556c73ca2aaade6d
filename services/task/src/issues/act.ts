// Gives tasks and plans what an issue's record owes them, in the transaction that marks it as given.
import { present, RefusedError } from '@steward/api';
import { newId } from '@steward/service';
import { endClaim } from '../claims/holding';
import { steward } from '../context';
import { tell, tellOfEdit } from '../messages/tell';
import { mayPushTo } from '../pull-requests/own/record';
import { isQueued } from '../queue/enqueue';
import { eject } from '../queue/fixes';
import { isLanding, leaveQueue } from '../queue/leave';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import { reopenTask } from '../tasks/reopen';
import { newTask, type TaskRecord } from '../tasks/task';
import { updateTask } from '../tasks/update';
import { cancelTask, liveFix } from '../tasks/withdraw';
import type { Brief, IssueRecord, Note } from './record';
import { saveIssue } from './save';
import { describeGoal } from './text';
import type { Work } from './work';

const reasons = { closed: 'was closed', unlabelled: 'lost its label', gone: 'was deleted or transferred' };

export function owes({ order, brief, notes }: IssueRecord, work: Work | undefined): boolean {
  return (
    order !== undefined ||
    (work !== undefined && (brief !== undefined || (notes !== undefined && work.listens)))
  );
}

export async function act(store: Store, before: IssueRecord, asGoal: boolean): Promise<IssueRecord> {
  try {
    return await changeTasks(store, steward(before.cluster), async (change) => {
      const record = { ...before, problem: undefined };
      if (record.order === 'stop') await stop(change, record);
      else if (record.order && !record.taskId && !record.planId) await create(change, record, asGoal);
      await (record.planId ? steerGoal(change, record, record.planId) : steerTask(change, record));
      return saveIssue(store, record, change.session);
    });
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
    // A task that cannot be reopened is left to a person.
    const order = before.order === 'start' && error.reason === 'withheld' ? undefined : before.order;
    return saveIssue(store, { ...before, order, problem: error.message });
  }
}

async function create(change: Change, record: IssueRecord, asGoal: boolean): Promise<void> {
  const { cluster, projectId } = record;
  const brief = present(record.brief);
  const fields = { cluster, projectId, ...brief, createdBy: change.actor.name };
  if (asGoal) {
    const issue = { ...brief.issue, goal: true };
    const plan = { _id: newId('pl'), ...fields, issue, draft: false, version: 0, createdAt: new Date() };
    await change.store.plans.insertOne(plan, { session: change.session });
    record.planId = plan._id;
    post(record, describeGoal(plan._id, brief, false), 'goal');
  } else record.taskId = change.add(newTask(fields))._id;
  delete record.order;
  delete record.brief;
}

function post(record: IssueRecord, content: string, kind: 'goal' | 'message' = 'message'): void {
  const letter = { id: newId('msg'), sender: `issue ${record.number}`, content, kind };
  record.mail = [...(record.mail ?? []), letter];
}

/** The order stands for as long as a task is landing, since that landing may yet fail. */
async function stop(change: Change, record: IssueRecord): Promise<void> {
  const { taskId, planId, number, withdrawal = 'unlabelled' } = record;
  const reason = `issue ${number} ${reasons[withdrawal]}`;
  const tasks = planId ? await change.find({ planId }) : await change.getAll(taskId ? [taskId] : []);
  const unfinished = tasks.filter(({ status }) => status !== 'closed');
  const cancelled: string[] = [];
  for (const task of unfinished) {
    if (await isLanding(change, (await liveFix(change, task)) ?? task)) continue;
    await cancelTask(change, task, reason);
    task.withdrawal = reason;
    cancelled.push(task._id);
  }
  if (cancelled.length === unfinished.length) delete record.order;
  if (!planId || (cancelled.length === 0 && !record.mail && !record.awaited)) return;

  await change.store.plans.updateOne(
    { _id: planId },
    { $set: { withdrawn: reason } },
    { session: change.session },
  );
  if (!record.stopped)
    post(record, `The goal of the plan ${planId} is withdrawn, as ${reason}. Add no task for it.`);
  record.stopped = [...(record.stopped ?? []), ...cancelled];
}

async function steerTask(change: Change, record: IssueRecord): Promise<void> {
  if (!record.taskId) return;
  const task = await change.get(record.taskId);
  const hasEnded = task.status === 'deferred' || (task.status === 'closed' && task.resolution !== 'merged');
  if (record.order === 'start') {
    if (hasEnded) await reopenTask(change, task);
    delete record.order;
  }
  if (record.brief) await reword(change, record, task, record.brief);
  delete record.brief;

  const unread: Note[] = [];
  for (const note of record.notes ?? [])
    if (unread.length > 0 || !(await pass(change, task, note))) unread.push(note);
  record.notes = unread.length > 0 ? unread : undefined;
}

async function reword(change: Change, record: IssueRecord, task: TaskRecord, { issue, ...edits }: Brief) {
  if (issue.untrusted) await distrust(change, task);
  if (task.resolution !== 'merged') {
    await tellOfEdit(change, task, edits, false);
    await updateTask(change, task, edits);
  }
  if (((await liveFix(change, task)) ?? task).status !== 'review' && task.resolution !== 'merged') return;
  const content = `The issue was edited after the change for ${task._id} was made. Check the change against its new text.`;
  record.notes = [...(record.notes ?? []), { id: newId('msg'), sender: `issue ${issue.number}`, content }];
}

/** False if no worker would get it now. */
async function pass(
  change: Change,
  task: TaskRecord,
  { id, sender, content, untrusted }: Note,
): Promise<boolean> {
  if (!task.messages?.some(({ sentBy }) => sentBy === id)) await sendBack(change, task);
  try {
    await tell(change, task, { kind: 'tell', sender, content, now: false, sentBy: id });
  } catch (error) {
    if (error instanceof RefusedError) return false;
    throw error;
  }
  if (untrusted) await distrust(change, task);
  return true;
}

/** A change must not land, and close its issue, past something that its worker has not read. */
async function sendBack(change: Change, root: TaskRecord): Promise<void> {
  const task = (await liveFix(change, root)) ?? root;
  if (!root.issue || !isQueued(task) || !mayPushTo(root) || (await isLanding(change, task))) return;
  await leaveQueue(change, task);
  endClaim(change, task);
  await eject(change, task, { status: 'rejected', target: task.merge.target, issue: root.issue.number });
}

async function distrust(change: Change, root: TaskRecord): Promise<void> {
  for (const task of [root, await liveFix(change, root)]) if (task?.issue) task.issue.untrusted = true;
}

async function steerGoal(change: Change, record: IssueRecord, planId: string): Promise<void> {
  const { store, session } = change;
  const { brief, stopped, order } = record;
  const tasks = await change.find({ planId });
  if (order === 'start') {
    await store.plans.updateOne({ _id: planId }, { $unset: { withdrawn: '' } }, { session });
    for (const task of tasks)
      if (task.resolution === 'cancelled' && stopped?.includes(task._id)) await reopenTask(change, task);
    const isUnderWay = tasks.some(({ status }) => status !== 'closed') || record.mail !== undefined;
    if (stopped ?? !isUnderWay)
      post(
        record,
        `The goal of the plan ${planId} is asked for again. Add what the plan lacks, and double no task.`,
      );
    delete record.stopped;
    delete record.order;
  }
  if (record.stopped) return;

  const { notes = [] } = record;
  if (brief) {
    const { title, description } = brief;
    await store.plans.updateOne({ _id: planId }, { $set: { title, description } }, { session });
    post(record, describeGoal(planId, brief, true));
  }
  if (brief?.issue.untrusted === true || notes.some(({ untrusted }) => untrusted)) {
    await store.plans.updateOne({ _id: planId }, { $set: { 'issue.untrusted': true } }, { session });
    for (const task of tasks) await distrust(change, task);
  }
  for (const note of notes) {
    post(
      record,
      `On the goal of the plan ${planId}, whose unfinished tasks are told too:\n\n${note.content}`,
    );
    for (const task of tasks) await pass(change, task, note);
  }
  delete record.brief;
  delete record.notes;
}
