/** Verdicts so far, with older ones weighing less. */
export interface History {
  bad: number;
  seen: number;
}

/** A new queue assumes one bad change in twenty, and is soon talked out of it. */
export const NO_HISTORY: History = { bad: 0.5, seen: 10 };

// Culprits get their verdicts after the good changes around them, so the order must weigh little.
const KEPT_PER_CHANGE = 0.993;

const MOST_WEIGHT = 30;

export function afterGood({ bad, seen }: History, count: number): History {
  const kept = KEPT_PER_CHANGE ** count;
  return { bad: bad * kept, seen: seen * kept + (1 - kept) / (1 - KEPT_PER_CHANGE) };
}

export function afterBad({ bad, seen }: History): History {
  return { bad: bad * KEPT_PER_CHANGE + 1, seen: seen * KEPT_PER_CHANGE + 1 };
}

/** The chance that a change is bad. Never 0 or 1, whose logarithms are of no use. */
export function failureRate({ bad, seen }: History): number {
  return Math.min(0.9, Math.max(1e-6, bad / seen));
}

/** The rate with what a search has seen so far. That outweighs a long past, as bad changes come in spells. */
export function rateWith({ bad, seen }: History, found: History): number {
  const weight = Math.min(1, MOST_WEIGHT / seen);
  return failureRate({ bad: bad * weight + found.bad, seen: seen * weight + found.seen });
}

/** No change has failed among the last hundred or so. */
export function isCalm({ bad }: History): boolean {
  return bad <= NO_HISTORY.bad;
}
