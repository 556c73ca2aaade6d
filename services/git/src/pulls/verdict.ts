import type { Admission } from '@steward/api/internal/task/v1/pull';
import {
  cancelledOf,
  failedOf,
  requestsForChanges,
  unpassedOf,
  waitOf,
  type Check,
  type PullSummary,
  type Review,
  type Rules,
} from '@steward/forge';

export interface Evidence {
  pull: PullSummary;
  rules: Rules;
  checks: Check[];
  reviews: Review[];
  /** The heads that stand for this very change. */
  heads: string[];
  /** When its base last changed, if it has. Before that its reviewers were shown another diff. */
  rebasedAt?: number;
  /** By `--review forge`, or since nobody with write access has asked for this head. */
  needsApproval: boolean;
  /** The forge's checks are the only gate. */
  needsChecks: boolean;
}

export interface Verdict extends Pick<Admission, 'waitsFor' | 'needsPerson' | 'approved' | 'failed'> {
  /** It waits for checks that are under way, and for nothing else. */
  onlyChecks: boolean;
}

/** An approval counts only for the change that it was given to. One in the second of a change of base may be older. */
export function isOutdated(
  review: Review,
  { heads, rebasedAt }: Pick<Evidence, 'heads' | 'rebasedAt'>,
): boolean {
  const isOfOtherBase = rebasedAt !== undefined && review.at <= rebasedAt;
  return review.verdict === 'approved' && (isOfOtherBase || !heads.includes(review.commit ?? ''));
}

/** The forge's verdict on one head. */
export function verdictOn(evidence: Evidence): Verdict {
  const { pull, rules, checks, reviews, needsApproval, needsChecks } = evidence;
  const current = reviews.map((review): Review =>
    isOutdated(review, evidence) ? { ...review, verdict: 'dismissed' } : review,
  );
  const lacks = (wanted: Pick<Rules, 'checks' | 'approvals'>) =>
    waitOf({ ...pull, mergeability: 'mergeable' }, { ...rules, ...wanted }, checks, current);
  const approved = !lacks({ checks: [], approvals: 1 });
  const held = (waitsFor: string, failed = false) => ({
    waitsFor,
    needsPerson: true,
    approved,
    failed,
    onlyChecks: false,
  });

  const objectors = requestsForChanges(reviews).map(({ author }) => author);
  const failures = failedOf(rules, checks).map(({ name }) => name);
  const cancelled = cancelledOf(rules, checks).map(({ name }) => name);
  if (rules.obstacle) return held(`a change of the forge's settings: ${rules.obstacle}`);
  if (objectors.length > 0) return held(`a new review by ${objectors.join(' and ')}, who requested changes`);
  if (failures.length > 0)
    return held(`the check ${failures.slice(0, 5).join(', ')}, which has failed`, true);
  if (cancelled.length > 0)
    return held(`somebody to run ${cancelled.slice(0, 5).join(', ')} again, which was cancelled`);
  if (pull.isDraft) return held('somebody to mark it as ready, since it is a draft');
  if (needsChecks && rules.checks.length === 0)
    return held(`${pull.target} to require a check, since the forge's checks are the only gate`);

  const approvals = Math.max(rules.approvals, needsApproval ? 1 : 0);
  const { what = '', needsPerson = false } = lacks({ checks: rules.checks, approvals }) ?? {};
  const onlyChecks =
    unpassedOf(rules, checks).length > 0 && !needsPerson && !lacks({ checks: [], approvals });
  // The forge shows the approval as standing, so its reviewer would not know why another is wanted.
  const isRetargeted =
    lacks({ checks: [], approvals }) &&
    reviews.some((it) => isOutdated(it, evidence) && !isOutdated(it, { heads: evidence.heads }));
  const waitsFor = isRetargeted ? `${what}, since its base has changed after an approval` : what;
  return { waitsFor, needsPerson, approved, failed: false, onlyChecks };
}

const methodsBy: Record<string, string[]> = {
  squash: ['squash', 'rebase', 'merge', 'fast-forward-only'],
  merge: ['merge', 'fast-forward-only', 'rebase-merge', 'rebase', 'squash'],
  rebase: ['rebase', 'fast-forward-only', 'rebase-merge', 'merge', 'squash'],
};

export interface Shape {
  /** It holds no merge commit. */
  isLinear: boolean;
  /** Its only merge commits are updates, and a rebase gives the tree that passed. */
  canRebase: boolean;
  /** Its history has a secret that its tip has not. */
  mustSquash: boolean;
  /** Steward made its commits, in the project's style. */
  isOwn: boolean;
}

/** The allowed merge method that comes closest to a project's strategy. */
export function chooseMethod(allowed: string[], strategy: string, shape: Shape): string | undefined {
  // A forge names whoever opened a pull request as the author of its squash, and a rebase keeps the agent's name.
  const wanted = shape.isOwn && shape.isLinear && strategy === 'squash' ? ['rebase', 'squash'] : [];
  return [...wanted, ...(methodsBy[strategy] ?? []), 'rebase-merge'].find(
    (method) =>
      allowed.includes(method) &&
      (method === 'squash' || !shape.mustSquash) &&
      (shape.canRebase || !method.startsWith('rebase')),
  );
}
