import type { Results } from './results';
import type { Gate } from './state';

/** A whole gate that failed, and held nothing that is not on the target but the change that is judged. */
export interface Failure {
  gate: Gate;
  /** Its tree without that change, if that is known. */
  aloneOn?: string;
  /** It lacked an earlier change that this one, or another in it, may need. */
  isPartial?: boolean;
}

export interface Guilt {
  outcome: 'guilty';
  gate: Gate;
  failures: Gate[];
  basePass: Gate;
}

export type Verdict = Guilt | { outcome: 'open'; checkParent: boolean; retry: boolean };

/**
 * Judges a change that stands on `parentTree`. It is guilty when the parent passed, it failed twice in turn, and twice
 * with all that it may need, once as the only change on a tree that passed. Besides, some gate that began between its
 * first and last failure must have passed. That witness rules out a broken environment, which an old pass of the parent
 * does not. When no other gate has served as one, the parent is gated again, no later than the retry.
 */
export function judge(results: Results, counted: readonly Failure[], parentTree: string): Verdict {
  const sorted = counted.toSorted((a, b) => a.gate.startedAt - b.gate.startedAt);
  const failures = sorted.map(({ gate }) => gate);
  const first = failures[0];
  const last = failures.at(-1);
  if (!first || !last) return { outcome: 'open', checkParent: false, retry: true };

  const parentPassed = results.pass(parentTree) !== undefined;
  const complete = sorted.filter(({ isPartial }) => !isPartial);
  const alone = complete.findLast(
    ({ aloneOn }) => aloneOn && (aloneOn === parentTree || results.pass(aloneOn)),
  );
  const basePass = alone?.aloneOn && results.pass(alone.aloneOn);
  // Gates that overlap may have failed for one cause, such as a busy machine.
  const retried = !!alone && complete.length > 1 && (first.finishedAt ?? Infinity) <= last.startedAt;
  const witnessed = results.anyPassBetween(first.startedAt, last.startedAt);
  if (parentPassed && retried && witnessed && basePass)
    return { outcome: 'guilty', gate: alone.gate, failures, basePass };

  const passedSince = results.anyPassBetween(first.startedAt, Infinity);
  return {
    outcome: 'open',
    checkParent: !parentPassed || !passedSince,
    // A witness that came after both failures may mean that the environment has recovered since.
    retry: !retried || (passedSince && !witnessed),
  };
}
