import { programsNamedBy, runCommand, type CommandResult } from '@steward/process';
import { widen } from '../../workspace';
import type { RunContext } from './workspace';

// The text reaches bash as a value, so nothing in it is read twice.
const BASH = 'exec bash --noprofile --norc -O extglob -eo pipefail -c "$STEWARD_STEP_COMMAND" step';

interface Script {
  command: string;
  timeoutMs: number;
  env?: Record<string, string>;
  /** Its sandbox may also reach these. */
  hosts?: string[];
}

/** Runs a script in a run's worktree, with its output in the transcript. Throws if the run is stopped. */
export async function runInBash(
  { shell, reporter, signal }: RunContext,
  { command, timeoutMs, env, hosts }: Script,
): Promise<CommandResult> {
  const result = await runCommand({
    ...shell,
    sandbox: shell.sandbox && widen(shell.sandbox, { readable: programsNamedBy(command), hosts }),
    command: BASH,
    env: { ...shell.env, ...env, STEWARD_STEP_COMMAND: command },
    timeoutMs,
    onOutput: (text) => reporter.write('output', text),
  });
  signal.throwIfAborted();
  return result;
}
