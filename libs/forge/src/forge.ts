import type { Api } from './http';

export const forgeKinds = ['github', 'gitea'] as const;
export type ForgeKind = (typeof forgeKinds)[number];

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  head: string;
  /** The branch that it is to be merged into. */
  target: string;
  /** Where the merge left that branch. */
  mergeCommit?: string;
  /** The forge's own view. It works this out in the background, and is `unknown` until then. */
  mergeability: 'unknown' | 'draft' | 'blocked' | 'mergeable';
}

/** A branch, and as much of its protection as a token that may only write can read. */
export interface Rules {
  tip: string;
  /** `perhaps` where the forge does not say who may bypass a rule. */
  refusesPushes: 'yes' | 'perhaps' | 'no';
  checks: RequiredCheck[];
  approvals: number;
  /** Unset where the forge does not say. */
  mustBeUpToDate?: boolean;
  needsSignatures?: boolean;
  /** What else a merge needs, which only the forge can judge. Each follows "waits for". */
  others?: string[];
  /** It requires Steward's own status, so the forge calls a pull request blocked until that has passed. */
  requiresOwnStatus?: boolean;
  /** Why this token could never merge into it. */
  obstacle?: string;
}

export interface RequiredCheck {
  name: string;
  matches(check: string, app?: number): boolean;
}

export interface Check {
  name: string;
  state: 'pending' | 'needs_person' | 'passed' | 'skipped' | 'cancelled' | 'failed';
  description: string;
  url?: string;
  /** The id of the GitHub App that ran it. */
  app?: number;
  /** Its id, if it is a job of GitHub Actions. */
  job?: number;
}

/** A verdict of somebody whose word counts in the repository. */
export interface Review {
  id: number;
  author: string;
  verdict: 'approved' | 'changes_requested' | 'dismissed' | 'commented';
  body: string;
  /** The head that it was given to. */
  commit?: string;
  /** By the forge's clock, in whole seconds. */
  at: number;
}

export interface ReviewComment {
  path: string;
  line?: number;
  /** Set if it is about the lines from here to `line`. */
  startLine?: number;
  body: string;
}

export interface Wording {
  title: string;
  body: string;
}

export type MergeResult = { merged: true } | { merged: false; reason: string; isTransient: boolean };

export interface CommitStatus {
  state: 'pending' | 'success' | 'failure' | 'error';
  /** Plain text, which is cut to one short line. */
  description: string;
  url?: string;
}

/** One repository on a forge. Every call may throw `ForgeError`. */
export interface Forge {
  kind: ForgeKind;
  /** For calls that are not about pull requests. They share its sign-in, its cache and its rate limit. */
  api: Api;
  mayWrite(): Promise<boolean>;
  /** The login that Steward's own comments and pull requests have. */
  account(): Promise<string>;
  /** Whether a user may push to the repository. An answer is kept for a minute. */
  hasWriteAccess(login: string): Promise<boolean>;
  /**
   * Makes our one comment under `key` on an issue or a pull request say `text`, whose users' parts must be `inert`.
   * Saying the same again sends no request. GitHub takes 500 writes an hour, so keep times and places out of it.
   */
  keepComment(number: number, key: string, text: string): Promise<void>;
  /** Sets our one status of a commit. Saying the same again sends no request. */
  setStatus(commit: string, status: CommitStatus): Promise<void>;
  /** Undefined if there is no such branch. */
  rules(branch: string): Promise<Rules | undefined>;
  /** The pull request from a branch, in any state. */
  find(branch: string, target: string): Promise<PullRequest | undefined>;
  read(number: number): Promise<PullRequest>;
  /** Undefined while the forge has not taken in the branch. */
  open(branch: string, target: string, wording: Wording): Promise<PullRequest | undefined>;
  reword(number: number, wording: Wording): Promise<void>;
  close(number: number, comment: string): Promise<void>;
  /** The newest result under each name. */
  checks(commit: string): Promise<Check[]>;
  /** Asks for a cancelled check to be run again on its commit, twice at most, and returns its state after that. */
  rerun(check: Check): Promise<'pending' | 'cancelled' | 'needs_person'>;
  /** Oldest first. */
  reviews(number: number): Promise<Review[]>;
  comments(number: number, reviewId: number): Promise<ReviewComment[]>;
  /** The allowed ways to merge commits into a branch, best first. `isLinear` says that they hold no merge. */
  mergeMethods(target: string, isLinear: boolean): Promise<string[]>;
  /** Merges only if the head is still `pull.head`. `wording` is the commit's message, for the method `squash`. */
  merge(pull: PullRequest, method: string, wording?: Wording): Promise<MergeResult>;
}
