import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';
import { deferTask } from '../tasks/withdraw';

/** The wait after each failed session. A task that fails once more than this has waits is deferred. */
const BACK_OFF_MS = [2000, 8000];

const failed = { attempts_spent: 'attempts failed', no_verdict: 'reviews gave no verdict' };

export function spendAttempt(change: Change, task: TaskRecord, note: string): Promise<void> {
  return backOff(change, task, ++task.attempts, 'attempts_spent', note);
}

export async function backOff(
  change: Change,
  task: TaskRecord,
  failures: number,
  cause: keyof typeof failed,
  note: string,
): Promise<void> {
  const wait = BACK_OFF_MS[failures - 1];
  if (wait !== undefined) {
    task.backOffUntil = new Date(Date.now() + wait);
    task.notBefore ??= task.backOffUntil;
    return;
  }
  const [firstLine = ''] = note.trim().split('\n');
  await deferTask(change, task, cause, `${failures} ${failed[cause]}. The last: ${firstLine.slice(0, 300)}`);
}
