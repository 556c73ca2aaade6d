import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { inheritedEnvironment } from './environment';
import type { Launch, SandboxedLaunch, SandboxOptions } from './sandbox/launch';
import type { Sandbox } from './sandbox/view';
import type { ProcessIdentity } from './tree/identity';
import { recordTree } from './tree/records';
import { findProcess } from './tree/table';
import { endTree, MARKER_PREFIX } from './tree/tree';

export interface ProcessOptions extends SandboxOptions {
  program: string;
  args: string[];
  cwd: string;
  /** Added to the allow-listed part of this process's environment. */
  env: NodeJS.ProcessEnv;
  stdio: StdioOptions;
  /** Where the process is noted until `endAll`, for `endRecordedProcesses`. */
  recordsDir: string;
  /** The sandbox's program is then the child, and signals to it may not reach the program: use `endAll`. */
  sandbox?: Sandbox;
}

export interface StartedProcess {
  child: ChildProcess;
  identity: ProcessIdentity;
  /** Ends the process and whatever it started. Call it even if the process has exited. */
  endAll: () => Promise<void>;
  /** Set in a sandbox. It is complete after `endAll`. */
  hindrances?: SandboxedLaunch['hindrances'];
}

/** The working directories of the programs whose `endAll` has not finished, by marker. */
const unended = new Map<string, string>();

/** Whether a program that was started in this folder, or something that it started, may still be running. */
export function isInUse(folder: string): boolean {
  return [...unended.values()].some((cwd) => `${cwd}/`.startsWith(`${folder}/`));
}

/** Starts a program in a session of its own, marked so that its descendants can be found. */
export async function startProcess(options: ProcessOptions): Promise<StartedProcess> {
  const { program, args, cwd, stdio, sandbox, recordsDir } = options;
  const marker = MARKER_PREFIX + randomBytes(12).toString('hex');
  const env: NodeJS.ProcessEnv = {
    ...inheritedEnvironment(),
    ...sandbox?.env,
    ...options.env,
    [marker]: '1',
  };
  if (sandbox?.bin && env.PATH) env.PATH = `${sandbox.bin}:${env.PATH}`;
  const plain: Launch = { program, args, cwd, env, stdio };
  // The command line starts processes too, and should not load what only a sandbox needs.
  const confined =
    sandbox && (await (await import('./sandbox/launch')).inSandbox(plain, sandbox, recordsDir, options));
  const launch = confined ?? plain;
  let child: ChildProcess;
  try {
    child = spawn(launch.program, launch.args, {
      cwd: launch.cwd,
      env: launch.env,
      stdio: launch.stdio,
      detached: true,
    });
  } catch (error) {
    confined?.release();
    throw error;
  }
  const { pid } = child;
  if (pid === undefined) {
    confined?.release();
    const [cause] = (await once(child, 'error')) as [Error];
    const reason = existsSync(cwd) ? cause.message : 'the folder does not exist';
    throw new Error(`cannot run ${program} in ${cwd}: ${reason}`, { cause });
  }
  confined?.attach(child);

  const { startTime = '', startedAt = 0 } = findProcess(pid) ?? {};
  unended.set(marker, cwd);
  async function end(): Promise<void> {
    await endTree({ marker, leader: pid, startedAt }).finally(confined?.release);
    unended.delete(marker);
  }
  try {
    const forget = recordTree(recordsDir, { pid, startTime, startedAt, marker });
    const identity = { pid, startTime };
    return { child, identity, endAll: () => end().then(forget), hindrances: confined?.hindrances };
  } catch (error) {
    await end();
    throw error;
  }
}
