import { InvalidInputError, NotFoundError } from '@steward/api';
import type { Event } from '@steward/service';
import type { Feature } from '../../host';
import { queueInspector } from './holds';
import { reportRun } from './runs';
import { queueReporter, recordBlame, reportConflict, reportDeferral, reportRejection } from './tasks';

/** Tells people what needs them, keeps the stewards' channels, and records gates' failures. */
export const reportFeature: Feature = (context) => {
  const reportQueue = queueReporter(context);
  const inspectors = new Map<string, () => Promise<void>>();

  /** Those that were busy at the last look. One more look lets an inspector see what has ended. */
  const busy = new Set<string>();

  function inspect(projectId: string, isBusy = true): Promise<void> {
    if (isBusy) busy.add(projectId);
    else busy.delete(projectId);
    const inspector = inspectors.get(projectId) ?? queueInspector(context, projectId);
    inspectors.set(projectId, inspector);
    return inspector();
  }

  const handlers: Partial<Record<string, (notifier: typeof context, event: Event) => Promise<void>>> = {
    task_deferred: reportDeferral,
    push_rejected: reportRejection,
    conflict_foreseen: reportConflict,
    change_blamed: recordBlame,
    queue_report: (_, event) => reportQueue(event),
    queue_held: (_, { projectId }) => inspect(projectId),
    run_ended: reportRun,
  };

  return {
    onEvent: (event) =>
      handlers[event.type]?.(context, event).catch((err: unknown) => {
        // These would fail in the same way each time that the event came again.
        if (!(err instanceof NotFoundError || err instanceof InvalidInputError)) throw err;
        context.runtime.log.warn({ err, type: event.type }, 'an event could not be reported');
      }),

    // Some holds are told only once they have lasted, and some come from outside the queue, such as a spent budget.
    async sweep() {
      const active = new Set(
        (await context.peers.queues.listActiveQueues({})).queues.map((it) => it.projectId),
      );
      await Promise.all([...new Set([...active, ...busy])].map((id) => inspect(id, active.has(id))));
    },
  };
};
