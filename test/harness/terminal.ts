import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { until } from './until';

export const keys = { enter: '\r', down: '\x1b[B', clearLine: '\x15', interrupt: '\x03' };

/** A shell on a real terminal, made by util-linux's `script`. */
export function openTerminal(cwd: string, env: Record<string, string | undefined>) {
  const shell = `stty cols 200 rows 50; PS1='[status $?] ' exec bash --norc --noediting`;
  const child = spawn('script', ['--quiet', '--flush', '--command', shell, '/dev/null'], {
    cwd,
    env: { ...env, TERM: 'xterm', SHELL: '/bin/sh' },
  });
  const exited = once(child, 'exit');
  let [raw, read] = ['', 0];
  child.stdout.setEncoding('utf8').on('data', (text) => (raw += text));
  const screen = () => stripVTControlCharacters(raw).replaceAll('\r', '');

  /** Waits for this, and gives all that was shown from the last wait up to its end. */
  async function see(pattern: RegExp): Promise<string> {
    const match = await until(`the terminal shows ${pattern}`, () =>
      pattern.exec(screen().slice(read)),
    ).catch((error) => Promise.reject(new Error(`${error.message}. It shows:\n${screen().slice(read)}`)));
    const from = read;
    read += match.index + match[0].length;
    return screen().slice(from, read);
  }
  const press = (...typed: string[]) => void child.stdin.write(typed.join(''));
  const ready = see(/\[status \d+\] /);

  return {
    see,
    press,
    raw: () => raw,
    async type(line: string) {
      await ready;
      press(line, keys.enter);
      await see(/\n/);
    },
    /** Waits for the shell's prompt. */
    async finished() {
      const shown = await see(/\[status \d+\] /);
      return { shown, status: Number(/(\d+)\] $/.exec(shown)![1]) };
    },
    async close() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
