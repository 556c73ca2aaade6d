import { reportError, type Context } from '../../host';
import type { Ending } from '../../workspace/record';

interface Settled {
  projectId: string;
  sessionId: string;
  taskId: string;
  fence: number;
}

/** Returns the task to the pool at no cost in attempts. Harmless if the session has settled itself. */
export const LOST: Ending = {
  outcome: 'lost',
  note: 'The runner was lost. The work continues from its last snapshot.',
};

const SESSION_OUTCOMES: Partial<Record<Ending['outcome'], string>> = { lost: 'interrupted', held: 'failed' };

/** Ends a session's claim and frees its place. Safe to repeat. */
export async function settle(
  context: Context,
  { projectId, sessionId, taskId, fence }: Settled,
  { outcome, note }: Ending,
): Promise<void> {
  const { work, registry } = context.peers;
  await work.finishSession({ taskId, fence, outcome, note });
  await registry.endSession({ sessionId, outcome: SESSION_OUTCOMES[outcome] ?? outcome, note });
  if (outcome !== 'failed') return;
  const [message = '', ...trace] = note.split('\n');
  await reportError(context, {
    projectId,
    source: 'agent',
    message,
    trace: trace.join('\n').trim(),
    taskId,
    key: sessionId,
  });
}
