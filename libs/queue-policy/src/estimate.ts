import { failureRate, isCalm, NO_HISTORY } from './history';
import type { QueueState } from './state';

/**
 * Roughly how many milliseconds until the change at `position` (from 1) lands, given how long a
 * gate typically takes. Undefined when there are no slots or the target is red.
 */
export function estimate(
  position: number,
  gateMs: number,
  { slots, maxBatch = Infinity, memory }: Pick<QueueState, 'slots' | 'maxBatch' | 'memory'>,
): number | undefined {
  if (slots < 1 || memory?.red) return undefined;
  const history = memory?.history ?? NO_HISTORY;
  const rate = failureRate(history);
  const badAhead = isCalm(history) ? 0 : rate * (position - 1);
  // Each gate of the search tells about a bit, and a verdict takes one more.
  const gatesPerBad = Math.log2(Math.min(Math.E / rate, maxBatch)) + 1;
  const roundsIfAllGood = Math.max(1, Math.ceil(position / (slots * maxBatch)));
  return Math.round((roundsIfAllGood + (badAhead * gatesPerBad) / slots) * gateMs);
}
