// How often the forge is asked. GitHub counts 5,000 changed answers an hour, and allows 900 reads a minute, and
// 80 writes a minute and 500 an hour.

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3600_000];

/** Takes `cost` if at least `reserve` is left afterwards. */
type Allowance = (cost?: number, reserve?: number) => boolean;

/** A token bucket for each limit. */
function allowance(now: () => number, ...limits: { burst: number; rate: number; per: number }[]): Allowance {
  const buckets = limits.map((limit) => ({ ...limit, left: limit.burst, at: now() }));
  return (cost = 1, reserve = 0) => {
    for (const bucket of buckets) {
      bucket.left = Math.min(bucket.burst, bucket.left + ((now() - bucket.at) * bucket.rate) / bucket.per);
      bucket.at = now();
    }
    if (buckets.some(({ left }) => left < cost + reserve)) return false;
    for (const bucket of buckets) bucket.left -= cost;
    return true;
  };
}

export function paceOf(now = Date.now) {
  return {
    /** Reading the list, which is counted whenever anything in the repository has changed. */
    list: allowance(now, { burst: 100, rate: 240, per: HOUR }),
    /** All of the sweep's requests, which leaves room for landings and for issues. A read costs 1, and a write 5. */
    points: allowance(now, { burst: 250, rate: 400, per: MINUTE }),
    /** Reading the reviews and checks of a pull request that the list shows as unchanged. */
    recheck: allowance(now, { burst: 60, rate: 60, per: MINUTE }),
    /** What GitHub counts of those reads, while it waits for a person. With an App's new token it counts them all. */
    idle: allowance(now, { burst: 30, rate: 120, per: HOUR }),
    /** The first status and comment of one that waits for a person. With the reads that follow, each costs about 9. */
    announce: allowance(now, { burst: 100, rate: 24, per: HOUR }),
    /** Reading an unchanged pull request itself, whose answer changes with every push to the repository. */
    reread: allowance(now, { burst: 20, rate: 120, per: HOUR }),
    write: allowance(now, { burst: 35, rate: 40, per: MINUTE }, { burst: 200, rate: 200, per: HOUR }),
  };
}

/** A tenth of the time for which nothing has happened. */
export const backOff = (quietMs: number, longestMs: number): number =>
  Math.min(longestMs, Math.max(SECOND, quietMs / 10));
