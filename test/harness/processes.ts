import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './programs';

// A test's services end before V8's eager optimising and parallel collection have paid for themselves.
// The benchmarks run outside Jest, and so with V8's defaults. Later versions of V8 have other flags.
const v8Flags =
  process.env.STEWARD_TEST_POOL && process.version.startsWith('v20.')
    ? [
        '--interrupt-budget=300000',
        '--no-turbo-inlining',
        '--no-flush-bytecode',
        '--single-threaded-gc',
        '--min-semi-space-size=32',
        '--max-semi-space-size=64',
        '--initial-old-space-size=400',
      ]
    : [];

/** One `steward serve` process, which a test may kill, freeze and start again. */
export function serviceProcess(
  service: string,
  env: Record<string, string>,
  logPath: string,
  dist = join(root, 'dist'),
) {
  let child: ChildProcess | undefined;
  const running = () => child?.exitCode === null && child.signalCode === null;

  async function end(signal: NodeJS.Signals) {
    if (!child || !running()) return;
    const exited = once(child, 'exit');
    child.kill('SIGCONT');
    child.kill(signal);
    await exited;
  }

  return {
    env,
    logPath,
    running,
    get pid() {
      return child!.pid!;
    },
    start() {
      if (running()) return;
      const log = openSync(logPath, 'a');
      child = spawn(process.execPath, [...v8Flags, join(dist, 'host.js'), service], {
        env,
        stdio: ['ignore', log, log],
      });
      closeSync(log);
    },
    kill: () => end('SIGKILL'),
    stop: () => end('SIGTERM'),
  };
}
