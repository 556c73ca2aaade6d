import type { Conversation, TurnEnd } from '@steward/agent-client';

export type Turn =
  TurnEnd | { outcome: 'redirected' } | { outcome: 'stuck' | 'over-budget'; message: string };

interface WatchedConversation extends Pick<Conversation, 'alive' | 'interrupt'> {
  send(text: string): Promise<Turn>;
}

export interface Watchdog {
  /** What to say of an agent that it stopped. */
  verdict: string;
  progress: () => void;
  /** Time spent in `work`, such as waiting for a person, does not count. */
  pauseDuring<T>(work: Promise<T>): Promise<T>;
  /** Calls `onStuck` once if `work` goes without progress for too long: at first, for `firstMs`. */
  guard<T>(work: Promise<T>, onStuck: () => void, firstMs?: number): Promise<T>;
  /** Runs a turn. One that makes no progress is interrupted and sent `nudge`, and is stuck if that brings none. */
  turn(conversation: WatchedConversation, text: string, nudge: string): Promise<Turn>;
}

/** So that an agent which answers each nudge with one call, and then hangs again, still ends. */
const MOST_NUDGES = 3;
const TICKS = 20;

/** How long an agent has to answer a nudge. */
export function graceOf(stuckAfterMs: number): number {
  return Math.min(stuckAfterMs, 10 * 60_000);
}

export function createWatchdog(stuckAfterMs: number): Watchdog {
  const span =
    stuckAfterMs < 60_000 ? `${stuckAfterMs / 1000} seconds` : `${Math.round(stuckAfterMs / 60_000)} minutes`;
  const verdict = `It made no progress for ${span}, and was stopped.`;
  let [steps, pauses] = [0, 0];

  // Time is counted in ticks, which a sleeping machine does not hurry.
  function guard<T>(work: Promise<T>, onStuck: () => void, firstMs = stuckAfterMs): Promise<T> {
    const tickMs = Math.min(stuckAfterMs / TICKS, 10_000);
    let [seen, leftMs] = [steps, firstMs];
    const timer = setInterval(() => {
      if (steps !== seen || pauses > 0) [seen, leftMs] = [steps, stuckAfterMs];
      else if ((leftMs -= tickMs) <= 0) {
        clearInterval(timer);
        onStuck();
      }
    }, tickMs);
    return work.finally(() => clearInterval(timer));
  }

  /** Undefined if it had to be interrupted. */
  async function watch(
    conversation: WatchedConversation,
    text: string,
    firstMs?: number,
  ): Promise<Turn | undefined> {
    let interruption: Promise<void> | undefined;
    const end = await guard(
      conversation.send(text),
      () => void (interruption = conversation.interrupt()),
      firstMs,
    );
    return interruption && (end.outcome === 'interrupted' || end.outcome === 'failed') ? undefined : end;
  }

  return {
    verdict,
    guard,
    progress() {
      steps++;
    },

    pauseDuring(work) {
      pauses++;
      return work.finally(() => pauses--);
    },

    async turn(conversation, text, nudge) {
      let end = await watch(conversation, text);
      for (let nudges = 0; !end && conversation.alive && nudges < MOST_NUDGES; nudges++) {
        const before = steps;
        end = await watch(conversation, nudge, graceOf(stuckAfterMs));
        if (steps === before && (!end || end.outcome === 'ended'))
          return { outcome: 'stuck', message: verdict };
      }
      return end ?? { outcome: 'stuck', message: verdict };
    },
  };
}
