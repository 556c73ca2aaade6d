import { present } from '@steward/api';
import type { GetCapacityResponse } from '@steward/api/internal/agent_registry/v1/session';
import type { ClientSession } from 'mongodb';
import { forgeWaitOf } from '../pull-requests/own/record';
import type { QueueName } from '../records';
import type { Store } from '../store';
import type { Queued, TaskRecord } from '../tasks/task';
import { isQueued } from './enqueue';
import { queueChanged } from './queue';
import { findStacks, type LandedChange, type OpenChange, type Stack } from './stacks';

/** What the registry says of a project's merge stewards. */
export type Stewards = Pick<GetCapacityResponse, 'gateSlots' | 'gateHold' | 'reviewerNames'> & {
  reviewsOnForge?: boolean;
};

/** A change in the queue, with what it is stacked on. Its tasks have only the fields that were read. */
export interface Entry extends Stack {
  task: Queued;
  /** For each of `on`, the task that stands for it now: its fix if that is in the queue, or else itself. */
  bases: TaskRecord[];
}

/** One target's queued changes, by the ids of their own tasks. */
export type Line = Map<string, Entry>;

const lineFields = ['commit', 'fixes', 'status', 'submitted', 'claim.agent', 'claim.review'].concat(
  [
    'status',
    'target',
    'arrival',
    'commits',
    'reviewed',
    'beneath',
    'wait',
    'regenerating',
    'pullKind',
    'pullRequestUrl',
    'admission',
    'unreadIssue',
  ].map((name) => `merge.${name}`),
);

interface Reading {
  /** To read beside those that a line needs. */
  fields?: string[];
  session?: ClientSession;
}

/** A project's tasks that are in review, and those that were and have been reopened. */
export function readSubmitted(store: Store, projectId: string, { fields = [], session }: Reading = {}) {
  const projection = Object.fromEntries([...lineFields, ...fields].map((path) => [path, 1]));
  return store.tasks
    .find(
      {
        $or: [
          { projectId, status: 'review' },
          { projectId, status: { $in: ['open', 'in_progress'] }, submitted: { $exists: true } },
        ],
      },
      { projection, session },
    )
    .toArray();
}

export async function readLine(store: Store, name: QueueName, reading: Reading = {}): Promise<Line> {
  return lineOf(store, name, await readSubmitted(store, name.projectId, reading), reading.session);
}

/** How a root task's change, as it was last stored, relates to the others. */
export async function readStack(
  store: Store,
  { _id, projectId, merge }: TaskRecord,
  session?: ClientSession,
) {
  if (!merge) return undefined;
  const tasks = await readSubmitted(store, projectId, { session });
  return (await stacksOf(store, { projectId, target: merge.target }, tasks, session)).stacks.get(_id);
}

/** The commits of a root task's change that belong to no other. */
export async function readOwnCommits(
  store: Store,
  root: TaskRecord,
  session: ClientSession,
): Promise<string[]> {
  const { commits = [] } = root.merge ?? {};
  return commits.length < 2 ? commits : ((await readStack(store, root, session))?.own ?? []);
}

/** By the id of each root task: the task that stands for it now, and its place among the others. */
async function stacksOf(store: Store, name: QueueName, tasks: TaskRecord[], session?: ClientSession) {
  const current = new Map<string, TaskRecord>();
  const roots = new Map(tasks.flatMap((task) => (task.fixes ? [] : [[task._id, task]])));
  for (const task of [...roots.values(), ...tasks.filter((it) => it.fixes && isQueued(it))])
    current.set(task.fixes ?? task._id, task);

  const open = [...current].flatMap(([id, task]): OpenChange[] => {
    const submitted = (roots.get(id)?.submitted ?? []).filter(({ target }) => target === name.target);
    const merge = task.merge?.target === name.target ? task.merge : undefined;
    if (merge && task.commit)
      submitted.push({ target: name.target, commit: task.commit, arrival: merge.arrival });
    if (submitted.length === 0) return [];
    return [{ id, submitted, commits: merge?.commits ?? [], queued: merge !== undefined && isQueued(task) }];
  });
  return { current, stacks: findStacks(open, await landedBeneath(store, name, open, session)) };
}

export async function lineOf(
  store: Store,
  name: QueueName,
  tasks: TaskRecord[],
  session?: ClientSession,
): Promise<Line> {
  const { current, stacks } = await stacksOf(store, name, tasks, session);
  const line: Line = new Map();
  for (const [id, stack] of stacks) {
    const task = present(current.get(id));
    if (isQueued(task) && task.merge.target === name.target)
      line.set(task._id, { ...stack, task, bases: stack.on.map((base) => present(current.get(base))) });
  }
  return line;
}

async function landedBeneath(
  store: Store,
  { projectId, target }: QueueName,
  open: OpenChange[],
  session?: ClientSession,
): Promise<LandedChange[]> {
  const commits = [...new Set(open.flatMap((change) => change.commits))];
  if (commits.length === 0) return [];
  return store.tasks
    .find(
      { 'landed.commits': { $in: commits }, projectId, 'landed.target': target },
      { projection: { landed: 1 }, hint: { 'landed.commits': 1 }, session },
    )
    .map(({ _id, landed }) => {
      const { commits: all, replaced } = present(landed);
      return {
        id: _id,
        replaced,
        commits: all.filter((it) => !replaced.some(({ commit }) => commit === it)),
      };
    })
    .toArray();
}

export function needsReview({ task }: Entry, { reviewerNames }: Stewards): boolean {
  return reviewerNames.length > 0 && !task.merge.reviewed && task.merge.pullKind !== 'fork';
}

export function forgeWait({ task }: Entry, { reviewerNames, reviewsOnForge = false }: Stewards) {
  return forgeWaitOf(task, { onForge: reviewsOnForge, byAgents: reviewerNames.length > 0 });
}

/** Whether commits that its reviewer and approver were not shown have become its own. */
export function hasGrown({ task, own }: Entry): boolean {
  if (!task.merge.beneath) return false;
  const hidden = new Set(task.merge.beneath);
  return own.some((commit) => hidden.has(commit));
}

/** Whether nothing but its gate, its approval and the changes beneath it keep it from the target. */
export function isCleared(entry: Entry, stewards: Stewards): boolean {
  const { claim, merge } = entry.task;
  return (
    !claim &&
    !merge.regenerating &&
    !merge.unreadIssue &&
    !entry.replaced &&
    !needsReview(entry, stewards) &&
    !hasGrown(entry) &&
    !forgeWait(entry, stewards)
  );
}

/** Whether these changes may land in this order. */
export function mayLand(line: Line, stewards: Stewards, changes: { taskId: string }[]): boolean {
  const ahead = new Set<string>();
  return changes.every(({ taskId }) => {
    const entry = line.get(taskId);
    const isFree = entry && isCleared(entry, stewards) && entry.bases.every(({ _id }) => ahead.has(_id));
    ahead.add(taskId);
    return isFree;
  });
}

/** The last check of reviews and stacks, made in the transaction after which a landing cannot be stopped. */
export function requireLandable(line: Line, stewards: Stewards, changes: { taskId: string }[]): void {
  if (stewards.gateSlots === 0 || !mayLand(line, stewards, changes)) throw queueChanged();
}
