export interface Looks {
  /** When those of the last hour began. */
  times: number[];
  /** A webhook or a landing has asked for one since the last began. */
  isWoken?: boolean;
  /** The tracker counts no requests. */
  isFree?: boolean;
}

const EVERY_MS = 30_000;
const SOONEST_MS = 2000;
/** Of the 120 an hour that the timer makes, and a few more. Anybody who can comment can cause a webhook. */
const MOST_AN_HOUR = 150;
const MOST_IN_TEN_MINUTES = 30;

export function isDue({ times, isWoken, isFree }: Looks, now: number): boolean {
  const waited = now - (times.at(-1) ?? -Infinity);
  const within = (ms: number) => times.filter((at) => at > now - ms).length;
  if (waited >= EVERY_MS) return true;
  if (!isWoken || waited < SOONEST_MS) return false;
  return isFree === true || (within(3600_000) < MOST_AN_HOUR && within(600_000) < MOST_IN_TEN_MINUTES);
}
