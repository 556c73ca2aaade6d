import { NotFoundError } from '@steward/api';
import { recordError, type ErrorReport, type Notifier } from '../../host';

/** Records a failure with the log of a gate, or of the gate that decided a task. Logs are stored masked. */
export async function recordGate(
  notifier: Notifier,
  id: string,
  report: Omit<ErrorReport, 'source' | 'trace'>,
): Promise<void> {
  let trace = '';
  try {
    for await (const { text } of notifier.peers.queue.readGateLog({ id }, { timeoutMs: 30_000 }))
      trace += text;
  } catch (error) {
    if (!(error instanceof NotFoundError)) throw error;
  }
  await recordError(notifier, { ...report, source: 'gate', trace });
}
