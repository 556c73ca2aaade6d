import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { RefusedError } from '@steward/api';
import { requireGit } from '@steward/git';
import { thisBuild, toolsFolder } from '@steward/local-access';
import { endProcess } from '@steward/process';
import { SUPERVISOR_GRACE_MS } from './down';
import { describeProblems, status, type StackStatus } from './health/status';
import { otherBuild, whyTooOld } from './home/build';
import { createHome, layout, logPath } from './home/layout';
import { lockHolder } from './home/lock';
import { adoptServiceSettings, missingFrom, stackSettings } from './home/settings';
import { readState } from './home/state';
import { ensureServers, type ServerPaths } from './install/ensure';
import type { SupervisorMessage } from './supervision/messages';
import type { StackOptions } from './supervision/stack';

/** Longer than the longest pause between restarts, plus a start. */
const RECOVERY_MS = 30_000;
/** Longer than a start or a stop may take before its supervisor gives up. */
const TRANSITION_MS = 200_000;

export interface UpOptions {
  home: string;
  /** The gateway's port, 0 for any free one. By default that of the home's last run, at first 7420. */
  port?: number;
  onProgress?: (message: string) => void;
}

/** Throws unless this program can run the home's stack. Returns the servers, which it installs if need be. */
export async function checkStart(home: string, onProgress: UpOptions['onProgress']): Promise<ServerPaths> {
  const tooOld = whyTooOld(home);
  if (tooOld) throw new RefusedError(tooOld);
  await requireGit();
  return ensureServers(onProgress);
}

/**
 * Starts the home's stack unless it is running, and returns once it is healthy. It outlives this process.
 * One of an earlier version or another build is restarted.
 */
export async function up({ home, port, onProgress }: UpOptions): Promise<StackStatus> {
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port <= 65535)) {
    throw new Error(`the port must be a whole number from 0 to 65535, not ${port}`);
  }
  createHome(home);
  adoptServiceSettings(home);
  const paths = layout(home);
  const settings = await stopOtherBuild(home, onProgress);
  let waitingSince = performance.now();
  let phase: string | undefined;
  for (;;) {
    if (!lockHolder(paths.lock)) {
      const programs = await checkStart(home, onProgress);
      await launchSupervisor({ home: paths.root, port, programs }, settings, onProgress);
    }
    const current = await status(home);
    const state = readState(home);
    if (current.healthy) {
      if (port && port !== state?.ports.gateway) {
        onProgress?.(`The stack is already running on another port. To move it, run \`steward down\` first.`);
      }
      return current;
    }
    if (state?.phase !== phase) [phase, waitingSince] = [state?.phase, performance.now()];
    if (performance.now() - waitingSince > (phase === 'running' ? RECOVERY_MS : TRANSITION_MS)) {
      throw new Error(
        `the stack is running but unwell (${describeProblems(current)}). See ${paths.logs}, or run \`steward down\` and \`steward up\`.`,
      );
    }
    await sleep(100);
  }
}

/** Returns the settings of the stack that it stopped. */
async function stopOtherBuild(home: string, onProgress: UpOptions['onProgress']): Promise<NodeJS.ProcessEnv> {
  const other = otherBuild(home);
  if (!other) return {};
  const { version } = thisBuild();
  if (other.isNewer) {
    onProgress?.(`The running stack is ${other.name}, and stays. Upgrade this command, which is ${version}.`);
    return {};
  }
  // A stack that works is stopped only once the new one has all that it needs.
  await checkStart(home, onProgress);
  onProgress?.(`The running stack is ${other.name}. Restarting it as ${version}; its work is saved first`);
  await endProcess(other.supervisor, SUPERVISOR_GRACE_MS);
  return missingFrom(process.env, other.settings ?? {});
}

/** Returns when the stack is ready, or when another supervisor turns out to have the home. */
async function launchSupervisor(
  options: StackOptions,
  settings: NodeJS.ProcessEnv,
  onProgress: UpOptions['onProgress'],
): Promise<void> {
  const script = fileURLToPath(new URL('./supervisor.js', import.meta.url));
  const log = openSync(logPath(options.home), 'a', 0o600);
  const child = spawn(process.execPath, [script, JSON.stringify(options)], {
    cwd: options.home,
    env: {
      ...settings,
      ...process.env,
      STEWARD_TOOLS_DIR: settings.STEWARD_TOOLS_DIR ?? toolsFolder(options.home),
      ...stackSettings(process.env),
      STEWARD_HOME: options.home,
    },
    detached: true,
    stdio: ['ignore', 'ignore', log, 'ipc'],
  });
  closeSync(log);
  try {
    await new Promise<void>((resolve, reject) => {
      let failure = `the supervisor ended unexpectedly. See ${logPath(options.home)}.`;
      child.on('message', (message: SupervisorMessage) => {
        if (message.kind === 'progress') onProgress?.(message.text);
        else if (message.kind === 'failed') failure = message.text;
        else resolve();
      });
      child.once('error', reject);
      child.once('close', () => reject(new Error(failure)));
    });
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}
