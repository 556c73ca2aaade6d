import { isTerminal, paint } from './colour';
import { note, oneLine, plain } from './text';
import { duration } from './time';

const BAR = 20;
const LOG_EVERY_MS = 5000;
const FRAMES = '|/-\\';
const FRAME_MS = 150;
const REMIND_EVERY_MS = 20_000;

/**
 * Shows a long step on standard error: on a terminal as one line that is redrawn, and elsewhere as a line every
 * few seconds, so that a short one prints nothing. A `total` of 0 is not known.
 */
export function progressBar() {
  const { stderr } = process;
  let loggedAt = Date.now();
  return {
    show(label: string, done: number, total: number): void {
      const figures = [done, total].filter(Boolean).map((number) => number.toLocaleString('en'));
      const text = `${label}${done > 0 ? `: ${figures.join(' of ')}` : ''}`;
      if (isTerminal(stderr)) {
        const bar = total > 0 ? `${'█'.repeat(Math.round((BAR * done) / total)).padEnd(BAR, '░')} ` : '';
        stderr.write(`\r\x1b[K${paint('dim', bar + text, stderr)}`);
      } else if (Date.now() - loggedAt >= LOG_EVERY_MS) {
        loggedAt = Date.now();
        stderr.write(`${text}\n`);
      }
    },
    clear(): void {
      if (isTerminal(stderr)) stderr.write('\r\x1b[K');
    },
  };
}

/**
 * Shows a step whose size is not known, with the time that it has taken: on a terminal as a spinner, and elsewhere
 * as a line now and then. `say` prints a line that stays.
 */
export async function withProgress<T>(
  label: string,
  work: (say: (line: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  const isRedrawn = isTerminal(stderr);
  const [started, text] = [Date.now(), oneLine(plain(label))];
  const clear = () => isRedrawn && stderr.write('\r\x1b[K');
  let frame = 0;
  function show(): void {
    const elapsed = `… ${duration(1000 * Math.max(1, Math.round((Date.now() - started) / 1000)))}`;
    if (!isRedrawn) return note(text + elapsed);
    // A line that wraps cannot be redrawn.
    const room = Math.max(0, (stderr.columns || 80) - elapsed.length - 4);
    const spinner = paint('cyan', FRAMES.charAt(frame++ % FRAMES.length), stderr);
    stderr.write(`\r${spinner}  ${text.slice(0, room)}${elapsed}\x1b[K`);
  }
  const timer = setInterval(show, isRedrawn ? FRAME_MS : REMIND_EVERY_MS);
  try {
    return await work((line) => {
      clear();
      note(line);
    });
  } finally {
    clearInterval(timer);
    clear();
  }
}
