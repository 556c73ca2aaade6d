import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { mkdtemp, readdir, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cleanEnv } from './programs';
import { pathWithSandbox } from './sandbox';

/** A temporary folder with programs running in it, all of which `clear` removes. */
export async function sandpit() {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'steward-test-')));
  const children: ChildProcess[] = [];

  async function endPrograms() {
    const running = children.splice(0).filter((it) => it.exitCode === null && it.signalCode === null);
    await Promise.all(running.map((child) => (child.kill('SIGKILL'), once(child, 'exit'))));
  }

  return {
    dir,
    endPrograms,
    start(name: string, program: string, args: string[], env: Record<string, string> = {}) {
      const log = openSync(join(dir, `${name}.log`), 'a');
      const child = spawn(program, args, {
        cwd: dir,
        env: { ...cleanEnv(dir), PATH: pathWithSandbox, ...env },
        stdio: ['ignore', log, log],
      });
      closeSync(log);
      children.push(child);
      return child;
    },
    /** For a failure's message. */
    async logs() {
      const names = (await readdir(dir)).filter((name) => name.endsWith('.log'));
      const tail = async (name: string) =>
        `${name}:\n${(await readFile(join(dir, name), 'utf8')).slice(-1000)}`;
      return (await Promise.all(names.map(tail))).join('\n');
    },
    async clear() {
      await endPrograms();
      await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type Sandpit = Awaited<ReturnType<typeof sandpit>>;
