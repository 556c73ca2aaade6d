import { createHash } from 'node:crypto';
import { ScheduleAlreadyRunning, ScheduleNotFoundError, type ScheduleSpec } from '@temporalio/client';
import type { Context } from './context';
import { promptly } from './temporal';
import { workflowId, workflowOptions } from './workflows';

export interface Schedule {
  /** Unique in the cluster. */
  name: string;
  spec: ScheduleSpec;
  workflowType: string;
  args: unknown[];
  projectId?: string;
}

/**
 * Creates a Temporal Schedule, or brings it up to date. Any number of runners may. A pause or another change
 * made in Temporal stays until the definition here changes, and a pause outlasts that too.
 */
export async function ensureSchedule({ temporal, cluster }: Context, schedule: Schedule): Promise<void> {
  const { name, spec, workflowType, args, projectId } = schedule;
  const scheduleId = workflowId(cluster, name);
  const definition = createHash('sha256').update(JSON.stringify(schedule)).digest('hex');
  const wanted = {
    spec,
    action: {
      type: 'startWorkflow' as const,
      workflowType,
      args,
      memo: { definition },
      ...workflowOptions(cluster, scheduleId, { projectId }),
    },
    // A laptop that slept through several runs makes up for them with one.
    policies: { overlap: 'SKIP', catchupWindow: '365 days' } as const,
  };

  try {
    await promptly(temporal, () => temporal.schedule.create({ scheduleId, ...wanted }));
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    const handle = temporal.schedule.getHandle(scheduleId);
    if ((await promptly(temporal, () => handle.describe())).action.memo?.definition === definition) return;
    await promptly(temporal, () => handle.update(({ state }) => ({ ...wanted, state })));
  }
}

export async function deleteSchedule({ temporal, cluster }: Context, name: string): Promise<void> {
  try {
    await promptly(temporal, () => temporal.schedule.getHandle(workflowId(cluster, name)).delete());
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
  }
}
