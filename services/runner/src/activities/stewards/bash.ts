import { runCommand, type CommandResult } from '@steward/process';
import { withSteward } from '../agent/context';
import type { Context } from '../../host';
import type { Shell } from '../../workspace';
import type { Workplace } from './workplace';

// The text reaches bash as a value, so nothing in it is read twice.
const BASH = 'exec bash --noprofile --norc -O extglob -eo pipefail -c "$STEWARD_STEP_COMMAND" step';

/** How a run's commands are run. */
export function shellOf(
  context: Context,
  { turn, token, workspace, settings, slot, signal }: Workplace,
  env: Record<string, string> = {},
): Shell {
  return {
    ...workspace.shell,
    env: withSteward(context, { ...settings.env, ...slot, ...env }, turn.projectId, token),
    signal,
  };
}

/** Runs a script in a run's worktree, with its output in the transcript. Throws if the run is stopped. */
export async function runInBash(
  context: Context,
  place: Workplace,
  { command, timeoutMs, env }: { command: string; timeoutMs: number; env?: Record<string, string> },
): Promise<CommandResult> {
  const result = await runCommand({
    ...shellOf(context, place, { ...env, STEWARD_STEP_COMMAND: command }),
    command: BASH,
    timeoutMs,
    onOutput: (text) => place.reporter.write('output', text),
  });
  place.signal.throwIfAborted();
  return result;
}
