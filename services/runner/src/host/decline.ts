import type { Declined } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { Kind } from './load';
import type { Context } from './context';

const DECLINED: Declined = 'declined';

/** Leaves the current activity to another runner, or to a later moment, if this one is short of room or draining. */
export function declineIfShort({ machine }: Context, kind?: Kind): void {
  const refusal = machine.load.refusal(kind) ?? machine.shortage()?.detail;
  if (!refusal) return;
  Activity.current().heartbeat(declines() + 1);
  throw ApplicationFailure.create({
    type: DECLINED,
    message: `the runner ${refusal}`,
    category: 'BENIGN',
    nextRetryDelay: '1 second',
  });
}

/** The count travels from one attempt to the next in the heartbeat's details. */
function declines(): number {
  return Number(Activity.current().info.heartbeatDetails ?? 0);
}

/** How often a runner has taken up the current activity, this time included. */
export function tries(): number {
  return Activity.current().info.attempt - declines();
}
