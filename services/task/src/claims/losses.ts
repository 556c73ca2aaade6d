import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { deferTask } from '../tasks/withdraw';

const MOST_RESUMES = 1;

/** For a task whose claim has just been ended against its holder's will. It is resumed once, and then the cause is sought. */
export async function countLoss(change: Change, task: TaskRecord, detail: string): Promise<void> {
  const losses = task.losses ?? 0;
  if (losses < MOST_RESUMES) {
    task.losses = losses + 1;
    task.resumeCount++;
    return;
  }
  task.undiagnosedSince = new Date();
  await deferTask(
    change,
    task,
    'resumes_spent',
    `it was resumed ${losses === 1 ? 'once' : `${losses} times`}, and then ${detail}`,
  );
}

export async function orphan(change: Change, task: TaskRecord, detail: string): Promise<void> {
  task.incident = { kind: 'lost_session', detail, since: new Date() };
  change.emit(task, 'task_orphaned');
  await countLoss(change, task, detail);
}
