import { present } from '@steward/api';
import type {
  Landing,
  LoadQueueRequest,
  LoadQueueResponse,
  Submission,
} from '@steward/api/internal/task/v1/queue';
import { allOf } from '@steward/service';
import type { Context } from '../context';
import { toGateRun } from '../gates/gate';
import type { QueueName, QueueRecord } from '../records';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { isQueued } from './enqueue';
import { hasOutdatedReasons, judgeAgain } from './judge-again';
import { isCleared, readLine } from './line';
import { contending, queued, readQueue } from './queue';
import { shareOfSlots } from './slots';
import { findOverreach, takeBack } from './take-back';
import { mustBeInert } from '../issues/inert';
import { rejoin } from '../issues/unread';
import { noteWaits } from './waits';

const RECENT_GATES = 400;
const submissionFields = [
  'commit',
  'branch',
  'priority',
  'fixes',
  'traceparent',
  'issue',
  'merge.commitMessage',
  'merge.approvedSecrets',
  'merge.approvalRules',
  'merge.sentBackBy',
].concat(
  ['status', 'message', 'arrival', 'approvedCommit', 'approvalReasons', 'retryAt', 'redTip', 'rebuilds'].map(
    (name) => `merge.${name}`,
  ),
);

export async function listActiveQueues(
  store: Store,
  cluster: string,
  projectId?: string,
  withHeld = false,
): Promise<QueueName[]> {
  const scope = { cluster, projectId };
  const group = (target: string) => [
    { $group: { _id: { projectId: '$projectId', target } } },
    { $replaceWith: '$_id' },
  ];
  const moving = queued.filter((status) => withHeld || status !== 'awaiting_approval');
  const unsettled = ['starvedSince', 'redGateId', 'blocked', 'fault', 'proposal', 'leftovers'].map(
    (name) => ({
      [name]: { $exists: true },
    }),
  );
  const found = await Promise.all([
    store.tasks
      .aggregate<QueueName>([
        { $match: { 'merge.status': { $in: moving }, ...scope } },
        ...group('$merge.target'),
      ])
      .toArray(),
    store.gates
      .aggregate<QueueName>([{ $match: { ...scope, status: 'running' } }, ...group('$target')])
      .toArray(),
    store.queues
      .aggregate<QueueName>([{ $match: allOf(scope, { $or: unsettled }) }, ...group('$target')])
      .toArray(),
  ]);
  return [...new Map(found.flat().map((name) => [JSON.stringify(name), name])).values()];
}

