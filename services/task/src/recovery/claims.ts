import { NotFoundError } from '@steward/api';
import type { Finding } from '@steward/api/agent_registry/v1/run';
import { formatDuration } from '@steward/duration';
import { releaseClaim } from '../claims/holding';
import { grantGrace, lastProgress } from '../claims/leases';
import { countLoss } from '../claims/losses';
import { adopt, findDelivery, syncBranch } from '../claims/work';
import { steward, type Context } from '../context';
import { changeTask } from '../tasks/change';
import type { Incident } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { toFinding, type Pass } from './pass';

/** Takes tasks from holders that are alive and make no progress. Returns only what a dry run would do. */
export async function recoverClaims(context: Context, pass: Pass): Promise<Finding[]> {
  const { store } = context;
  const { cluster, project, now } = pass;
  // A laptop that has just woken may get here before the sweeper does.
  await grantGrace(store, now);
  const cutoff = new Date(now.getTime() - project.stuckAfterMs);
  const stuck = await store.tasks
    .find(
      { cluster, projectId: project.id, status: 'in_progress', $expr: { $lt: [lastProgress, cutoff] } },
      { hint: 'listing' },
    )
    .toArray();
  if (pass.dryRun) return stuck.map((task) => toFinding(task, incidentOf(task, pass), now));
  for (const task of stuck) await reopen(context, pass, task, cutoff);
  return [];
}

function incidentOf({ claim, updatedAt }: TaskRecord, { now, runId }: Pass): Incident {
  const since = claim?.progressAt && claim.progressAt > updatedAt ? claim.progressAt : updatedAt;
  const idle = formatDuration(now.getTime() - since.getTime());
  return { kind: 'stuck_task', since, runId, detail: `${claim?.agent ?? ''} made no progress for ${idle}` };
}

async function reopen(context: Context, pass: Pass, seen: TaskRecord, cutoff: Date): Promise<void> {
  // A session saves its own work when it is told to stop. An outside agent's is what it has pushed.
  const delivery = seen.claim?.bySession
    ? undefined
    : await findDelivery(context, seen).catch((error: unknown) => {
        if (!(error instanceof NotFoundError)) throw error;
      });
  const reopened = await changeTask(context.store, steward(pass.cluster), seen._id, async (task, change) => {
    const { claim } = task;
    const incident = incidentOf(task, pass);
    if (!claim || task.fence !== seen.fence || incident.since >= cutoff) return;
    if (delivery?.work?.differs) adopt(task, delivery, claim.agent);
    releaseClaim(change, task);
    task.incident = incident;
    change.record(task, 'stuck', incident.detail);
    await countLoss(change, task, incident.detail);
  });
  if (reopened.commit !== seen.commit) await syncBranch(context, reopened);
}
