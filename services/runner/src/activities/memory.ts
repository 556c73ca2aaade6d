import type { MemoryActivities, UpkeepTimers } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { ensureSchedule, heartbeating, type Feature, type Schedule } from '../host';

const timers: UpkeepTimers = { heartbeatMs: 10_000 };
const RECHECK_MS = 3600_000;

// Synthesis follows an audit, so that it leaves out what that has flagged.
const schedules: Schedule[] = [
  {
    name: 'memory-audit',
    spec: { intervals: [{ every: '6 hours' }], jitter: '10 minutes' },
    workflowType: 'memoryAudit',
    args: [timers],
  },
  {
    name: 'memory-synthesis',
    spec: { intervals: [{ every: '1 day', offset: '1 hour' }], jitter: '10 minutes' },
    workflowType: 'memorySynthesis',
    args: [timers],
  },
];

/** Runs the auditor and synthesis over a cluster's projects. The memory service does the work. */
export const memoryFeature: Feature = (context) => {
  const { peers, runtime } = context;
  let checkedAt = 0;

  async function call<Reply extends { notice?: string }>(
    method: (
      request: { project: string },
      options: { timeoutMs: number; signal: AbortSignal },
    ) => Promise<Reply>,
    project: string,
  ): Promise<Reply> {
    const { info, cancellationSignal: signal } = Activity.current();
    const reply = await heartbeating(() =>
      method({ project }, { timeoutMs: info.startToCloseTimeoutMs, signal }),
    );
    if (reply.notice) runtime.log.warn({ projectId: project }, reply.notice);
    return reply;
  }

  const activities: MemoryActivities = {
    listMemoryProjects: async () => (await context.listProjects()).map(({ id }) => id),
    auditMemories: (projectId) => call(peers.memories.auditMemories, projectId),
    synthesizeMemories: async (projectId) => ({
      proposed: (await call(peers.memories.synthesizeMemories, projectId)).insights.length,
    }),
  };

  return {
    activities,
    async sweep() {
      if (Date.now() - checkedAt < RECHECK_MS) return;
      await Promise.all(schedules.map((schedule) => ensureSchedule(context, schedule)));
      checkedAt = Date.now();
    },
  };
};