export async function loadQueue(
  context: Context,
  cluster: string,
  name: QueueName,
  request: Omit<LoadQueueRequest, 'queue'>,
): Promise<LoadQueueResponse> {
  const { store, findStewards } = context;
  const { projectId, target } = name;
  const { gateDigest, tip } = request;
  // The record is read first, so that whatever changes after it refuses the decision by its version.
  const queue = await readQueue(store, cluster, name);
  const gateFields = {
    projection: { taskIds: 0, linkCommits: 0, excerpt: 0, failedTests: 0, evidence: 0, outbox: 0 },
  };
  // Running gates are read before finished ones, so that one which ends meanwhile is in at least one list.
  const running = await store.gates.find({ cluster, projectId, status: 'running' }, gateFields).toArray();
  const [stewards, finished, line, project, siblings] = await Promise.all([
    findStewards(cluster, projectId),
    store.gates
      .find(
        { projectId, gateDigest, status: { $in: ['passed', 'failed'] }, forgotten: { $ne: true } },
        gateFields,
      )
      .sort({ rank: -1 })
      .limit(RECENT_GATES)
      .toArray(),
    readLine(store, name, { fields: submissionFields }),
    store.projects.findOne({ _id: projectId }),
    store.queues
      .find({ projectId, target: { $ne: target } }, { projection: { target: 1, starvedSince: 1 } })
      .toArray(),
  ]);

  if (findOverreach(queue, line, stewards)) {
    await takeBack(store, cluster, name, stewards);
    return loadQueue(context, cluster, name, request);
  }
  const hasUnread = [...line.values()].some(({ task }) => task.merge.unreadIssue);
  // Without a label no issue is ever read.
  if (hasUnread && !(await context.findProject(cluster, projectId)).issueLabel) {
    await rejoin(store, { cluster, projectId });
    return loadQueue(context, cluster, name, request);
  }
  const outdated = [...line.values()].filter(
    ({ task }) => isQueued(task) && hasOutdatedReasons(task, request.approvalRules),
  );
  if (outdated.length > 0) {
    await judgeAgain(
      store,
      cluster,
      name,
      outdated.map(({ task }) => task._id),
      request.approvalRules,
    );
    return loadQueue(context, cluster, name, request);
  }
  await noteWaits(store, line, stewards);

  const now = Date.now();
  const ended = new Set(finished.map(({ _id }) => _id));
  const runningOn = (branch: string) =>
    running.filter((gate) => gate.target === branch && !ended.has(gate._id));
  const demand = (of: QueueRecord) => ({
    running: runningOn(of.target).length,
    starvedSince: of.starvedSince,
  });
  const dueAt = ({ merge }: TaskRecord) =>
    merge?.status === 'failed' && (merge.redTip ?? tip) === tip ? (merge.retryAt?.getTime() ?? 0) : 0;
  const contenders = [...line.values()].filter(
    (entry) => contending.some((it) => it === entry.task.merge.status) && isCleared(entry, stewards),
  );
  const later = contenders.map(({ task }) => dueAt(task)).filter((time) => time > now);
  const due = contenders.filter(({ task }) => dueAt(task) <= now);
  const offered = new Set(due);
  for (const { bases } of offered)
    for (const base of bases.flatMap(({ _id }) => line.get(_id) ?? []))
      if (base.task.merge.status === 'awaiting_approval' && !base.replaced) offered.add(base);

  return {
    version: queue.version,
    now,
    paused: project?.queuePaused ?? false,
    totalSlots: stewards.gateSlots,
    slots: shareOfSlots(stewards.gateSlots, demand(queue), siblings.map(demand)),
    submissions: [...offered]
      .map(({ task, bases }) => ({
        ...toSubmission(task),
        // The chain is built on top of the commits that wait for a push.
        stackedOn: bases
          .filter(({ _id }) => line.get(_id)?.task.merge.status !== 'awaiting_push')
          .map(({ _id }) => _id),
        awaitsApproval: task.merge.status === 'awaiting_approval',
      }))
      .sort((a, b) => a.arrival - b.arrival),
    gates: [...runningOn(target), ...finished].map(toGateRun),
    memory: queue.memory?.gateDigest === gateDigest ? queue.memory.json : undefined,
    landing: await toLanding(store, queue),
    unpushed: queue.unpushed,
    leftovers: queue.leftovers ?? [],
    batchCap: queue.batchCap,
    landAfter: queue.blocked?.retryAt.getTime(),
    retryAt: later.length > 0 ? Math.min(...later) : undefined,
  };
}

function toSubmission({
  _id,
  fixes,
  commit,
  branch = '',
  priority,
  merge,
  traceparent,
  issue,
}: TaskRecord): Omit<Submission, 'stackedOn' | 'awaitsApproval'> {
  const { message, commitMessage, arrival, approvedCommit, approvalReasons, rebuilds = 0 } = present(merge);
  return {
    taskId: _id,
    rootId: fixes ?? _id,
    commit: present(commit),
    message,
    commitMessage,
    branch,
    priority,
    arrival,
    traceparent,
    rebuilds,
    approvedSecrets: merge?.approvedSecrets ?? [],
    approved: approvedCommit === commit,
    guarded: approvalReasons !== undefined,
    sentBack: merge?.sentBackBy !== undefined,
    inert: mustBeInert({ issue }),
    untrusted: merge?.pullKind === 'fork',
    pullHead: merge?.admission?.head === '' ? undefined : merge?.admission?.head,
    byPush: merge?.admission?.byPush ?? false,
  };
}

export async function toLanding(
  store: Store,
  { projectId, landing, proposal }: QueueRecord,
): Promise<Landing | undefined> {
  if (!landing) return undefined;
  const { viaPullRequest, committed = false, needsChecks = false, gateDigest = '' } = landing;
  return {
    ...landing,
    changes: landing.changes.map((change) => ({ ...change, approvedSecrets: change.approvedSecrets ?? [] })),
    committed,
    needsChecks,
    gateDigest,
    proposal: viaPullRequest ? proposal : undefined,
    viaOwnPullRequest: landing.viaOwn === true,
    otherTargets: await store.queues.distinct('target', { projectId }),
  };
}
