import { isCustomEvent, isPublicEvent } from '@steward/api';
import type { Schedule } from '@steward/api/internal/agent_registry/v1/run';
import { cachedUntil, coalesce } from '@steward/service';
import type { ScheduleActivities } from '@steward/workflows';
import { DAYS_OF_WEEK, MONTHS, type ScheduleSpec } from '@temporalio/client';
import { deleteSchedule, ensureSchedule, type Feature } from '../host';

/** How long a schedule that someone deleted in Temporal stays missing. */
const RECHECK_MS = 10 * 60_000;

/** Hands events to the registry, which makes runs of them, and keeps a Temporal Schedule for each cron trigger. */
export const triggerFeature: Feature = (context) => {
  const { peers, runtime } = context;
  const cached = cachedUntil<Set<string>>(runtime.bus, ['agent_changed']);
  const awaited = () => cached('', async () => new Set((await peers.runState.listTriggers({})).events));
  const checkedAt = new Map<string, number>();

  const reconcile = coalesce(async () => {
    const { schedules } = await peers.runState.listTriggers({});
    const wanted = new Map(schedules.map((schedule) => [schedule.name, schedule]));
    for (const name of [...checkedAt.keys()].filter((known) => !wanted.has(known))) {
      await deleteSchedule(context, name);
      checkedAt.delete(name);
    }
    const failures: unknown[] = [];
    for (const [name, schedule] of wanted) {
      if (runtime.stopping.aborted || Date.now() - (checkedAt.get(name) ?? 0) < RECHECK_MS) continue;
      const input = { projectId: schedule.projectId, name };
      await ensureSchedule(context, {
        ...input,
        spec: specOf(schedule),
        workflowType: 'scheduledRun',
        args: [input],
      }).then(
        () => checkedAt.set(name, Date.now()),
        (error: unknown) => failures.push(error),
      );
    }
    if (failures.length > 0) throw failures[0];
  });

  const activities: ScheduleActivities = {
    async fireSchedule(schedule, tick) {
      if ((await peers.runState.fireSchedule({ ...schedule, tick })).wanted) return;
      // Its steward went while no runner that knew of it was alive.
      await deleteSchedule(context, schedule.name);
      checkedAt.delete(schedule.name);
    },
  };

  // Every runner hears this, so each knows of every schedule that may later have to go. The sweep reports a failure.
  runtime.bus.listen(['agent_changed'], ({ cluster }) => {
    if (cluster === context.cluster) reconcile().catch(() => undefined);
  });

  return {
    activities,
    sweep: reconcile,
    async onEvent(event) {
      const { type, projectId } = event;
      if ((isPublicEvent(type) || isCustomEvent(type)) && (await awaited()).has(`${projectId}/${type}`))
        await peers.runState.fireEvent({ event });
    },
  };
};

function specOf({ everyMs, calendars, timezone }: Schedule): ScheduleSpec {
  if (everyMs) return { intervals: [{ every: everyMs }] };
  return {
    timezone,
    calendars: calendars.map(({ month, dayOfWeek, ...numbers }) => ({
      ...numbers,
      month: MONTHS.filter((_, index) => month.includes(index + 1)),
      dayOfWeek: DAYS_OF_WEEK.filter((_, index) => dayOfWeek.includes(index)),
    })),
  };
}
