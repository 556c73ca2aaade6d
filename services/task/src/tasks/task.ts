import type { ApprovalReason } from '@steward/api/internal/git/v1/mirror';
import { NotFoundError } from '@steward/api';
import type { IssueLink } from '@steward/api/task/v1/issue';
import type { Task, TaskConflict } from '@steward/api/task/v1/task';
import { currentTraceparent, newId, type HasOutbox } from '@steward/service';
import { nextArrival } from '../arrival';
import { toMessages, type MessageRecord } from '../messages/message';
import type { Submitted } from '../queue/stacks';
import { searchKeysOf } from '../similar/keys';
import { reasonsOf, toApprovalReason } from './approval-reasons';
import { stateOf, type Resolution, type Status } from './life';
import type { Claim, Incident, Merge, Round, Wait } from './parts';
import type { PullRecord } from './pull';

export interface TaskRecord extends HasOutbox {
  cluster: string;
  projectId: string;
  title: string;
  description: string;
  acceptance: string;
  tags: string[];
  files: string[];
  /** What finds it as a similar task. Derived, and unset once it is closed. */
  searchKeys?: string[];
  target?: string;
  planId?: string;
  issue?: IssueLink;
  /** What happened to that issue, if that is why it is cancelled. */
  withdrawal?: string;
  key?: string;
  /** Its key, until it is merged or done. A unique index lets one task hold each. */
  heldKey?: string;
  /** The steward's run that created it. Its events carry that on. */
  runId?: string;
  /** These two and `merge.status` change only by a move of life.ts. */
  readonly status: Status;
  readonly resolution?: Resolution;
  deferredReason?: string;
  /** The hosts that a person has been told its gate was refused. */
  refusedHosts?: string[];
  /** The same, for as long as it is deferred for them. */
  awaitedHosts?: string[];
  summary?: string;
  /** What it lands with, in place of its commits' messages. */
  commitMessage?: string;

  priority: number;
  arrival: number;
  /** Sorts by priority, then age. Derived. */
  rank: string;
  /** Derived, and stored so that the next task is the first entry of a small index. */
  ready: boolean;
  /** Unset for a task that was imported ready. */
  readyAt?: Date;
  after: string[];
  blockedBy: string[];
  inDraftPlan?: boolean;
  /** A planned start, a back-off, or time for a session that lost its claim to save its work. */
  notBefore?: Date;
  /** When the back-off ends, which may be after the session has stopped. */
  backOffUntil?: Date;
  /** How many later tasks have started on its files while it waited for them. */
  overtaken?: number;
  /** How many later tasks have started since it first yielded, as likely to collide. */
  passedOver?: number;
  importId?: string;
  /** Unlike `heldKey`, it stands for the task in later imports even once that has closed. */
  importKey?: string;
  /** The title that its line had. */
  importTitle?: string;
  staged?: boolean;

  fence: number;
  claim?: Claim;
  /** An outside agent's claim that ran out. It can be taken up again until there is another. */
  lapsedClaim?: Claim;
  /** The session that lost this task's claim and has not yet reported what it saved. */
  stoppingSession?: string;
  assignee?: string;
  reviewer?: string;
  attempts: number;
  resumeCount: number;
  /** The resumes since it was last reopened that nobody asked for. */
  losses?: number;
  /** The loss of a holder, or what recovery did, until a later run than `runId` has looked. */
  incident?: Incident;
  /** Set while it is deferred for its losses, and no recovery steward has looked into it. */
  undiagnosedSince?: Date;
  /** A recovery steward's agent has had it tried again. */
  retried?: true;

  branch?: string;
  commit?: string;
  /** Every `commit` that it has had. */
  pastCommits?: string[];
  /** As of the last forecast: files that `commit` changes, and the work that it would conflict with. */
  touched?: string[];
  conflictsWith?: TaskConflict[];
  /** The root tasks of which its worker has been warned. */
  warnedOf?: string[];
  /** Set when `branch` is the origin's: where it pointed when it was last read. */
  originCommit?: string;
  merge?: Merge;
  mergeCommit?: string;
  /** On a root task. */
  pull?: PullRecord;
  /** On a root task, until it lands: what it and its fixes have submitted. */
  submitted?: (Submitted & { target: string })[];
  /** On a merged root task, for the branches that are stacked on it. `commits` has the replaced ones too. */
  landed?: {
    target: string;
    commits: string[];
    replaced: Submitted[];
    /** The target's commit before its own. */
    base?: string;
    /** All commits since `base` are its own, though a forge may have made them without naming it. */
    isWhole?: boolean;
    /** The commits of the changes that it was stacked on. */
    beneath?: string[];
  };
  /** The commits of a cancelled or deferred task. No branch that holds one may land. */
  withheld?: string[];
  /** On a root task: the ids of the hits that a person has found to be no secrets. */
  approvedSecrets?: string[];

