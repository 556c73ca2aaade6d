import { InvalidInputError, NotFoundError } from '@steward/api';
import type { Event } from '@steward/service';
import type { Feature } from '../../host';
import { landingReporter } from './landings';
import { reportRun } from './runs';
import { recordEjection, reportDeferral, reportRejection } from './tasks';
import { queueWatch } from './watch';

const STIRRING = new Set(['task_review_ready', 'queue_changed', 'main_branch_updated', 'project_changed']);

/** Tells people what needs them, keeps the stewards' channels, and records gates' failures. */
export const reportFeature: Feature = (context) => {
  const addToReport = landingReporter(context);
  const { stir, sweep } = queueWatch(context);

  async function handle(event: Event): Promise<void> {
    const { type, data } = event;
    if (type === 'task_deferred') await reportDeferral(context, event);
    else if (type === 'run_ended') await reportRun(context, event);
    else if (type === 'task_merged') await addToReport(event);
    else if (type === 'merge_failed' && data.status === 'failed') await reportRejection(context, event);
    else if (type === 'merge_failed')
      await Promise.all([
        addToReport(event),
        data.status === 'test_failed' && recordEjection(context, event),
      ]);
    else if (STIRRING.has(type)) stir(event.projectId);
  }

  return {
    sweep,
    onEvent: (event) =>
      handle(event).catch((err: unknown) => {
        // These would fail in the same way each time that the event came again.
        if (!(err instanceof NotFoundError || err instanceof InvalidInputError)) throw err;
        context.runtime.log.warn({ err, type: event.type }, 'an event could not be reported');
      }),
  };
};
