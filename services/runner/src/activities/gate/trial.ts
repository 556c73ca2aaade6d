import { describeRefusal, usefulPart } from '@steward/process';
import type { TrialCheck, TrialInput } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { tries, type Context } from '../../host';
import { SandboxError, type StepResult } from '../../workspace';
import { testCommit } from './test';

const EXCERPT_BYTES = 2048;

/** Runs the setup, whatever is cached, and the gate, for `project check`. */
export async function tryGate(context: Context, { projectId, commit }: TrialInput): Promise<TrialCheck[]> {
  const signal = Activity.current().cancellationSignal;
  const settings = await context.peers.mirror.getRunSettings({ projectId, purpose: 'gate' });
  const { target } = await context.getProject(projectId);
  const job = {
    projectId,
    commit,
    baseCommit: commit,
    target,
    tries: tries(),
    settings,
    signal,
    isTrial: true,
  };
  const { setup, gate } = await testCommit(context, job).catch((error: unknown) => {
    if (error instanceof SandboxError)
      return {
        setup: { failure: error.message, output: '', durationMs: 0, refusedHosts: [] },
        gate: undefined,
      };
    throw error;
  });
  const refused = [...new Set([setup, gate].flatMap((step) => step?.refusedHosts ?? []))];
  const ok = (gate ?? setup).failure === undefined;
  const detail = `${ok ? 'nothing failed for it. ' : ''}${describeRefusal(refused)}`;
  return [
    toCheck('setup', setup, settings.setup === '' ? 'there is no setup command' : 'the setup command passed'),
    ...(gate ? [toCheck('gate', gate, 'the gate passed')] : []),
    ...(refused.length > 0 ? [{ name: 'network' as const, ok, detail, durationMs: 0 }] : []),
  ];
}

function toCheck(
  name: TrialCheck['name'],
  { failure, output, durationMs }: StepResult,
  passed: string,
): TrialCheck {
  const detail = failure === undefined ? passed : `${failure}\n${usefulPart(output, EXCERPT_BYTES)}`.trim();
  return { name, ok: failure === undefined, detail, durationMs };
}