  fixes?: string;
  /** On a fix task: the commit that failed. */
  fixFrom?: string;
  preferredAgent?: string;
  /** On a root task: its newest fix task, and how many it has had. */
  fixId?: string;
  fixRounds?: number;
  /** On a fix task that a person asked for: the task that was sent back. */
  continues?: string;
  /** On a fix task that answers a comment on the forge, which may ask for nothing. */
  changeOptional?: boolean;
  /** On a root task. */
  reviews?: Round[];
  reverts?: string;
  revertedBy?: string;

  notes: { at: Date; by: string; message: string }[];
  /** A fix task and its root have the same. */
  messages?: MessageRecord[];
  history: { at: Date; by: string; action: string; detail: string }[];
  requests?: string[];
  revision: number;
  traceparent?: string;
  createdBy: string;
  createdAt: Date;
  updatedAt: Date;
  closedAt?: Date;
}

/** Leaves out what only grows and what a reply never shows. */
export const summaryProjection = {
  history: 0,
  requests: 0,
  outbox: 0,
  pastCommits: 0,
  touched: 0,
  warnedOf: 0,
  searchKeys: 0,
  submitted: 0,
  landed: 0,
  reviews: 0,
  'merge.commits': 0,
  'merge.beneath': 0,
};

export type NewTask = Pick<TaskRecord, 'cluster' | 'projectId' | 'title' | 'createdBy'> &
  Partial<Omit<TaskRecord, 'status' | 'resolution' | 'merge'>>;

export function newTask({ priority = 3, ...fields }: NewTask): TaskRecord {
  const now = new Date();
  const task: TaskRecord = {
    _id: newId('t'),
    description: '',
    acceptance: '',
    tags: [],
    files: [],
    status: 'open',
    priority,
    arrival: nextArrival(),
    rank: '',
    ready: false,
    after: [],
    blockedBy: [],
    fence: 0,
    attempts: 0,
    resumeCount: 0,
    notes: [],
    history: [{ at: now, by: fields.createdBy, action: 'created', detail: '' }],
    revision: 0,
    traceparent: currentTraceparent(),
    createdAt: now,
    updatedAt: now,
    outbox: [],
    ...fields,
  };
  return { ...task, rank: rankOf(task), searchKeys: searchKeysOf(task) };
}

export function rankOf({ priority, arrival, _id }: TaskRecord): string {
  return `${priority}/${arrival}/${_id}`;
}

export function isReady(task: TaskRecord): boolean {
  return (
    task.status === 'open' &&
    task.blockedBy.length === 0 &&
    !task.inDraftPlan &&
    !task.notBefore &&
    !task.staged
  );
}

/** The newest of its work, if that may yet land and does not wait for a fix. */
export function workUnderWay(task: TaskRecord): string | undefined {
  const isOver = task.status === 'closed' || ['deferred', 'ejected'].includes(stateOf(task));
  return isOver ? undefined : (task.claim?.snapshot ?? task.commit);
}

/** Whether the tasks that come after this one may start. */
export function isSatisfied(task: TaskRecord): boolean {
  return task.status === 'closed' && task.resolution !== 'cancelled';
}

export function noSuchTask(id: string, field = 'id'): NotFoundError {
  return new NotFoundError(`no task has the id "${id}"`, { field });
}

function waitOf({ merge }: TaskRecord): Wait | undefined {
  return ['pending', 'testing', 'failed', 'awaiting_push'].includes(merge?.status ?? '')
    ? merge?.wait
    : undefined;
}

export function mergeDetailOf(task: TaskRecord): string | undefined {
  if (task.claim?.review) return `${task.claim.agent} is reviewing it`;
  return waitOf(task)?.detail ?? task.merge?.detail;
}

/** A stacked change can be approved before its gate, so its reasons show as soon as they are known. */
function unapproved({ merge, commit }: TaskRecord): ApprovalReason[] {
  const isInLine = ['pending', 'testing', 'awaiting_approval'].includes(merge?.status ?? '');
  return isInLine && merge && merge.approvedCommit !== commit ? reasonsOf(merge) : [];
}

export function toTask(task: TaskRecord): Task {
  return {
    ...task,
    id: task._id,
    key: task.key ?? task.importKey,
    mergeStatus: task.merge?.status,
    mergeDetail: mergeDetailOf(task),
    reviews: task.reviews ?? [],
    approvalReasons: unapproved(task).map(toApprovalReason),
    secretHits: task.status === 'review' || task.status === 'deferred' ? task.merge?.secretHits : undefined,
    conflictsWith: task.conflictsWith ?? [],
    heldBy: waitOf(task)?.heldBy,
    pullRequestUrl: task.merge?.pullRequestUrl ?? task.pull?.url,
    closedAt: task.closedAt,
    notBefore: task.notBefore,
    traceId: task.traceparent?.split('-')[1],
    leaseExpiresAt: task.claim?.expiresAt,
    messages: toMessages(task),
  };
}

export type Queued = TaskRecord & { merge: Merge };
