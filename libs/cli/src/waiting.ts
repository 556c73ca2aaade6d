import { StewardError, type Task, type WaitOptions, type WaitProgress, type WaitResult } from '@steward/sdk';
import type { Invocation } from './invocation';
import { isTerminal, paint } from './output/colour';
import { sanitize, plain } from './output/text';
import { duration } from './output/time';
import { obstaclesIn } from './queue/render';
import { progressLine, renderTasks } from './tasks/render';

const MOST_LINES_AT_ONCE = 20;
const QUEUE_CHECK_MS = 3000;

/** Runs a wait with its progress on standard error, and then prints the tasks and what went wrong. */
export async function showWait(
  cli: Invocation,
  timeoutMs: number | undefined,
  wait: (options: WaitOptions) => Promise<WaitResult>,
): Promise<void> {
  const progress = startProgress(cli);
  const { outcome, tasks, problems } = await wait({ timeoutMs, onProgress: progress.update }).finally(
    progress.stop,
  );
  if (outcome !== 'succeeded') cli.answerNo();
  cli.print(tasks, (awaited) => renderTasks(awaited, 'Nothing was waiting.'));
  if (outcome === 'timed_out') process.stderr.write(`Timed out after ${duration(timeoutMs ?? 0)}.\n`);
  for (const { message } of problems) process.stderr.write(`${plain(message)}\n`);
}

function startProgress(cli: Invocation) {
  const { stderr } = process;
  const started = Date.now();
  const shown = new Map<string, string>();
  const inReview = new Map<string, string>();
  let obstacles: string[] = [];
  let tally = '';
  let stopped = false;

  /** On a terminal the last line is a tally, which is redrawn. */
  function say(...lines: string[]): void {
    if (stopped) return;
    const text = lines.map((line) => `${line}\n`).join('');
    const elapsed = duration(Math.max(1000, Date.now() - started));
    if (!isTerminal(stderr)) stderr.write(text);
    else stderr.write(`\r\x1b[K${text}${paint('dim', tally && `${tally}, ${elapsed}`, stderr)}`);
  }

  function newsOf(task: Task): string[] {
    if (task.status === 'review') inReview.set(task.id, task.projectId);
    else inReview.delete(task.id);
    const line = progressLine(sanitize(task));
    if (shown.get(task.id) === line) return [];
    shown.set(task.id, line);
    return [line];
  }

  /** A held queue changes no task, so the wait alone would be silent about it. */
  async function checkQueues(): Promise<void> {
    const projects = [...new Set(inReview.values())];
    try {
      const queues = await Promise.all(projects.map((id) => cli.cluster().forProject(id).getQueue()));
      // A fix waits in its task's place, and the task itself says only how it failed.
      const waiting = queues
        .flatMap(({ entries }) => entries)
        .filter(({ mergeStatus, fixes = '' }) => mergeStatus === 'awaiting_approval' && inReview.has(fixes));
      const current = [
        ...sanitize(queues).flatMap(obstaclesIn),
        ...sanitize(waiting).map(
          (it) => `${it.taskId}, the fix of ${it.fixes ?? ''}, waits for approval: ${it.detail ?? ''}`,
        ),
      ];
      say(...current.filter((line) => !obstacles.includes(line)));
      obstacles = current;
    } catch (error) {
      // The wait reports an outage itself.
      if (!stopped && !(error instanceof StewardError)) throw error;
    }
  }

  const timers = [setInterval(say, 1000), setInterval(() => void checkQueues(), QUEUE_CHECK_MS)];
  return {
    update: ({ changed, finished, total, connected }: WaitProgress) => {
      tally = `${finished} of ${total} finished`;
      const news = connected ? changed.flatMap(newsOf) : ['The stack cannot be reached. Still waiting…'];
      say(...(news.length > MOST_LINES_AT_ONCE ? [tally] : news));
    },
    stop: () => {
      timers.forEach(clearInterval);
      tally = '';
      say();
      stopped = true;
    },
  };
}
