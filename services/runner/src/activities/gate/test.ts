import type { Evidence } from '@steward/api/internal/task/v1/gate';
import { runCommand, type CommandResult } from '@steward/process';
import { failureReader, filesIn } from '@steward/test-evidence';
import type { Context } from '../../host';
import {
  succeeded,
  withGateWorkspace,
  type GateCheckout,
  type GateRequest,
  type Shell,
} from '../../workspace';
import { gatherEvidence, readOptions, type GateJob } from './evidence';

/** Runs the setup and the gate on a commit. `gate` is unset if the setup failed. Throws if it is stopped. */
export function testCommit(context: Context, request: GateRequest) {
  return withGateWorkspace(context, request, (shell) => runTests(shell, request));
}

/** As `testCommit`, and reads a failure while its files are still there. */
export async function testCandidate(context: Context, job: GateJob) {
  const reader = failureReader();
  let evidence: Evidence | undefined;
  async function examine(
    checkout: GateCheckout,
    outcome: CommandResult['outcome'] | 'not-begun',
  ): Promise<void> {
    evidence = await gatherEvidence(context, job, checkout, () => {
      const files = filesIn(checkout.path);
      const options = {
        files,
        ...readOptions(job, checkout),
        ...(outcome === 'not-begun' && { since: Infinity }),
      };
      const failure = reader.finish(options);
      return { failure: { ...failure, otherFailure: failure.otherFailure || outcome !== 'exited' }, files };
    });
  }
  const steps = await withGateWorkspace(
    context,
    job,
    async (shell, checkout) => {
      const onOutput = (text: string) => {
        job.onOutput?.(text);
        reader.write(text);
      };
      const result = await runTests({ ...shell, onOutput }, job);
      if (result.failure !== undefined) await examine(checkout, result.outcome);
      return result;
    },
    ({ output }, checkout) => {
      reader.write(output);
      return examine(checkout, 'not-begun');
    },
  );
  return { ...steps, evidence };
}

async function runTests(shell: Shell, { settings, signal }: GateRequest) {
  const { test: command, testTimeoutMs: timeoutMs } = settings;
  const result = await runCommand({ ...shell, command, timeoutMs });
  signal.throwIfAborted();
  return { ...result, failure: gateFailure(result, timeoutMs) };
}

function gateFailure(result: CommandResult, timeoutMs: number): string | undefined {
  if (succeeded(result)) return undefined;
  if (result.outcome === 'exited') return `the gate exited with status ${result.exitCode}`;
  const limit = timeoutMs % 60_000 === 0 ? `${timeoutMs / 60_000}m` : `${timeoutMs / 1000}s`;
  return `the gate timed out after ${limit}. If it needs longer, raise --test-timeout`;
}
