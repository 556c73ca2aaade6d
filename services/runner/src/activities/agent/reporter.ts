import type { Usage } from '@steward/agent-client';
import { NotFoundError } from '@steward/api';
import type { TranscriptEntry } from '@steward/api/agent_registry/v1/session';
import type { ReportSessionRequest, Session } from '@steward/api/internal/agent_registry/v1/session';
import { createMasker } from '@steward/process';
import { coalesce } from '@steward/service';
import { retryWhileUnavailable, type Context } from '../../host';

type Facts = Partial<Pick<ReportSessionRequest, 'bookmark' | 'commit' | 'taskId'>>;

/** Sends a session's transcript and usage to the registry, in order, and brings back its orders. */
export interface Reporter {
  write(kind: string, text: string): void;
  spend(usage: Usage): void;
  /** `taskId` names the task that later usage is for. */
  note(facts: Facts): void;
  /** Resolves once all that came before has been stored. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

const FLUSH_MS = 100;
/** An event brings a stop at once. This bounds the cost of one that is missed. */
const ASK_EVERY_MS = 10_000;
/** A flood of output loses its middle here, which bounds the runner's memory and the registry's work. */
const MOST_UNSENT = 500_000;

export function createReporter(
  { peers, runtime }: Context,
  { id: sessionId, projectId, generation }: Session,
  secrets: readonly string[],
  onOrder: (order: string) => void,
): Reporter {
  let unsent: TranscriptEntry[] = [];
  let [sequence, length, dropped] = [0, 0, 0];
  let usage: Usage | undefined;
  let facts: Facts = {};
  let timer: NodeJS.Timeout | undefined;
  let sent = Promise.resolve();

  const sendReport = coalesce(async () => {
    clearTimeout(timer);
    const gap = { at: unsent[0]?.at, kind: 'notice', text: `${dropped} characters were dropped here.` };
    const report = {
      sessionId,
      generation,
      sequence: ++sequence,
      entries: dropped > 0 ? [gap, ...unsent] : unsent,
      usage,
      ...facts,
    };
    [unsent, length, dropped, usage, timer, facts] = [
      [],
      0,
      0,
      undefined,
      undefined,
      { taskId: facts.taskId },
    ];
    try {
      const { order } = await retryWhileUnavailable(runtime.stopping, () =>
        peers.registry.reportSession(report),
      );
      if (order) onOrder(order);
    } catch (err) {
      // Its project has been removed.
      if (err instanceof NotFoundError) onOrder('lost');
      else runtime.log.warn({ err, sessionId }, 'a piece of a transcript was lost');
    }
  });
  const send = () => void (sent = sendReport());
  /** It makes a call only if there is something new. */
  const flush = () => (timer === undefined ? sent : (sent = sendReport()));
  const soon = () => void (timer ??= setTimeout(send, FLUSH_MS));
  const asking = setInterval(send, ASK_EVERY_MS);
  const stopListening = runtime.bus.listen(
    ['stop_requested'],
    (event) => event.projectId === projectId && send(),
  );

  return {
    write(kind, raw) {
      const text = masked(raw, secrets);
      unsent.push({ at: new Date(), kind, text });
      for (length += text.length; length > MOST_UNSENT && unsent.length > 1;) {
        const oldest = unsent.shift()?.text.length ?? 0;
        [length, dropped] = [length - oldest, dropped + oldest];
      }
      soon();
    },
    spend({ inputTokens, outputTokens, costUsd }) {
      usage = {
        inputTokens: inputTokens + (usage?.inputTokens ?? 0),
        outputTokens: outputTokens + (usage?.outputTokens ?? 0),
        costUsd: costUsd + (usage?.costUsd ?? 0),
      };
      soon();
    },
    note(news) {
      facts = { ...facts, ...news };
      soon();
    },
    flush,
    async close() {
      clearInterval(asking);
      stopListening();
      await flush();
    },
  };
}

export function masked(text: string, secrets: readonly string[]): string {
  const masker = createMasker(secrets);
  return masker.write(text) + masker.end();
}
