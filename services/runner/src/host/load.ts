import { EventEmitter, once } from 'node:events';
import { gauge, type Config } from '@steward/service';

export type Kind = 'session' | 'gate' | 'run';

/** The work that a runner would rather finish before it stops. */
export interface Load {
  carry<T>(kind: Kind, work: Promise<T>): Promise<T>;
  /** Why it takes no such work now, as the end of a sentence about the runner. */
  refusal(kind?: Kind): string | undefined;
  /** How many tasks' sessions it can have at once, if there is a limit. */
  places(): number | undefined;
  /** Takes no more work, and waits for the rest to end or for `STEWARD_DRAIN` to pass. */
  drain(): Promise<void>;
}

export function createLoad(config: Config): Load {
  const counts: Record<Kind, number> = { session: 0, gate: 0, run: 0 };
  const most = config.get('STEWARD_MAX_SESSIONS');
  const endings = new EventEmitter();
  let draining = false;

  gauge('steward_runner_work', 'Sessions, gates and runs under way on a runner', () =>
    Promise.resolve(Object.entries(counts).map(([kind, count]) => [count, { kind }])),
  );

  return {
    carry(kind, work) {
      counts[kind]++;
      return work.finally(() => {
        counts[kind]--;
        endings.emit('end');
      });
    },
    refusal(kind) {
      if (draining) return 'is about to stop';
      const isFull = kind === 'session' && counts.session >= (most ?? Infinity);
      return isFull ? 'has as many sessions as STEWARD_MAX_SESSIONS allows' : undefined;
    },
    places: () => (draining ? counts.session : most),
    async drain() {
      draining = true;
      const signal = AbortSignal.timeout(config.get('STEWARD_DRAIN'));
      while (!signal.aborted && Object.values(counts).some(Boolean))
        await once(endings, 'end', { signal }).catch(() => undefined);
    },
  };
}
