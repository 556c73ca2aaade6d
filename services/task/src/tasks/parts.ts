// The parts of a task's record, by concern.
import type { ApprovalReason } from '@steward/api/internal/git/v1/mirror';
import type { Review as Verdict } from '@steward/api/task/v1/task';
import type { MergeStatus } from './life';
import type { AdmissionRecord } from './pull';

export interface Claim {
  agent: string;
  /** For a session's claim, the session's id, which is also its token's. */
  tokenId: string;
  bySession: boolean;
  leaseMs: number;
  expiresAt: Date;
  request?: string;
  /** Its last commit, edit or tool call. An update of the task is progress too. */
  progressAt?: Date;
  /** The last snapshot of an interactive session that holds it. */
  snapshot?: string;
  /** How often it has lapsed and been taken up again. A lock lasts for one term. */
  term?: number;
  /** The agent said that it is done. Its work is only whole once its session has ended. */
  completed?: boolean;
  /** Set when a merge steward holds the task, to review it. */
  review?: Review;
}

export interface Review {
  verdict?: 'approve' | 'reject';
  summary?: string;
}

/** A verdict on one commit of a change, by a person or a merge steward. */
export interface Round extends Omit<Verdict, 'at' | 'verdict'> {
  at: Date;
  verdict: 'approved' | 'rejected';
  /** The commits that were left out of what was read, as those of other changes. */
  beneath: string[];
}

/** A task's place in the merge queue, or how its last try there ended. */
export interface Merge {
  /** Unset while the task is cancelled or deferred out of the queue. */
  readonly status?: MergeStatus;
  target: string;
  /** The root task's title and summary, for a change whose commits have no message that somebody wrote. */
  message: string;
  /** The root task's `commitMessage`. */
  commitMessage?: string;
  /** In microseconds, from `nextArrival`. */
  arrival: number;
  /** The commits of the work that the target lacked when it was submitted. */
  commits: string[];
  detail?: string;
  approvedCommit?: string;
  /** A merge steward approved the task's `commit`. */
  reviewed?: true;
  /** The commits that reviewers and approvers have been shown as part of other changes. */
  beneath?: string[];
  /** For whom it waits, as of the queue's last step. */
  wait?: Wait;
  /** Reviews that ended without a verdict, and approvals that a later conflict undid. */
  failedReviews?: number;
  resyncs?: number;
  /** It conflicts only in lockfiles, and keeps its place without contending until they are regenerated. */
  regenerating?: true;
  /** The last such conflict, and how often it has had one with that tip of the target. */
  regeneration?: { base: string; files: string[]; times: number };
  /** Why it needs approval whatever `autoMerge` says. */
  approvalReasons?: ApprovalReason[];
  /** The person who rejected an earlier commit. It needs approval for that too. */
  sentBackBy?: string;
  /** Stands for the settings under which those were found. */
  approvalRules?: string;
  /** The hits for which it was sent back, and the task and the commit that had them. */
  secretHits?: { ids: string[]; taskId: string; commit: string; places: string[] };
  /** The root task's `approvedSecrets`. */
  approvedSecrets?: string[];
  /** The gate that decided it. */
  gateId?: string;
  /** Why it was suspected of that gate's failure and what proved it, each as a sentence. */
  blame?: { suspicion?: string; proof: string };
  pushRequested?: boolean;
  /** How often the origin refused it, and when it is offered again. */
  rejections?: number;
  retryAt?: Date;
  /** How often recovery has had it started again. */
  restarts?: number;
  pullRequestUrl?: string;
  /** Set if that pull request is the change's own. A `fixable` one is a person's, to which agents may push. */
  pullKind?: 'own' | 'person' | 'fixable' | 'fork';
  admission?: AdmissionRecord;
  /** Its issue could not be read before its landing, and it stands aside until that has been. Follows "waits for". */
  unreadIssue?: string;
  /** A forge's required check has failed on it alone. */
  failedCheck?: true;
  rebuilds?: number;
  /** It is `failed` only while the target is at this commit, which fails a required check. */
  redTip?: string;
}

export interface Incident {
  kind: 'stuck_task' | 'lost_session' | 'stuck_merge';
  detail: string;
  since: Date;
  /** The run whose report has it. */
  runId?: string;
}

export interface Wait {
  detail: string;
  /** The change beneath it that needs a person or a fix. */
  heldBy?: string;
  /** The task beneath it that is not on its way, whatever it needs. */
  base?: string;
  /** What it needs itself. */
  on?: 'review' | 'rebase' | 'forge' | 'issue';
}
