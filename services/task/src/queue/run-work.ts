import type { SubmitRunWorkRequest, SubmitRunWorkResponse } from '@steward/api/internal/task/v1/recovery';
import { branchFor, syncBranch } from '../claims/work';
import type { Context } from '../context';
import { changeTasks, remember } from '../tasks/change';
import { newTask } from '../tasks/task';
import { enqueue, refuseWithheld } from './enqueue';

const moving = ['pending', 'testing', 'merging'];

/** Makes a task in review of what a steward's run has changed. None is made if that would change nothing. */
export async function submitRunWork(
  context: Context,
  cluster: string,
  { projectId, runId, key, agent, commit, title, summary, series }: SubmitRunWorkRequest,
): Promise<SubmitRunWorkResponse> {
  const { store, peers, findProject } = context;
  const request = `${cluster}/${runId}/submit/${key}`;
  // Looked for first: by now it may have landed, and so change nothing.
  const earlier = await store.tasks.findOne({ requests: request });
  if (earlier) return { taskId: earlier._id };
  const { target } = await findProject(cluster, projectId);
  const { work } = await peers(cluster).mirror.inspectWork({
    projectId,
    target,
    taskId: runId,
    fallbackCommit: commit,
  });
  if (!work) throw new Error(`the mirror does not have ${commit}`);
  if (!work.differs) return {};

  const submitted = await changeTasks(store, { cluster, name: agent }, async (change) => {
    const [repeated] = await change.find({ requests: request });
    if (repeated) return repeated;
    const [holder] = series ? await change.find({ projectId, heldKey: series }) : [];
    if (holder && holder.status !== 'closed' && !moving.includes(holder.merge?.status ?? ''))
      return holder._id;
    delete holder?.heldKey;
    // Two runs of one series must see each other.
    await change.lockProject(projectId);
    await refuseWithheld(change, projectId, [{ name: runId, commits: work.commits }]);
    const description = `The changes of ${agent}'s run ${runId}. See \`steward run show ${runId}\`.`;
    const task = change.add(
      newTask({
        cluster,
        projectId,
        title,
        description,
        summary,
        commit,
        runId,
        key: series,
        heldKey: series,
        createdBy: agent,
        assignee: agent,
      }),
    );
    task.branch = branchFor(task, agent);
    remember(task, request);
    await enqueue(change, task, target, work.commits);
    return task;
  });
  if (typeof submitted === 'string') return { behind: submitted };
  await syncBranch(context, submitted);
  return { taskId: submitted._id };
}
