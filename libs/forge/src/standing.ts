import type { Check, PullRequest, Review, Rules } from './forge';

export interface Wait {
  /** Follows "waits for". */
  what: string;
  needsPerson: boolean;
}

/** Forges take a skipped check as passed, even when it was skipped because a job that it needs did not pass. */
export function settleSkipped(checks: Check[], isOnlyGate: boolean): Check[] {
  const [failed, cancelled] = (['failed', 'cancelled'] as const).map((wanted) =>
    checks.filter(({ state }) => isOnlyGate && state === wanted),
  ) as [Check[], Check[]];
  const names = (causes: Check[]) => causes.map(({ name }) => name).join(', ');
  const settled: Partial<Check> =
    failed.length > 0
      ? { state: 'failed', description: `skipped, while these failed: ${names(failed)}` }
      : cancelled.length > 0
        ? { state: 'cancelled', description: `skipped, while these were cancelled: ${names(cancelled)}` }
        : { state: 'passed' };
  return checks.map((check) => (check.state === 'skipped' ? { ...check, ...settled } : check));
}

const requiredOf = (rules: Rules, checks: Check[]) =>
  checks.filter(({ name, app }) => rules.checks.some((it) => it.matches(name, app)));

/** These say nothing about the change, and will not pass unless they are run again. */
export const cancelledOf = (rules: Rules, checks: Check[]): Check[] =>
  requiredOf(rules, checks).filter(({ state }) => state === 'cancelled');

export const failedOf = (rules: Rules, checks: Check[]): Check[] =>
  requiredOf(rules, checks).filter(({ state }) => state === 'failed');

/** The names of the required checks that have not passed. */
export function unpassedOf(rules: Rules, checks: Check[]): string[] {
  const names = rules.checks.flatMap((required) => {
    const reported = checks.filter(({ name, app }) => required.matches(name, app));
    if (reported.length === 0) return required.name;
    return reported.filter(({ state }) => state !== 'passed').map(({ name }) => name);
  });
  return [...new Set(names)];
}

/** Only each reviewer's last verdict stands. */
const standing = (reviews: Review[], verdict: Review['verdict']) =>
  [
    ...new Map(
      reviews.filter((it) => it.verdict !== 'commented').map((review) => [review.author, review]),
    ).values(),
  ].filter((review) => review.verdict === verdict);

export const requestsForChanges = (reviews: Review[]): Review[] => standing(reviews, 'changes_requested');

/** What keeps a pull request from being merged, though nothing has failed. */
export function waitOf(
  pull: PullRequest,
  rules: Rules,
  checks: Check[],
  reviews: Review[],
): Wait | undefined {
  const names = unpassedOf(rules, checks);
  const approvals = rules.approvals - standing(reviews, 'approved').length;
  const listed = `${names.slice(0, 5).join(', ')}${names.length > 5 ? ` and ${names.length - 5} more` : ''}`;
  const isStalled = requiredOf(rules, checks).some(({ state }) =>
    ['needs_person', 'cancelled'].includes(state),
  );
  const known = [
    names.length > 0 &&
      `the ${names.length === 1 ? 'check' : 'checks'} ${listed}${isStalled ? ', which somebody must start' : ''}`,
    approvals > 0 && (approvals === 1 ? 'an approving review' : `${approvals} approving reviews`),
  ].filter(Boolean);
  // Nobody is asked to review what may yet fail.
  const needsPerson = names.length === 0 || isStalled;
  if (known.length > 0) return { what: known.join(' and '), needsPerson };

  switch (pull.mergeability) {
    case 'unknown':
      return { what: 'the forge to work out whether it can be merged', needsPerson: false };
    case 'draft':
      return { what: 'somebody to mark it as ready, since it is a draft', needsPerson: true };
    case 'blocked': {
      const causes = [
        'a review',
        ...(rules.needsSignatures ? ['signed commits'] : []),
        ...(rules.others ?? []),
      ];
      return { what: `${causes.join(', ')}, or another rule of ${pull.target}`, needsPerson: true };
    }
    case 'mergeable':
      return undefined;
  }
}
