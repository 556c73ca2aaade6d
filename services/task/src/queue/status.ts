import { present } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { Hold, PullRequest, Queue, QueueEntry } from '@steward/api/task/v1/queue';
import { estimate, type PolicyMemory } from '@steward/queue-policy';
import type { Context } from '../context';
import { toGate } from '../gates/gate';
import { admissionOf } from '../pull-requests/own/record';
import { tasksOf } from '../pull-requests/proposal';
import { wholeGates, type GateRecord, type QueueRecord } from '../records';
import { mergeDetailOf, type TaskRecord } from '../tasks/task';
import { describeSuspicion } from './blame-text';
import { isQueued } from './enqueue';
import { lineOf, needsReview, readSubmitted, type Line, type Stewards } from './line';
import { explainWaits, policyWaits } from './waits';

export async function describeQueue(
  { store, findStewards }: Context,
  cluster: string,
  project: Project,
): Promise<Queue> {
  const projectId = project.id;
  const newest = { sort: { rank: -1 }, limit: 10 } as const;
  const [capacity, record, queues, submitted, running, flakes, passed] = await Promise.all([
    findStewards(cluster, projectId, 'fresh'),
    store.projects.findOne({ _id: projectId }),
    store.queues.find({ projectId }).toArray(),
    readSubmitted(store, projectId, {
      fields: ['title', 'fixId', 'merge.detail', 'merge.redTip', 'merge.blame'],
    }),
    store.gates.find({ cluster, projectId, status: 'running' }).sort({ rank: 1 }).toArray(),
    store.gates.find({ projectId, flaky: true }, newest).toArray(),
    store.gates
      .find(
        { projectId, status: 'passed', ...wholeGates },
        { ...newest, projection: { startedAt: 1, finishedAt: 1 } },
      )
      .toArray(),
  ]);
  const tasks = submitted.filter(({ status, merge }) => status === 'review' && merge?.status);
  const { gateSlots: slots, reviewerNames: reviewers } = capacity;
  const reviewHold = project.paused
    ? 'dispatch is paused, and reviews with it. Run "steward project resume".'
    : capacity.reviewHold;
  const paused = record?.queuePaused ?? false;
  const gateMs = typicalDuration(passed);

  const entries: QueueEntry[] = [];
  const holds: Hold[] = [];
  const targets = new Set([
    ...tasks.map(({ merge }) => present(merge).target),
    ...queues.map(({ target }) => target),
  ]);
  for (const target of [...targets].sort()) {
    const queue = queues.find((it) => it.target === target);
    const own = tasks.filter(({ merge }) => merge?.target === target);
    const line = await lineOf(store, { projectId, target }, submitted);
    const moving = [...line.values()].filter(({ task }) => task.merge.status !== 'awaiting_approval');
    const found = holdsOf(target, queue, own, {
      no_reviewer: moving.some((entry) => needsReview(entry, capacity)) ? reviewHold : undefined,
      no_slots: moving.some((entry) => !reviewHold || !needsReview(entry, capacity))
        ? capacity.gateHold
        : undefined,
    });
    const memory = queue?.memory && (JSON.parse(queue.memory.json) as PolicyMemory);
    const isSteady = gateMs !== undefined && !paused && found.length === 0 && project.land === 'push';
    const timeTo = (position: number) =>
      isSteady ? estimate(position, gateMs, { slots, maxBatch: project.batch, memory }) : undefined;
    entries.push(...entriesOf(own, line, capacity, queue, timeTo));
    holds.push(...found);
  }
  return {
    projectId,
    paused,
    slots,
    reviewers,
    entries,
    holds,
    gates: running.map(toGate),
    flakes: flakes.map(toGate),
    pullRequests: [
      ...queues.flatMap(toPullRequest),
      ...tasks.flatMap((task) => toOwnPullRequest(task, queues)),
    ],
  };
}

function toPullRequest({ target, proposal, landing }: QueueRecord): PullRequest[] {
  if (!proposal?.url) return [];
  const { what = landing ? 'the forge' : 'its changes to be rebuilt and tested', needsPerson = false } =
    proposal.wait ?? {};
  const taskIds = landing?.changes.map(({ taskId }) => taskId) ?? tasksOf(proposal);
  return [
    {
      target,
      url: proposal.url,
      taskIds,
      waitsFor: what,
      needsPerson,
      commit: proposal.tips.at(-1) ?? '',
      kind: 'batch',
    },
  ];
}

