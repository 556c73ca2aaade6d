import type { Finding } from '@steward/api/agent_registry/v1/run';
import { formatDuration } from '@steward/duration';
import { steward } from '../context';
import { restartMerges } from '../queue/restart';
import type { QueueRecord } from '../records';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';
import type { Incident } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { toFinding, type Pass } from './pass';

/** Has the queue start again what it has been testing or pushing for too long. Returns only what a dry run would do. */
export async function recoverMerges(store: Store, pass: Pass): Promise<Finding[]> {
  const { cluster, project, runId, now } = pass;
  const scope = { cluster, projectId: project.id };
  const [moving, gates, queues, settings] = await Promise.all([
    store.tasks
      .find({ ...scope, 'merge.status': { $in: ['testing', 'merging'] } })
      .hint({ 'merge.status': 1, projectId: 1 })
      .project<TaskRecord>({ updatedAt: 1, 'merge.status': 1, 'merge.target': 1, 'merge.restarts': 1 })
      .toArray(),
    store.gates.find({ ...scope, status: 'running' }).toArray(),
    store.queues
      .find({ projectId: project.id })
      .project<QueueRecord>({ target: 1, 'proposal.wait': 1, 'landing.wait': 1 })
      .toArray(),
    store.projects.findOne({ _id: project.id }),
  ]);

  function incidentOf({ _id, merge, updatedAt }: TaskRecord): Incident | undefined {
    if (merge?.status !== 'testing' && merge?.status !== 'merging') return undefined;
    const queue = merge.status === 'merging' ? queues.find((it) => it.target === merge.target) : undefined;
    const wait = queue?.proposal?.wait ?? queue?.landing?.wait;
    if (wait && (queue?.proposal?.wait?.needsPerson || settings?.queuePaused)) return undefined;
    // A change stays `testing` through all the gates of a long search, and each new one is progress.
    const starts = gates.filter(({ taskIds }) => taskIds.includes(_id)).map(({ startedAt }) => +startedAt);
    const since = new Date(Math.max(+updatedAt, ...starts, wait?.since.getTime() ?? 0));
    // The time limit doubles, so that a suite which is simply slow still gets to its end.
    if (+now - +since < project.stuckMergeAfterMs * 2 ** (merge.restarts ?? 0)) return undefined;
    const detail = `it was ${merge.status} for ${formatDuration(+now - +since)}`;
    return { kind: 'stuck_merge', since, runId, detail };
  }

  const findings = moving.flatMap((task) => {
    const incident = incidentOf(task);
    return incident ? toFinding(task, incident, now) : [];
  });
  if (pass.dryRun || findings.length === 0) return findings;
  await changeTasks(store, steward(cluster), async (change) => {
    const stuck: TaskRecord[] = [];
    for (const task of await change.getAll(findings.flatMap(({ taskId }) => taskId ?? []))) {
      const incident = incidentOf(task);
      if (incident) stuck.push(Object.assign(task, { incident }));
    }
    await restartMerges(change, project.id, stuck);
  });
  return [];
}
