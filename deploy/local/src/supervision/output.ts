import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { appendToLog } from './log';

const REMEMBERED_LENGTH = 128 * 1024;
const EXCERPT_LINES = 12;
const EXCERPT_LINE_LENGTH = 600;

export interface Output {
  /** Whether the process has printed this. The pattern is watched for from the first call on. */
  hasSaid: (pattern: RegExp) => boolean;
  /** The lines most likely to explain why it ended. */
  excerpt: () => string;
  close: () => Promise<void>;
}

/** Copies a child's output to a log, line by line, so that writers who share the log do not cut in. */
export function captureOutput(child: ChildProcess, logPath: string): Output {
  const streams = [child.stdout, child.stderr].filter((stream) => stream !== null);
  const closed = new Promise((resolve) => child.once('close', resolve));
  let recent = '';
  let awaited: RegExp | undefined;
  let seen = false;

  function write(lines: string): void {
    appendToLog(logPath, lines);
    seen ||= awaited?.test(lines) ?? false;
    recent = (recent + lines).slice(-REMEMBERED_LENGTH);
  }
  for (const stream of streams) {
    let partial = '';
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      const text = partial + chunk;
      const cut = text.length > REMEMBERED_LENGTH ? text.length : text.lastIndexOf('\n') + 1;
      if (cut > 0) write(text.slice(0, cut));
      partial = text.slice(cut);
    });
    stream.on('end', () => partial && write(`${partial}\n`));
  }

  return {
    hasSaid(pattern) {
      awaited = pattern;
      return (seen ||= pattern.test(recent));
    },
    excerpt() {
      const lines = recent.split('\n').filter((line) => line.trim() !== '');
      // MongoDB buries the cause under its shutdown messages, but marks it as an error or fatal.
      const errors = lines.filter((line) => /"s":"[EF]"/.test(line));
      return (errors.length > 0 ? errors.slice(0, EXCERPT_LINES / 2) : lines.slice(-EXCERPT_LINES))
        .map((line) => `  ${line.slice(0, EXCERPT_LINE_LENGTH)}`)
        .join('\n');
    },
    async close() {
      await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
      for (const stream of streams) stream.destroy();
    },
  };
}
