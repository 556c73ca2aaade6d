import { applyRetention } from '@steward/service';
import type { Context } from './context';

export function startRetention({ runtime, db, store: { transcripts, runs } }: Context): void {
  applyRetention(
    runtime,
    'STEWARD_KEEP_TRANSCRIPTS',
    db.collection('sessions'),
    'endedAt',
    async (ids, text) => {
      const sessionId = { $in: ids };
      const entries = [{ at: new Date(), kind: 'notice', text }];
      await transcripts.updateMany({ sessionId, start: 0 }, { $set: { entries } });
      await transcripts.deleteMany({ sessionId, start: { $gt: 0 } });
    },
  );

  applyRetention(runtime, 'STEWARD_KEEP_LOGS', db.collection('runs'), 'endedAt', (ids, notice) =>
    runs.updateMany(
      { _id: { $in: ids } },
      { $set: { 'steps.$[withOutput].output': notice } },
      { arrayFilters: [{ 'withOutput.output': { $ne: '' } }] },
    ),
  );
}
