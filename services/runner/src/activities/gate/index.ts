import type { gate, GateInput, GateTimers } from '@steward/workflows';
import { ignoreDuplicate, promptly, workflowId, workflowOptions, type Context } from '../../host';
import { signed } from './signature';

export const gateTimers: GateTimers = { heartbeatMs: 10_000 };

/** Has some runner run the gate and report it. Safe to repeat, even after the gate has ended. Returns its workflow's id. */
export async function startGate(context: Context, input: GateInput): Promise<string> {
  const { temporal, cluster } = context;
  const id = gateWorkflowId(cluster, input);
  await promptly(temporal, () =>
    temporal.workflow.start<typeof gate>('gate', {
      ...workflowOptions(cluster, id, input),
      // One that was terminated has reported nothing, and is run again.
      workflowIdReusePolicy: 'ALLOW_DUPLICATE_FAILED_ONLY',
      requestEagerStart: true,
      args: [signed(context, input), gateTimers],
    }),
  ).catch(ignoreDuplicate);
  return id;
}

function gateWorkflowId(
  cluster: string,
  { projectId, tree, gateDigest, attempt, gateId }: GateInput,
): string {
  return workflowId(cluster, 'gate', projectId, tree.slice(0, 12), gateDigest.slice(0, 8), attempt, gateId);
}
