import { setTimeout as sleep } from 'node:timers/promises';
import { gauge, type Config } from '@steward/service';

const KINDS = ['session', 'gate', 'run'] as const;
export type Kind = (typeof KINDS)[number];

/** Keeps track of the work that a runner would rather finish before it stops. */
export function createLoad(config: Config) {
  const running = new Map<Promise<unknown>, Kind>();
  const count = (kind: Kind) => [...running.values()].filter((other) => other === kind).length;
  const most = config.get('STEWARD_MAX_SESSIONS');
  let draining = false;

  gauge('steward_runner_work', 'Sessions, gates and runs under way on a runner', () =>
    Promise.resolve(KINDS.map((kind) => [count(kind), { kind }])),
  );

  async function allEnded(): Promise<void> {
    while (running.size > 0) await Promise.allSettled(running.keys());
  }

  return {
    carry<T>(kind: Kind, work: Promise<T>): Promise<T> {
      running.set(work, kind);
      return work.finally(() => running.delete(work));
    },
    /** Why it takes no such work now, as the end of a sentence about the runner. */
    refusal(kind?: Kind): string | undefined {
      if (draining) return 'is about to stop';
      const isFull = kind === 'session' && count(kind) >= (most ?? Infinity);
      return isFull ? 'has as many sessions as STEWARD_MAX_SESSIONS allows' : undefined;
    },
    /** How many tasks' sessions it can have at once, if there is a limit. */
    slots: () => (draining ? count('session') : most),
    /** Takes no more work, and waits for the rest to end or for `STEWARD_DRAIN` to pass. */
    drain(): Promise<void> {
      draining = true;
      return Promise.race([allEnded(), sleep(config.get('STEWARD_DRAIN'), undefined, { ref: false })]);
    },
  };
}
