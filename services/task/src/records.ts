// What the task service stores, apart from tasks themselves.
import type { Proposal } from '@steward/api/internal/git/v1/forge';
import type { Evidence, TestFailure } from '@steward/api/internal/task/v1/gate';
import type { Suspect } from '@steward/api/task/v1/evidence';
import type { IssueLink } from '@steward/api/task/v1/issue';
import type { LandingChange, NewGate, Suspicion } from '@steward/api/internal/task/v1/queue';
import type { HasOutbox } from '@steward/service';

export const gateEndings = ['passed', 'failed', 'cancelled'] as const;

/** Leaves probes out of a query for gates. A probe's result says nothing about the whole gate. */
export const wholeGates = { probeOf: { $exists: false } } as const;

export interface GateRecord extends Omit<NewGate, 'startedAt' | 'linkCommits'>, HasOutbox {
  cluster: string;
  projectId: string;
  target: string;
  /** Sorts by when it was started. */
  rank: string;
  status: 'running' | (typeof gateEndings)[number];
  gateDigest: string;
  lastTaskId?: string;
  /** It holds a fork's change. */
  untrusted?: boolean;
  failure?: string;
  excerpt?: string;
  refusedHosts?: string[];
  linkCommits?: string[];
  failedTests?: TestFailure[];
  evidence?: Pick<Evidence, 'changes'>;
  /** Its failed tests would be flakes if its tree passed and landed, and have not been counted as such. */
  mayFlake?: true;
  suspects?: Suspect[];
  retestable?: boolean;
  flakeRetries?: number;
  flaky?: boolean;
  /** Its result no longer counts for its tree. */
  forgotten?: boolean;
  startedAt: Date;
  finishedAt?: Date;
  /** Its log has been removed. */
  expired?: true;
}

/** What has become of one test on one target. */
export interface TestHistory {
  _id: string;
  cluster: string;
  projectId: string;
  target: string;
  name: string;
  file: string;
  failures?: number;
  /** The paths of the changes that were blamed for its failures, oldest first. */
  brokenBy?: string[];
  /** Since it last became known as flaky, oldest first. `at` is when the gate began. */
  flakes?: { gateId: string; at: Date }[];
  mendTaskId?: string;
  updatedAt: Date;
}

export interface GateLogPiece {
  gateId: string;
  sequence: number;
  text: string;
}

/**
 * An import is too large for a transaction. Its tasks are written `staged`, which hides them, and
 * the one write that makes this record `committed` shows them all.
 */
export interface ImportRecord {
  _id: string;
  cluster: string;
  projectId: string;
  state: 'staging' | 'committed' | 'finished' | 'abandoned';
  touchedAt: Date;
  request?: string;
  /** The project, while a file with keys is staged. A unique index makes such imports take turns. */
  keyedIn?: string;
  /** The imports that made the tasks whose keys it repeats. */
  continues?: string[];
  /** If some lines' tasks were there already: each line's, or an empty id for a new one. */
  existing?: string[];
}

export interface PlanRecord {
  _id: string;
  cluster: string;
  projectId: string;
  title: string;
  description: string;
  draft: boolean;
  issue?: IssueLink;
  /** Why no task may join it, as the end of a sentence. */
  withdrawn?: string;
  /** Advanced when a task joins, so that joining a draft and activating it cannot pass each other. */
  version: number;
  request?: string;
  createdBy: string;
  createdAt: Date;
}

export interface QueueName {
  projectId: string;
  target: string;
}

/** Tested commits on their way from `base` to the target. */
export interface Chain {
  base: string;
  tip: string;
  tree: string;
  /** `own` are those of a change's commits that no other has brought. */
  changes: (Omit<LandingChange, 'approvedSecrets'> & { own?: string[]; approvedSecrets?: string[] })[];
}

export interface LandingRecord extends Chain {
  id: string;
  keepInMirror: boolean;
  gateId?: string;
  /** It goes through the queue's `proposal`. The rest matter only then. */
  viaPullRequest?: boolean;
  /** The merge may have been asked for. */
  committed?: true;
  /** That pull request is its one change's own, and not the `proposal`. */
  viaOwn?: true;
  wait?: { what: string; since: Date };
  needsChecks?: boolean;
  gateDigest?: string;
}

/** One project's queue for one target. The changes in it are the tasks whose `merge` says so. */
export interface QueueRecord extends QueueName, HasOutbox {
  cluster: string;
  /** Advanced by every write that a decision must have seen. */
  version: number;
  /** The policy's own, and the gate settings that it was made under. */
  memory?: { json: string; gateDigest: string };
  /** Written before the push and removed after it, so that a crash in between is settled once. */
  landing?: LandingRecord;
  /** Outlasts a landing that is to be rebuilt. */
  proposal?: ProposalRecord;
  leftovers?: Leftover[];
  /** How many changes at the head of the line hold one that fails a forge's check. */
  suspects?: number;
  /** Why the queue paused itself. */
  untested?: string;
  unpushed?: Chain & { requested: boolean };
  batchCap?: number;
  /** The user's edits kept the last landing from a local checkout. */
  blocked?: { detail: string; retryAt: Date };
  /** When it was first left without a gate slot by the project's other targets. */
  starvedSince?: Date;

  order: string[];
  waiting: Record<string, string>;
  suspicions?: Record<string, Suspicion>;
  redGateId?: string;
  fault?: string;
}

export interface ProposalRecord extends Proposal {
  /** It offers exactly these, each as `<task>@<commit>`, so that what was reviewed is what lands. */
  submissions: string[];
  url?: string;
  wait?: { what: string; needsPerson: boolean; since: Date };
}

/** A pull request that is still to be closed, and its branch deleted. */
export interface Leftover {
  proposal: Proposal;
  comment: string;
  /** Its submissions, until it is known what a person did to it after the queue's last look. */
  unheeded: string[];
}
