import { usefulPart } from '@steward/process';
import { messageOf, type Context } from '../../host';
import type { SessionResult } from '../../workspace';
import type { Turn } from '../agent/watchdog';

export const NOTE_BYTES = 8 * 1024;

/** Returns the task to the pool at no cost in attempts. Harmless if the session has settled itself. */
export const LOST: SessionResult = {
  outcome: 'lost',
  note: 'The runner was lost. The work continues from its last snapshot.',
};

export function failed(summary: string, output: string): SessionResult {
  return { outcome: 'failed', note: `${summary}\n\n${usefulPart(output, NOTE_BYTES)}`.trim() };
}

export function resultOfTurn(end: Exclude<Turn, { outcome: 'ended' }>): SessionResult {
  if (end.outcome === 'redirected')
    return { outcome: 'interrupted', note: 'Its program would not stop for a message, and was ended.' };
  if (end.outcome === 'interrupted') return { outcome: 'failed', note: 'The agent cancelled its own turn.' };
  return {
    outcome: end.outcome === 'failed' || end.outcome === 'stuck' ? 'failed' : 'postponed',
    note: end.message,
  };
}

export function resultOfFault({ runtime }: Context, sessionId: string, err: unknown): SessionResult {
  runtime.log.error({ err, sessionId }, 'a session could not be run');
  return { outcome: 'failed', note: `The runner could not run the session: ${messageOf(err)}` };
}
