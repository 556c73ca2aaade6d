import { runCommand, type CommandResult } from '@steward/process';
import type { Context } from '../../host';
import { succeeded, withGateWorkspace, type GateRequest } from '../../workspace';

/** Runs the setup and the gate on a commit. `gate` is unset if the setup failed. Throws if it is stopped. */
export function testCommit(context: Context, request: GateRequest) {
  const { test: command, testTimeoutMs: timeoutMs } = request.settings;
  return withGateWorkspace(context, request, async (shell) => {
    const result = await runCommand({ ...shell, command, timeoutMs });
    request.signal.throwIfAborted();
    return { ...result, failure: gateFailure(result, timeoutMs) };
  });
}

function gateFailure(result: CommandResult, timeoutMs: number): string | undefined {
  if (succeeded(result)) return undefined;
  if (result.outcome === 'exited') return `the gate exited with status ${result.exitCode}`;
  const limit = timeoutMs % 60_000 === 0 ? `${timeoutMs / 60_000}m` : `${timeoutMs / 1000}s`;
  return `the gate timed out after ${limit}. If it needs longer, raise --test-timeout`;
}
