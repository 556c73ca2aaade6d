import { limits, present, RefusedError } from '@steward/api';
import type { Dependant } from '@steward/api/task/v1/review';
import { branchFor, syncBranch } from '../claims/work';
import type { Actor, Context } from '../context';
import { enqueue } from '../queue/enqueue';
import type { Store } from '../store';
import { changeTasks } from '../tasks/change';
import { stateOf } from '../tasks/life';
import { getTask } from '../tasks/read';
import { newTask, type TaskRecord } from '../tasks/task';
import { findShown, landingOf } from './diff';

interface Request {
  id: string;
  reason: string;
  dryRun: boolean;
}

const FETCH_TIMEOUT_MS = 600_000;

/** Puts the inverse of a task's landing in the queue, unless an unfinished task has it already. */
export async function revertTask(context: Context, actor: Actor, { id, reason, dryRun }: Request) {
  const { store, peers, findProject } = context;
  const { cluster } = actor;
  const { root } = await findShown(context, cluster, id);
  const { _id: rootId, projectId, title } = root;
  const landed = landingOf(root);
  if (!landed) throw notLanded(root);
  const { target } = present(root.merge);
  const earlier = root.revertedBy ? await getTask(store, cluster, root.revertedBy) : undefined;
  // Commits are dated to the second, and the very commit of a cancelled revert is withheld.
  const timeMs = Math.max(Date.now(), (earlier?.createdAt.getTime() ?? 0) + 1000);
  const revertedBy = earlier?.resolution === 'merged' ? earlier._id : undefined;
  const unfinished = earlier?.status === 'closed' ? undefined : earlier;
  const { commit, later } = await peers(cluster).changes.invert(
    {
      projectId,
      target,
      landed,
      title,
      reason,
      timeMs,
      revertedBy,
      dryRun: dryRun || unfinished !== undefined,
    },
    { timeoutMs: FETCH_TIMEOUT_MS },
  );
  const dependants = await findDependants(store, root, later);
  if (dryRun || unfinished) return { task: unfinished, dependants };

  const project = await findProject(cluster, projectId);
  const task = await changeTasks(store, actor, async (change) => {
    const original = await change.get(rootId);
    if (original.mergeCommit !== landed.commit) throw notLanded(original);
    if (original.revertedBy !== root.revertedBy) return change.get(present(original.revertedBy));
    const revert = change.add(
      newTask({
        cluster,
        projectId,
        title: `Revert "${title.slice(0, limits.title - 10)}"`,
        description: describeRevert(root, reason, dependants),
        acceptance: `What ${rootId} changed is undone, and what has landed since is kept.`,
        priority: root.priority,
        tags: root.tags,
        issue: root.issue,
        target: target === project.target ? undefined : target,
        commit,
        reverts: rootId,
        createdBy: actor.name,
        createdAt: new Date(timeMs),
      }),
    );
    revert.branch = branchFor(revert, 'steward');
    await enqueue(change, revert, target, [commit]);
    // It takes out the tests that the change added, as the person has asked. A fix is another commit, and is guarded.
    if (project.autoMerge) present(revert.merge).approvedCommit = commit;
    original.revertedBy = revert._id;
    change.record(original, 'revert_requested', revert._id);
    return revert;
  });
  await syncBranch(context, task);
  return { task, dependants };
}

function notLanded(task: TaskRecord): RefusedError {
  const { _id: id, resolution } = task;
  const why = resolution
    ? `it was closed as ${resolution}`
    : `it is ${stateOf(task).replace('_', ' ')}. "steward task cancel ${id}" stops it`;
  return new RefusedError(`${id} has not landed, so there is nothing to undo: ${why}`, {
    reason: 'not_landed',
  });
}

async function findDependants(store: Store, root: TaskRecord, later: Dependant[]): Promise<Dependant[]> {
  const { _id, projectId, closedAt, landed } = root;
  const own = { $in: landed?.commits ?? [] };
  const read = (filter: object) =>
    store.tasks
      .find({ projectId, resolution: { $ne: 'cancelled' }, ...filter })
      .project<TaskRecord>({ title: 1, fixes: 1, mergeCommit: 1, arrival: 1 })
      .toArray();
  const [after, waiting, stacked, named] = await Promise.all([
    read({ after: _id }),
    read({ status: { $in: ['review', 'deferred'] }, 'merge.commits': own }),
    // A batch closes its tasks within moments of each other, the lowest first.
    read({ closedAt: { $gte: closedAt }, 'landed.beneath': own }),
    read({ _id: { $in: later.flatMap(({ taskId }) => taskId ?? []) } }),
  ]);

  const titles = new Map(named.map((task) => [task._id, task.title]));
  const found = new Map<string | undefined, Dependant>();
  for (const [reason, tasks] of Object.entries({ comes_after: after, stacked: [...waiting, ...stacked] }))
    for (const { _id: id, fixes: taskId = id, title, mergeCommit: commit } of tasks.sort(byArrival)) {
      const entry = found.get(taskId) ?? { taskId, title, commit, reasons: [], files: [] };
      found.set(taskId, { ...entry, reasons: [...new Set([...entry.reasons, reason])] });
    }
  for (const entry of later) {
    const key = entry.taskId ?? entry.commit;
    const reasons = [...(found.get(key)?.reasons ?? []), ...entry.reasons];
    found.set(key, { ...entry, title: titles.get(entry.taskId ?? '') ?? entry.title, reasons });
  }
  return [...found.values()];
}

/** A fix has its root's arrival, and comes after it. */
const byArrival = (a: TaskRecord, b: TaskRecord) =>
  a.arrival - b.arrival || Number(Boolean(a.fixes)) - Number(Boolean(b.fixes));

const LISTED = 50;

function describeRevert(
  { _id, mergeCommit = '' }: TaskRecord,
  reason: string,
  dependants: Dependant[],
): string {
  const listed = dependants.slice(0, LISTED).map(({ taskId, commit = '', title, reasons }) => {
    const why = reasons.map((it) => it.replace('_', ' ')).join(', ');
    return `- ${taskId ?? commit.slice(0, 12)} (${why}): ${title.replace(/\s+/g, ' ').slice(0, 200)}`;
  });
  if (dependants.length > LISTED) listed.push(`- and ${dependants.length - LISTED} more`);
  return [
    `Undo ${_id}, which landed as ${mergeCommit.slice(0, 12)}.`,
    reason.trim(),
    listed.length > 0 && `## What depended on it\n\n${listed.join('\n')}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
