import { setTimeout as sleep } from 'node:timers/promises';
import type { Conversation, ConversationOptions, Obstacle } from '../contract';
import { providerTable } from '../providers/table';
import { link, type Link } from './link';
import { startSession, type Session } from './session';
import { startTurn, type RunningTurn } from './turn';

/** Only a program that hangs should meet this. A first start may download packages, on a busy machine. */
export const START_TIMEOUT_MS = 5 * 60_000;
const PAUSES_AFTER_CLASH_MS = [500, 2000, 5000, 15_000];
const CANCEL_TIMEOUT_MS = 5000;
const CLOSE_TIMEOUT_MS = 2000;

type OpenResult = { outcome: 'opened'; conversation: Conversation } | Obstacle;

/** Starts the program and opens a conversation in it. After an obstacle, no process is left. */
export async function openConversation(options: ConversationOptions): Promise<OpenResult> {
  const { signal, program } = options;
  const { clash } = providerTable[program.provider];
  for (const pauseMs of PAUSES_AFTER_CLASH_MS) {
    const opening = await openOnce(options);
    if (opening.outcome !== 'failed' || !clash?.test(opening.message)) return opening;
    await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    if (signal.aborted) return opening;
  }
  return openOnce(options);
}

async function openOnce(options: ConversationOptions): Promise<OpenResult> {
  const { signal, startTimeoutMs = START_TIMEOUT_MS } = options;
  const program = await link(options);
  if ('outcome' in program) return program;

  let close = (): Promise<unknown> => program.end('was stopped');
  const onAbort = () => void close();
  signal.addEventListener('abort', onAbort);
  program.gone.addEventListener('abort', () => signal.removeEventListener('abort', onAbort));
  if (signal.aborted) onAbort();
  const deadline = setTimeout(
    () => void program.end(`did not start within ${startTimeoutMs / 1000} s`),
    startTimeoutMs,
  );
  const session = await startSession(program, options)
    .catch((error: unknown) => program.explain(error))
    .finally(() => clearTimeout(deadline));
  if ('outcome' in session) {
    await close();
    return signal.aborted ? session : program.diagnose(session);
  }
  const conversation = converse(program, session, options.cancelTimeoutMs ?? CANCEL_TIMEOUT_MS);
  close = () => conversation.close();
  return { outcome: 'opened', conversation };
}

function converse(program: Link, session: Session, cancelTimeoutMs: number): Conversation {
  let turn: RunningTurn | undefined;
  let isClosing = false;
  const isAlive = () => !isClosing && !program.gone.aborted;

  return {
    id: session.id,
    resumed: session.resumed,
    get alive() {
      return isAlive();
    },
    async send(text) {
      while (turn) await turn.end;
      if (!isAlive()) return program.ended;
      const started = startTurn(program, session, text, cancelTimeoutMs);
      turn = { ...started, end: started.end.finally(() => (turn = undefined)) };
      const end = await turn.end;
      if (!isAlive()) await program.ended;
      return end;
    },
    async interrupt() {
      turn?.cancel(cancelTimeoutMs);
      await turn?.end;
    },
    async close() {
      isClosing = true;
      // Programs report what a turn has cost only at its end, so it is given a moment to reach that.
      turn?.cancel(Math.min(cancelTimeoutMs, CLOSE_TIMEOUT_MS));
      await Promise.allSettled([turn?.end]);
      await program.end('was stopped');
      program.transcript.endTurn();
    },
  };
}
