import type { Pace } from './pace';
import type { Look } from './watch';

/** The list tells time in whole seconds, so it hides a second update within one. */
const SAME_SECOND_MS = 1000;
/** A forge may show an update in its list before it shows the review. */
export const LAG_MS = 15_000;
/** A check that takes longer may never start. */
const STALLED_MS = 3600_000;
/** Left for those whose failed check somebody may run again. */
const FOR_FAILED = 10;

/**
 * Why a pull request is to be read now, if it is. `last` is the last look, unless something has changed since.
 * What GitHub counts of an `idle` or a `quiet` look is taken from the allowance of that name.
 */
export function turnOf(
  last: Look | undefined,
  { seenAt, isQuiet }: { seenAt: number; isQuiet: boolean },
  pace: Pick<Pace, 'idle' | 'quiet'>,
  now = Date.now(),
): 'news' | 'due' | 'idle' | 'quiet' | undefined {
  if (!last) return 'news';
  const { at, since, dueAt, admission } = last;
  if (now < dueAt) return undefined;
  if (at - seenAt < SAME_SECOND_MS) return 'news';
  if (now - since < (admission?.needsPerson === false ? STALLED_MS : LAG_MS)) return 'due';
  if (isQuiet) return pace.quiet(0, 1) ? 'quiet' : undefined;
  return pace.idle(0, admission?.failed ? 0 : FOR_FAILED) ? 'idle' : undefined;
}
