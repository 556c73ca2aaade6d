import { expireText, type Runtime } from '@steward/service';
import type { GateRecord } from '../records';
import type { Store } from '../store';

/** A gate keeps its verdict and the excerpt of its failure. */
export function expireGateLogs(runtime: Runtime, { gates, gateLogs, tasks, queues }: Store): void {
  const onlyId = { projection: { _id: 1 } };
  const isNeeded = async ({ _id, projectId, taskIds }: GateRecord) =>
    !!(
      (await tasks.findOne({ _id: { $in: taskIds }, status: { $ne: 'closed' } }, onlyId)) ??
      (await queues.findOne({ projectId, redGateId: _id }, onlyId))
    );
  const rule = { began: 'startedAt', ended: 'finishedAt', isNeeded } as const;

  expireText(runtime, 'STEWARD_KEEP_LOGS', gates, rule, async ({ ids, notice }) => {
    const update = { $set: { text: `${notice}\n` } };
    await gateLogs.bulkWrite(
      ids.map((gateId) => ({ updateOne: { filter: { gateId, sequence: 0 }, update, upsert: true } })),
    );
    await gateLogs.deleteMany({ gateId: { $in: ids }, sequence: { $gt: 0 } });
  });
}
