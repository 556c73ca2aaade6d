// How often the forge is asked. GitHub counts 5,000 changed answers an hour, and allows 900 reads a minute, and
// 80 writes a minute and 500 an hour.
import type { Forge } from '@steward/forge';
import { LRUCache } from 'lru-cache';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3600_000];

/** Takes `cost` if at least `reserve` is left afterwards. */
type Allowance = (cost?: number, reserve?: number) => boolean;

/** A token bucket for each project. The one rate is divided among those that are not full, so none starves another. */
function allowance(now: () => number, limit: { burst: number; rate: number; per: number }) {
  const spent = new Map<string, number>();
  let at = now();
  return (project: string): Allowance =>
    (cost = 1, reserve = 0) => {
      const share = ((now() - at) * limit.rate) / limit.per / spent.size;
      at = now();
      for (const [id, amount] of spent)
        if (amount > share) spent.set(id, amount - share);
        else spent.delete(id);
      const total = (spent.get(project) ?? 0) + cost;
      if (total + reserve > limit.burst) return false;
      if (total > 0) spent.set(project, total);
      return true;
    };
}

export type Pace = Record<keyof ReturnType<typeof allowancesOf>, Allowance>;

/** Gives a project its allowances. Those that sign in alike share them, where the forge counts requests. */
export function paces(now = Date.now): (forge: Forge, project: string) => Pace {
  const shared = new LRUCache<string, ReturnType<typeof allowancesOf>>({
    max: 10_000,
    memoMethod: () => allowancesOf(now),
  });
  return ({ kind, api }, project) => {
    const all = Object.entries(shared.memo(kind === 'github' ? api.spender : project));
    return Object.fromEntries(all.map(([name, of]) => [name, of(project)])) as Pace;
  };
}

function allowancesOf(now: () => number) {
  return {
    /** The looks at issues that GitHub counts. */
    issues: allowance(now, { burst: 40, rate: 150, per: HOUR }),
    /** The readings of the list that GitHub counts, which it does whenever anything in the repository has changed. */
    list: allowance(now, { burst: 40, rate: 120, per: HOUR }),
    /** All of the sweep's requests, which leaves room for landings and for issues. A read costs 1, and a write 5. */
    points: allowance(now, { burst: 250, rate: 500, per: MINUTE }),
    /** Reading the reviews and checks of a pull request that the list shows as unchanged. */
    recheck: allowance(now, { burst: 60, rate: 60, per: MINUTE }),
    /** What GitHub counts of those reads, while it waits for a person. With an App's new token it counts them all. */
    idle: allowance(now, { burst: 30, rate: 120, per: HOUR }),
    /** The same, where its checks have passed and the list will show what it waits for. */
    quiet: allowance(now, { burst: 10, rate: 24, per: HOUR }),
    /** Reading an unchanged pull request itself, whose answer changes with every push to the repository. */
    reread: allowance(now, { burst: 20, rate: 120, per: HOUR }),
    write: allowance(now, { burst: 25, rate: 55, per: MINUTE }),
    /** The writes that are no status: comments, and new pull requests. */
    create: allowance(now, { burst: 200, rate: 200, per: HOUR }),
  };
}

/** A tenth of the time for which nothing has happened. */
export const backOff = (quietMs: number, longestMs: number): number =>
  Math.min(longestMs, Math.max(SECOND, quietMs / 10));
