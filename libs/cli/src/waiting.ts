import { StewardError, type Task, type WaitOptions, type WaitProgress, type WaitResult } from '@steward/sdk';
import type { Invocation } from './invocation';
import { isTerminal, paint } from './output/colour';
import { sanitize, plain } from './output/text';
import { duration } from './output/time';
import { progressLine, renderTasks } from './tasks/render';
import { whyLine } from './tasks/why';

const MOST_LINES_AT_ONCE = 20;
const MOST_EXPLAINED = 1000;
const EXPLAIN_SOON_MS = 300;
const EXPLAIN_EVERY_MS = 3000;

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
  const explained = new Map<string, string>();
  let awaited: string[] = [];
  let isAsking = false;
  let soon: NodeJS.Timeout | undefined;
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
    const line = progressLine(sanitize(task));
    if (shown.get(task.id) === line) return [];
    shown.set(task.id, line);
    return [line];
  }

  /** What a task waits for can change while the task does not, so it is asked again and again. */
  async function explain(): Promise<void> {
    if (isAsking) return;
    isAsking = true;
    try {
      const news = new Map<string, string[]>();
      for (const why of sanitize(await cli.cluster().explainTasks(awaited.slice(0, MOST_EXPLAINED)))) {
        const line = whyLine(why);
        if (explained.get(why.taskId) !== line && why.reason !== 'closed')
          news.set(line, [...(news.get(line) ?? []), why.taskId]);
        explained.set(why.taskId, line);
      }
      const lines = [...news].map(
        ([line, [id = '', ...others]]) =>
          `${id}${others.length > 0 ? ` and ${others.length} more` : ''}  ${line}`,
      );
      const rest = lines.splice(MOST_LINES_AT_ONCE).length;
      say(...lines, ...(rest > 0 ? [`There are ${rest} more answers: see \`steward task why <id>\`.`] : []));
    } catch (error) {
      // The wait reports an outage itself.
      if (!stopped && !(error instanceof StewardError)) throw error;
    } finally {
      isAsking = false;
    }
  }

  const timers = [setInterval(say, 1000), setInterval(() => void explain(), EXPLAIN_EVERY_MS)];
  return {
    update: ({ changed, unfinished, finished, total, connected }: WaitProgress) => {
      awaited = unfinished;
      clearTimeout(soon);
      soon = setTimeout(() => void explain(), EXPLAIN_SOON_MS);
      tally = `${finished} of ${total} finished`;
      const news = connected ? changed.flatMap(newsOf) : ['The stack cannot be reached. Still waiting…'];
      say(...(news.length > MOST_LINES_AT_ONCE ? [tally] : news));
    },
    stop: () => {
      timers.forEach(clearInterval);
      clearTimeout(soon);
      tally = '';
      say();
      stopped = true;
    },
  };
}
