// A gate that holds a fork's change gets no secrets. So it can neither pass nor blame a change that is owed them, and
// says nothing of the target.
import { refTo } from './results';
import type { Change, Gate, QueueState } from './state';

export const isTrusted = ({ untrusted }: Change | Gate): boolean => !untrusted;

/**
 * The state as one decision is to see it: with the untrusted changes or the others, whichever have the oldest that can
 * land. On a red target it has both, since a repair may be anywhere.
 */
export function withinTrust(state: QueueState, isRed: () => boolean): QueueState {
  const isMixed = state.changes.some(isTrusted) && !state.changes.every(isTrusted);
  const changes = !isMixed ? state.changes : isRed() ? unmixed(state.changes) : ofOldest(state.changes);
  if (!changes.every(isTrusted)) return { ...state, changes };
  // Results go by their trees, and a fork may have had the tree of a change, or have made the target's.
  const gates = state.gates.map((it) => (isTrusted(it) || it.state === 'running' ? it : voided(it)));
  return { ...state, changes, gates };
}

/** As a failure from before any that counts, it only keeps its attempt's number from being given again. */
const voided = (gate: Gate): Gate => ({ ...refTo(gate), id: gate.id, state: 'failed', startedAt: -Infinity });

function ofOldest(changes: readonly Change[]): Change[] {
  const rank = ({ stackedOn = [], awaitsApproval }: Change) =>
    awaitsApproval ? 2 : Math.sign(stackedOn.length);
  const oldest = changes.reduce((a, b) => ((rank(b) - rank(a) || b.queuedAt - a.queuedAt) < 0 ? b : a));
  return changes.filter((it) => isTrusted(it) === isTrusted(oldest));
}

/** Without those that are stacked on a change of the other kind. */
function unmixed(changes: readonly Change[]): Change[] {
  const trust = new Map(changes.map((it) => [it.id, isTrusted(it)]));
  return changes.filter((it) => (it.stackedOn ?? []).every((base) => trust.get(base) !== !isTrusted(it)));
}
