import { present } from '@steward/api';
import type { gate, GateInput, GateTimers } from '@steward/workflows';
import { projectStore, remoteOf } from '../../workspace/checkout/stores';
import { ignoreDuplicate, promptly, workflowId, workflowOptions, type Context } from '../../host';
import { signed } from './signature';

export const gateTimers: GateTimers = { heartbeatMs: 10_000 };

/** Has some runner run the gate and report it. Safe to repeat, even after the gate has ended. Returns its workflow's id. */
export async function startGate(context: Context, input: GateInput): Promise<string> {
  const { temporal, cluster } = context;
  const id = gateWorkflowId(cluster, input);
  // This overlaps Temporal's steps. Whichever runner gets the gate fetches again if it must, and reports a failure.
  prefetch(context, input).catch(() => undefined);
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

async function prefetch(context: Context, { projectId, commit }: GateInput): Promise<void> {
  const { project } = await context.peers.projects.getProject({ project: projectId });
  const { clone } = projectStore(context, projectId, 'gate');
  await clone.fetch(remoteOf(context, present(project).gitPath), [commit]);
}

function gateWorkflowId(
  cluster: string,
  { projectId, tree, gateDigest, attempt, gateId }: GateInput,
): string {
  return workflowId(cluster, 'gate', projectId, tree.slice(0, 12), gateDigest.slice(0, 8), attempt, gateId);
}