/** One that is in line has only its entry. */
function toOwnPullRequest(task: TaskRecord, queues: QueueRecord[]): PullRequest[] {
  const { target, status, pullKind, pullRequestUrl: url } = present(task.merge);
  const admission = admissionOf(task);
  const landing = status === 'merging' ? queues.find((it) => it.target === target)?.landing : undefined;
  const waitsFor = landing?.wait?.what ?? admission?.waitsFor;
  if (!pullKind || !url || !admission || !waitsFor || !isQueued(task)) return [];
  const { needsPerson, head: commit } = admission;
  return [
    {
      target,
      url,
      taskIds: [task._id],
      waitsFor,
      needsPerson,
      commit,
      kind: pullKind === 'own' ? 'task' : 'person',
    },
  ];
}

function typicalDuration(gates: GateRecord[]): number | undefined {
  const durations = gates.map(
    ({ startedAt, finishedAt }) => present(finishedAt).getTime() - startedAt.getTime(),
  );
  return durations.sort((a, b) => a - b)[durations.length >> 1];
}

function inLine({ merge }: TaskRecord): boolean {
  return merge?.status === 'pending' || merge?.status === 'testing' || merge?.status === 'merging';
}

function entriesOf(
  tasks: TaskRecord[],
  line: Line,
  stewards: Stewards,
  queue: QueueRecord | undefined,
  timeTo: (position: number) => number | undefined,
): QueueEntry[] {
  const places = new Map(queue?.order.map((id, index) => [id, index]));
  const held = explainWaits(line, { ...stewards, gateHold: undefined });
  const isPlaced = (task: TaskRecord) => inLine(task) && !task.claim && !held.get(task._id);
  // Those that came after the last decision follow it, and those that stand outside the line come last.
  const place = (task: TaskRecord) =>
    isPlaced(task) ? (places.get(task._id) ?? places.size) : places.size + 1;
  return tasks
    .sort((a, b) => place(a) - place(b) || present(a.merge).arrival - present(b.merge).arrival)
    .map((task, index) => {
      const merge = present(task.merge);
      const { target, status, arrival } = merge;
      const detail = mergeDetailOf({ ...task, merge: { ...merge, wait: held.get(task._id) } });
      const entry = {
        taskId: task._id,
        title: task.title,
        target,
        commit: present(task.commit),
        mergeStatus: present(status),
        submittedAt: new Date(arrival / 1000),
        detail,
        fixes: task.fixes,
        pullRequestUrl: merge.pullRequestUrl,
        fixId: task.fixId,
        stackedOn: line.get(task._id)?.on ?? [],
        ...(status === 'test_failed' && merge.blame),
      };
      if (!isPlaced(task)) return entry;
      const suspicion = queue?.suspicions?.[task._id];
      return {
        ...entry,
        suspicion: suspicion && describeSuspicion(suspicion),
        position: index + 1,
        estimateMs: timeTo(index + 1),
        detail: policyWaits[queue?.waiting[task._id] ?? ''] ?? detail,
      };
    });
}

export function holdsOf(
  target: string,
  queue: QueueRecord | undefined,
  tasks: TaskRecord[],
  ofStewards: Record<string, string | undefined>,
): Hold[] {
  const log = queue?.redGateId ? ` "steward queue log ${queue.redGateId}" shows how.` : '';
  const failed = tasks.flatMap(({ merge }) => (merge?.status === 'failed' ? merge : []));
  const redCheck = failed.find(({ redTip }) => redTip)?.detail;
  const reasons = {
    fault: queue?.fault,
    untested_landing: queue?.untested,
    red_target:
      queue?.redGateId === undefined
        ? redCheck && `${redCheck}, so only a change that repairs it can land.`
        : `${target} fails its own tests, so only a change that repairs it can land.${log}`,
    local_edits: queue?.blocked?.detail,
    rejected: failed.find(({ redTip }) => !redTip)?.detail,
    ...ofStewards,
  };
  return Object.entries(reasons).flatMap(([kind, detail]) =>
    detail ? [{ target, kind, detail, gateId: kind === 'red_target' ? queue?.redGateId : undefined }] : [],
  );
}
