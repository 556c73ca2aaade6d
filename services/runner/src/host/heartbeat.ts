import { Context as Activity } from '@temporalio/activity';

const HEARTBEAT_MS = 1000;

/** Tells Temporal that the current activity is alive for as long as `work` takes. */
export async function heartbeating<T>(work: () => Promise<T>): Promise<T> {
  const activity = Activity.current();
  const timer = setInterval(() => activity.heartbeat(activity.info.heartbeatDetails), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
