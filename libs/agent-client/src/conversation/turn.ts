import type { PromptRequest, PromptResponse } from '@agentclientprotocol/sdk';
import type { TurnEnd } from '../contract';
import type { Trouble } from '../providers/provider';
import type { Link, Turn } from './link';
import type { Session } from './session';

const MOST_REFUSALS = 10;
const AFTER_REFUSAL = 'Permission for that was refused. Carry on without it, or say what blocks you.';

export interface RunningTurn {
  end: Promise<TurnEnd>;
  /** Ends the program if the turn is still running after `timeoutMs`. */
  cancel(timeoutMs: number): void;
}

export function startTurn(
  program: Link,
  session: Session,
  text: string,
  cancelTimeoutMs: number,
): RunningTurn {
  const { agent, quirks, state, transcript } = program;
  const sessionId = session.id;
  const over = new AbortController();
  const deadlines: NodeJS.Timeout[] = [];
  let blocked: Trouble | undefined;
  const turn: Turn = {
    over: over.signal,
    wasRefused: false,
    block(trouble) {
      if (over.signal.aborted) return;
      blocked = trouble;
      cancel(cancelTimeoutMs);
    },
  };

  function cancel(timeoutMs: number): void {
    deadlines.push(setTimeout(() => void program.end('ignored a request to stop, and was ended'), timeoutMs));
    agent.notify('session/cancel', { sessionId }).catch((error: unknown) => program.explain(error));
    over.abort();
  }

  async function prompt(words: string): Promise<PromptResponse> {
    const request: PromptRequest = { sessionId, prompt: [{ type: 'text', text: words }] };
    let response;
    try {
      return (response = await agent.request('session/prompt', request));
    } finally {
      await program.meter.endTurn(sessionId, response);
    }
  }

  async function run(): Promise<TurnEnd> {
    let { stopReason } = await prompt(session.preamble ? `${session.preamble}\n\n${text}` : text);
    session.preamble = '';
    // Codex's only way to refuse also cancels the turn.
    for (let refusals = 1; refusals < MOST_REFUSALS; refusals++) {
      if (stopReason !== 'cancelled' || !turn.wasRefused || over.signal.aborted) break;
      turn.wasRefused = false;
      ({ stopReason } = await prompt(AFTER_REFUSAL));
    }
    const trouble = quirks.review?.(undefined);
    if (over.signal.aborted && quirks.cancelLeavesCommands && transcript.hasOpenCalls())
      await session.reopen().catch(() => program.end('could not stop its commands, and was ended'));
    return trouble ? program.describe(trouble) : { outcome: 'ended', stopReason, text: transcript.endTurn() };
  }

  state.turn = turn;
  state.replaying = false;
  const end = run()
    .catch((error: unknown) => program.explain(error))
    .then((result): TurnEnd =>
      blocked ? program.describe(blocked) : over.signal.aborted ? { outcome: 'interrupted' } : result,
    )
    .finally(() => {
      deadlines.forEach(clearTimeout);
      state.turn = undefined;
      over.abort();
      transcript.endTurn();
    })
    .then(async (result) => ('message' in result ? program.diagnose(result) : result));
  return { end, cancel };
}
