import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Puts a `systemctl` or `launchctl` into `bin` that notes its arguments and then runs `script`. Returns its calls. */
export function scriptedManager(bin: string, program: string, script = ''): () => string[] {
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, program), `#!/bin/sh\necho "$*" >> "$0.calls"\n${script}\n`, { mode: 0o755 });
  return () =>
    readFileSync(join(bin, `${program}.calls`), 'utf8')
      .trim()
      .split('\n');
}

/** A unit's variables and commands, read by systemd's rules for quotes, `%` and `$`. */
export function readUnit(file: string) {
  const wordsOf = (key: string) =>
    [...readFileSync(file, 'utf8').matchAll(new RegExp(`^${key}=(.*)`, 'gm'))]
      .flatMap(([, line]) => line!.match(/"(\\.|[^"])*"/g) ?? [])
      .map((word): string => JSON.parse(word).replace(/%(.?)/g, (_, next) => (next === '%' ? '%' : '')));
  const command = (key: string) => {
    const [program, ...args] = wordsOf(key);
    return [
      program!,
      args.map((arg) => arg.replace(/\$(\$|\{\w*\})/g, (_, next) => (next === '$' ? '$' : ''))),
    ] as const;
  };
  const env = Object.fromEntries(wordsOf('Environment').map((word) => word.split(/=(.*)/, 2)));
  return { env, start: command('ExecStart'), stop: command('ExecStop') };
}
