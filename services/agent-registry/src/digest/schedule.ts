import { digestText, present } from '@steward/api';
import type { Context } from '../context';
import { messageSender } from '../messages/send';
import type { WebhookRecord } from '../records';
import { nextTime } from '../triggers/schedule';
import { DEFAULT_LIMIT, DEFAULT_SPAN_MS, type ReadDigest } from './digest';

const SWEEP_MS = 1000;
/** A landing is dated before it is stored. One that is stored after a digest was read must fall into the next. */
const SETTLE_MS = 3000;
/** Of each list, in the text. */
const MOST_LINES = 30;

/** A webhook's digests queue as the messages of a channel that only it knows. */
export const digestChannel = (webhookId: string) => ({ channelId: `${webhookId}/digest`, channel: 'digest' });

export function beginSchedule(schedule: string, timezone = 'UTC'): WebhookRecord['digest'] {
  const nextAt = nextTime(schedule, timezone);
  return {
    schedule,
    timezone,
    nextAt,
    since: new Date(Math.min(Date.now(), nextAt.getTime() - DEFAULT_SPAN_MS)),
  };
}

/** Each digest begins where the last one ended, so one digest makes up for all the ticks of an outage. */
export function startDigests({ runtime, store, findProject }: Context, readDigest: ReadDigest): void {
  const send = messageSender(store);

  async function queueDigest({ _id, cluster, projectId, digest: plan }: WebhookRecord): Promise<void> {
    const { schedule, timezone, nextAt, since } = present(plan);
    const until = new Date(Math.max(since.getTime(), Date.now() - SETTLE_MS));
    const digest = await readDigest(cluster, await findProject(cluster, projectId), {
      since,
      until,
      limit: DEFAULT_LIMIT,
    });
    const { channelId, channel: name } = digestChannel(_id);
    // The request is unique, so of all replicas and tries the first one's digest counts for the tick.
    const request = `${channelId}/${nextAt.getTime()}`;
    const draft = {
      sender: 'steward',
      kind: 'report',
      content: digestText(digest, MOST_LINES),
      digest,
      request,
    };
    const sent = await send(
      { _id: channelId, cluster, projectId, name, kind: 'named', readSequence: 0 },
      draft,
    );
    const after = new Date(Math.max(sent.createdAt.getTime(), nextAt.getTime()));
    await store.webhooks.updateOne(
      { _id, 'digest.nextAt': nextAt },
      {
        $set: {
          'digest.since': sent.digest?.until ?? until,
          'digest.nextAt': nextTime(schedule, timezone, after),
        },
      },
    );
  }

  runtime.every('the making of digests', SWEEP_MS, async () => {
    const due = await store.webhooks.find({ 'digest.nextAt': { $lte: new Date() } }).toArray();
    const failure = (await Promise.allSettled(due.map(queueDigest))).find((it) => it.status === 'rejected');
    if (failure) throw failure.reason;
  });
}
