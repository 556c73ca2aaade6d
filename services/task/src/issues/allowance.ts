import type { Write } from './report';

export const HOUR_MS = 3600_000;
const MINUTE_MS = 60_000;

/**
 * GitHub takes 500 requests an hour and 80 a minute that create content, and pull requests need their share. By rank,
 * how many of the last hour's may have been spent. So a thousand new issues never keep a landed one open.
 */
const AN_HOUR = [300, 150, 100];
const A_MINUTE = 40;

/** The writes that may be made now, the most pressing first. `spent` has the time of each earlier request. */
export function affordable<T extends { write: Write }>(wanted: T[], spent: number[], now: number): T[] {
  const within = (ms: number) => spent.filter((at) => at > now - ms).length;
  let cost = 0;
  return byRank(wanted).filter(({ write }) => {
    cost += write.cost;
    return within(MINUTE_MS) + cost <= A_MINUTE && within(HOUR_MS) + cost <= (AN_HOUR[write.rank] ?? 0);
  });
}

export const byRank = <T extends { write: Write }>(wanted: T[]) =>
  wanted.toSorted((a, b) => a.write.rank - b.write.rank);
