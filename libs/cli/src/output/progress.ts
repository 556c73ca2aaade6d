import { isTerminal, paint } from './colour';

const BAR = 20;
const LOG_EVERY_MS = 5000;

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
