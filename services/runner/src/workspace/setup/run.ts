import { runCommand } from '@steward/process';
import { hasSubmodules, withoutTracked, writeCopiedFiles, type SubmoduleFailure } from '../checkout/contents';
import type { Shell } from '../shell';
import { SETUP_TIMEOUT_MS, setUp, setupFailure, type Setup, type SetupJob } from './setup';

export interface SetupRequest extends Omit<SetupJob, 'run' | 'signal'> {
  shell: Shell & { signal: AbortSignal };
  /** Calls `initSubmodules`, and decides what a failure of the network means. */
  getSubmodules: () => Promise<SubmoduleFailure | undefined>;
  /** Runs around the setup command. */
  around?: (install: () => Promise<Setup>) => Promise<Setup>;
}

/** How a setup or a gate's command went. */
export interface StepResult {
  /** One line. Unset if it passed. */
  failure?: string;
  output: string;
  durationMs: number;
  refusedHosts?: string[];
}

export interface SetupResult extends StepResult, Pick<Setup, 'installed' | 'filters'> {
  /** The paths of the project's copied files. */
  copied: string[];
  /** Whether the setup's command was run. */
  hasRun?: boolean;
}

/** Gives a new checkout its submodules and copied files, and runs the project's setup. Throws if it is stopped. */
export async function runSetup(request: SetupRequest): Promise<SetupResult> {
  const { checkout, settings, shell, getSubmodules, around } = request;
  const { signal } = shell;
  const files = await withoutTracked(checkout, settings.files);
  const copied = Object.keys(files);
  const refusal = hasSubmodules(checkout) ? await getSubmodules() : undefined;
  await writeCopiedFiles(checkout, files);
  signal.throwIfAborted();
  if (refusal !== undefined) {
    shell.onOutput?.(`${refusal.output}\n`);
    return { copied, failure: 'the submodules could not be checked out', durationMs: 0, ...refusal };
  }
  const run = (command: string) => runCommand({ ...shell, command, timeoutMs: SETUP_TIMEOUT_MS });
  const install = () => setUp({ ...request, settings: { ...settings, files }, signal, run });
  const { outcome, ran, installed, filters } = await (around ? around(install) : install());
  signal.throwIfAborted();
  const failure = outcome === 'failed' ? setupFailure(ran) : undefined;
  const { output = '', durationMs = 0, refusedHosts = installed?.refusedHosts } = ran ?? {};
  return { copied, installed, filters, failure, output, durationMs, refusedHosts, hasRun: ran !== undefined };
}
