import { NotFoundError } from '@steward/api';
import { expireRecords, expireText } from '@steward/service';
import type { Context } from './context';
import type { RunRecord } from './runs/run';
import type { SessionRecord } from './sessions/session';

export function startRetention({ runtime, store }: Context): void {
  const { sessions, transcripts, runs, messages, questions } = store;

  async function hasOpenTask({ cluster, taskId }: { cluster: string; taskId?: string }): Promise<boolean> {
    try {
      return (
        !!taskId && (await runtime.peers(cluster).tasks.getTask({ id: taskId })).task?.status !== 'closed'
      );
    } catch (error) {
      if (error instanceof NotFoundError) return false;
      throw error;
    }
  }

  /** The next docs or cleanup run goes on from the commit that the last one checked. */
  async function isLastChecked({ projectId, lane, rank, checkedCommit }: RunRecord): Promise<boolean> {
    const later = { projectId, lane, rank: { $lt: rank }, checkedCommit: { $exists: true } };
    return !!checkedCommit && !(await runs.findOne(later, { projection: { _id: 1 } }));
  }

  const session = { began: 'reservedAt', ended: 'endedAt' } as const;
  expireText(
    runtime,
    'STEWARD_KEEP_TRANSCRIPTS',
    sessions,
    { ...session, isNeeded: hasOpenTask },
    async ({ ids, notice: text }) => {
      const sessionId = { $in: ids };
      const entries = [{ at: new Date(), kind: 'notice', text }];
      await transcripts.updateMany({ sessionId, start: 0 }, { $set: { entries } });
      await transcripts.deleteMany({ sessionId, start: { $gt: 0 } });
    },
  );
  // What is left are runs' sessions, and the slots that dispatch reserved and found no task for.
  const incidental = { kind: { $in: ['run', 'task', 'review'] as const }, taskId: { $exists: false } };
  // A session that was cut short may be all that names its last snapshot.
  const isNeeded = ({ commit, outcome }: SessionRecord) => !!commit && outcome !== 'completed';
  expireRecords(runtime, sessions, { ...session, among: { expired: true, ...incidental }, isNeeded }, (ids) =>
    transcripts.deleteMany({ sessionId: { $in: ids } }),
  );

  const run = { began: 'createdAt', ended: 'endedAt', bulky: ['steps', 'findings', 'files'] } as const;
  expireText(runtime, 'STEWARD_KEEP_LOGS', runs, { ...run, isNeeded: hasOpenTask }, ({ filter, notice }) =>
    runs.updateMany(
      filter,
      { $set: { 'steps.$[withOutput].output': notice, expired: true } },
      { arrayFilters: [{ 'withOutput.output': { $ne: '' } }] },
    ),
  );
  expireRecords(runtime, runs, {
    ...run,
    // A manual run holds its request's id, and only its record names the unlanded work of one that was cut short.
    among: {
      expired: true,
      'trigger.type': { $ne: 'manual' },
      $or: [{ status: 'completed' }, { commit: { $exists: false } }],
    },
    isNeeded: async (record) => (await isLastChecked(record)) || hasOpenTask(record),
  });

  expireRecords(runtime, questions, { began: 'createdAt', ended: 'expiresAt' });
  expireText(
    runtime,
    'STEWARD_KEEP_RECORDS',
    messages,
    { began: 'createdAt', ended: 'createdAt', among: { kind: 'report' }, isNeeded: hasOpenTask },
    ({ filter, notice }) =>
      messages.updateMany(filter, { $set: { content: notice }, $unset: { digest: '' } }),
  );
}
