import type { WaitingItem } from '@steward/api/agent_registry/v1/digest';
import type { Project } from '@steward/api/git/v1/project';
import type { GetNeedsResponse } from '@steward/api/internal/task/v1/outcome';
import type { Filter } from 'mongodb';
import type { Context } from '../context';
import { describeQueue } from '../queue/status';
import type { TaskRecord } from '../tasks/task';
import { explain } from '../why/explain';
import type { Facts } from '../why/facts';
import { readFacts, whyProjection } from '../why/read';

const ofTasks: Record<string, Filter<TaskRecord>> = {
  awaiting_approval: { 'merge.status': 'awaiting_approval' },
  awaiting_push: { 'merge.status': 'awaiting_push', 'merge.pushRequested': { $ne: true } },
  // A fix is deferred together with its root, which speaks for both.
  deferred: { status: 'deferred', fixes: { $exists: false } },
};

export async function readNeeds(
  context: Context,
  cluster: string,
  project: Project,
  limit: number,
): Promise<GetNeedsResponse> {
  const { store } = context;
  const projectId = project.id;
  const omitted: Record<string, number> = {};
  async function first<T>(kind: string, found: Promise<T[]>, count: () => Promise<number>): Promise<T[]> {
    const records = await found;
    if (records.length === limit) omitted[kind] = (await count()) - limit;
    return records;
  }

  const drafts = { projectId, draft: true };
  const [queue, plans, ...groups] = await Promise.all([
    describeQueue(context, cluster, project),
    first('draft_plan', store.plans.find(drafts, { sort: { createdAt: 1 }, limit }).toArray(), () =>
      store.plans.countDocuments(drafts),
    ),
    ...Object.entries(ofTasks).map(([kind, filter]) =>
      first(
        kind,
        store.tasks
          .find({ ...filter, projectId }, { projection: whyProjection, sort: { rank: 1 }, limit })
          .toArray(),
        () => store.tasks.countDocuments({ ...filter, projectId }),
      ),
    ),
  ]);
  const tasks = groups.flat();
  const facts = await readFacts(context, cluster, project, tasks);
  const flag = facts.projectFlag;
  const paused = (kind: string, message: string, next: string) => ({
    kind,
    id: projectId,
    message,
    next: next + flag,
  });

  const waiting: WaitingItem[] = [
    ...queue.holds.map(({ kind, target, detail, gateId }) => ({
      kind,
      id: target,
      message: `The queue for ${target} is held: ${detail}`,
      next: gateId ? `steward queue log ${gateId}` : nextForHold(kind, facts) + flag,
    })),
    ...(project.paused
      ? [paused('dispatch_paused', 'Dispatch is paused, so no task is started.', 'steward project resume')]
      : []),
    ...(queue.paused
      ? [paused('queue_paused', 'The merge queue is paused, so nothing lands.', 'steward queue resume')]
      : []),
    ...queue.pullRequests
      .filter(({ needsPerson, kind }) => needsPerson && kind !== 'person')
      .map(({ url, waitsFor }) => ({
        kind: 'pull_request',
        id: url,
        message: `${url} waits for ${waitsFor}.`,
        next: `steward queue status${flag}`,
      })),
    ...tasks.map((task) => {
      const { reason: kind, taskId, message, next } = explain(task, facts);
      const commit = kind === 'awaiting_approval' ? task.commit : undefined;
      return { kind, id: taskId, taskId, title: task.title, message, next, commit };
    }),
    ...plans.map(({ _id, title }) => ({
      kind: 'draft_plan',
      id: _id,
      title,
      message: 'The plan is a draft, so none of its tasks starts.',
      next: `steward plan activate ${_id}`,
    })),
  ];
  return { waiting, omitted };
}

function nextForHold(kind: string, { staffing, paused }: Facts): string {
  const commands: Partial<Record<string, string>> = {
    no_slots: staffing?.gates?.next,
    no_reviewer: paused ? 'steward project resume' : staffing?.reviewers?.next,
    fault: 'steward project check',
    untested_landing: 'steward queue resume',
    local_edits: 'steward queue resume',
    rejected: 'steward queue resume',
  };
  return commands[kind] ?? 'steward queue status';
}
