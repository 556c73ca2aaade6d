import { setTimeout as sleep } from 'node:timers/promises';
import { endProcess, startProcess, type ProcessIdentity } from '@steward/process';
import { STOP_GRACE_MS } from '../home/state';
import { captureOutput, type Output } from './output';

const READY_WITHIN_MS = 120_000;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 10_000;
/** A process that lived this long has recovered, and its next restart is prompt again. */
const STABLE_AFTER_MS = 30_000;
const TRIES_FOR_A_PORT = 4;
const STUCK_CHECK_MS = 1000;
const STUCK_CHECKS = 3;

export interface Launch {
  program: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Polled until it is true. What it throws is the reason given if the process never gets ready. */
  isReady: (output: Output) => Promise<boolean> | boolean;
  /** Polled from then on. If it is true several times in a row, the process is killed and started again. */
  isStuck?: () => Promise<boolean>;
}

export interface Duty {
  name: string;
  cwd: string;
  logPath: string;
  recordsDir: string;
  /** Called before every start. */
  prepare: () => Promise<Launch>;
  onProcess: (identity: ProcessIdentity | undefined) => void;
  onRestart: (reason: string) => void;
}

export interface Kept {
  /** Rejects, quoting the log, if the first start fails. It is not tried again then. */
  ready: Promise<void>;
  restart: () => void;
  stop: () => Promise<void>;
}

/** Runs a process, and starts it again with back-off whenever it ends. */
export function keepRunning(duty: Duty): Kept {
  const stopping = new AbortController();
  let life = new AbortController();
  let loop = Promise.resolve();

  const ready = new Promise<void>((resolve, reject) => {
    const progress = { wasReady: false };
    const onReady = () => {
      progress.wasReady = true;
      resolve();
    };
    async function run(): Promise<void> {
      for (let failures = 0; !stopping.signal.aborted; failures++) {
        const began = performance.now();
        life = new AbortController();
        const { reason, log } = await live(duty, life.signal, onReady).catch((error: unknown) => ({
          reason: `could not be run: ${(error as Error).message}`,
          log: '',
        }));
        if (life.signal.aborted) continue;
        const lostItsPort =
          /address already in use|can't set \S+ port/i.test(log) && failures < TRIES_FOR_A_PORT;
        if (!progress.wasReady && !lostItsPort) {
          throw new Error(
            `${duty.name} did not start: it ${reason}.${log && ` From ${duty.logPath}:\n${log}`}`,
          );
        }
        if (performance.now() - began > STABLE_AFTER_MS) failures = 0;
        const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS);
        duty.onRestart(`${duty.name} ${reason}; starting it again in ${pauseMs}ms`);
        await sleep(pauseMs, undefined, { signal: life.signal }).catch(() => undefined);
      }
      throw new Error(`${duty.name} was stopped before it was ready`);
    }
    loop = run().catch(reject);
  });

  return {
    ready,
    restart: () => life.abort(),
    stop() {
      stopping.abort();
      life.abort();
      return loop;
    },
  };
}

/** One life of the process: until it exits, fails to get ready or is asked to end. */
async function live(
  duty: Duty,
  end: AbortSignal,
  onReady: () => void,
): Promise<{ reason: string; log: string }> {
  const { program, args, env = {}, isReady, isStuck } = await duty.prepare();
  end.throwIfAborted();
  const { child, identity, endAll } = await startProcess({
    program,
    args,
    env,
    cwd: duty.cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
    recordsDir: duty.recordsDir,
  });
  const output = captureOutput(child, duty.logPath);
  const over = new Promise<string>((resolve) => {
    child.once('exit', (code, signal) =>
      resolve(signal ? `was ended by ${signal}` : `exited with status ${code ?? 0}`),
    );
    end.addEventListener('abort', () => resolve('was stopped'));
  });

  async function killIfStuck(check: () => Promise<boolean>): Promise<string> {
    let inARow = 0;
    while (inARow < STUCK_CHECKS && !end.aborted && child.exitCode === null && child.signalCode === null) {
      await sleep(STUCK_CHECK_MS, undefined, { ref: false });
      inARow = (await check().catch(() => false)) ? inARow + 1 : 0;
    }
    if (inARow < STUCK_CHECKS) return over;
    // It would not act on SIGTERM.
    child.kill('SIGKILL');
    return 'has stopped working';
  }

  async function watch(): Promise<string> {
    const deadline = performance.now() + READY_WITHIN_MS;
    let obstacle = '';
    while (performance.now() < deadline) {
      try {
        const answer = await Promise.race([over, isReady(output)]);
        if (typeof answer === 'string') return answer;
        if (answer) {
          onReady();
          return await Promise.race([over, isStuck ? killIfStuck(isStuck) : over]);
        }
      } catch (error) {
        obstacle = ` (${(error as Error).message})`;
      }
      await sleep(50);
    }
    return `was not ready within ${READY_WITHIN_MS / 1000}s${obstacle}`;
  }

  let reason: string;
  try {
    duty.onProcess(identity);
    reason = await watch();
  } finally {
    await endProcess(identity, STOP_GRACE_MS);
    await endAll();
    await output.close();
    duty.onProcess(undefined);
  }
  return { reason, log: output.excerpt() };
}
