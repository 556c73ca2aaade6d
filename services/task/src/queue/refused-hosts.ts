import { isRefusal } from '@steward/api';
import { allowsHost, describeRefusal } from '@steward/process';
import { steward, type Context } from '../context';
import { wholeGates, type GateRecord } from '../records';
import { changeTasks, type Change } from '../tasks/change';
import { reopenTask } from '../tasks/reopen';
import type { TaskRecord } from '../tasks/task';
import { deferTask } from '../tasks/withdraw';

const RECENT_PASSES = 400;

/**
 * Hands a failed change to a person, and blames it for nothing, if its gate may have failed for want of a host.
 * A host that gates have passed without is no excuse, and nor is one that a person has seen and left closed.
 */
export async function deferIfRefused(change: Change, task: TaskRecord, gate: GateRecord): Promise<boolean> {
  const { projectId, gateDigest, refusedHosts } = gate;
  // Some tests look up a new name each time, so a person's word holds for all of a change's hosts.
  if (!refusedHosts || task.refusedHosts) return false;
  const { store, session } = change;
  const passes = await store.gates
    .find(
      { projectId, gateDigest, status: 'passed', ...wholeGates },
      { session, projection: { refusedHosts: 1 } },
    )
    .sort({ rank: -1 })
    .limit(RECENT_PASSES)
    .toArray();
  const root = task.fixes ? await change.get(task.fixes) : task;
  const known = new Set([...passes, root].flatMap((it) => it.refusedHosts ?? []));
  const wanted = refusedHosts.filter((host) => !known.has(host));
  if (wanted.length === 0) return false;

  const otherwise =
    'It then goes on by itself. If you reopen it instead, it must pass without, or is sent back to be fixed.';
  await deferTask(
    change,
    task,
    'host_refused',
    `its gate ${gate._id} failed. ${describeRefusal(wanted)}\n${otherwise}`,
  );
  [task.awaitedHosts, task.refusedHosts] = [wanted, wanted];
  return true;
}

/** Puts back in the queue the changes that were deferred for a host which the project now allows. */
export async function reopenAllowed({ store, findProject }: Context): Promise<void> {
  const projection = { cluster: 1, projectId: 1, awaitedHosts: 1 };
  const waiting = store.tasks.find({ awaitedHosts: { $exists: true }, status: 'deferred' }, { projection });
  for (const { _id, cluster, projectId, awaitedHosts = [] } of await waiting.toArray()) {
    const { sandbox, allowHost } = await findProject(cluster, projectId);
    if (sandbox && !awaitedHosts.some((host) => allowsHost(allowHost, host))) continue;
    await changeTasks(store, steward(cluster), async (change) => {
      const task = await change.get(_id);
      if (task.status !== 'deferred' || !task.awaitedHosts) return;
      // Nobody has said that it must do without the others.
      delete task.refusedHosts;
      await reopenTask(change, task);
    }).catch((error: unknown) => {
      // It stands on another change that is set aside.
      if (!isRefusal(error, 'withheld', 'stale_fix')) throw error;
    });
  }
}
