import { submission } from './memory';
import type { Stacks } from './stacks';
import type { Change } from './state';

/** Waiting this long is worth one level of priority, so that nothing starves. */
const AGEING_MS = 30 * 60_000;

/**
 * Those under test as they stand, then by priority and arrival. A change takes those beneath it forward
 * with it. The passing of time reorders nothing.
 */
export function inQueueOrder(
  changes: readonly Change[],
  pinned: readonly string[],
  stacks: Stacks,
): Change[] {
  const pins = new Map(pinned.map((key, index) => [key, index]));
  const byId = new Map(changes.map((change) => [change.id, change]));
  const ids = changes
    .map((change) => ({
      change,
      pin: pins.get(submission(change)) ?? pinned.length,
      due: change.queuedAt + change.priority * AGEING_MS,
    }))
    .sort((a, b) => a.pin - b.pin || a.due - b.due)
    .map(({ change }) => change.id);
  return stacks.withBases(ids).flatMap((id) => byId.get(id) ?? []);
}
