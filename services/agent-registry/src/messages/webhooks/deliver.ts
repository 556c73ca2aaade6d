import { randomUUID } from 'node:crypto';
import { isRefusal } from '@steward/api';
import type { Context } from '../../context';
import type { MessageRecord, WebhookRecord } from '../../records';
import { formats } from './formats';
import { post, POST_TIMEOUT_MS, retryDelayMs, type Posting } from './post';

const SWEEP_MS = 1000;
/** Outlasts any one try, and is how long a webhook waits for a replica that died during one. */
const LEASE_MS = POST_TIMEOUT_MS + 5000;

export const urlLabel = (id: string) => `the URL of ${id}`;
const after = (ms: number) => new Date(Date.now() + ms);

/** Delivers to each webhook on its own, so that a slow one holds up no other. */
export function startDeliveries({ runtime, store, cipher }: Context): void {
  const { webhooks, settledMessages } = store;
  const { stopping, log } = runtime;
  const running = new Map<string, Promise<void>>();

  async function oldestPending({ follows }: WebhookRecord): Promise<MessageRecord | undefined> {
    const $or = follows.map(({ channelId, delivered }) => ({ channelId, sequence: delivered + 1 }));
    return (await settledMessages.findOne({ $or }, { sort: { createdAt: 1 } })) ?? undefined;
  }

  async function attempt(webhook: WebhookRecord, message: MessageRecord): Promise<Posting> {
    const { _id, cluster, projectId, format, sealedUrl } = webhook;
    // A message may be about the very outage that hides the project's name.
    const project = await runtime.projects.find(cluster, projectId).catch(() => undefined);
    try {
      const url = cipher.open(sealedUrl, urlLabel(_id)).toString();
      return await post(url, formats[format](message, project?.name ?? projectId), stopping);
    } catch (error) {
      if (!isRefusal(error, 'cannot_decrypt')) throw error;
      return { outcome: 'failed', reason: error.message };
    }
  }

  async function deliverPending(seen: WebhookRecord): Promise<void> {
    if (!(await oldestPending(seen))) return;
    const mine = { _id: seen._id, lease: randomUUID() };
    let webhook = await webhooks.findOneAndUpdate(
      { _id: seen._id, notBefore: { $lte: new Date() } },
      { $set: { lease: mine.lease, notBefore: after(LEASE_MS) } },
      { returnDocument: 'after' },
    );
    while (webhook) {
      const message = await oldestPending(webhook);
      const posting = message && (await attempt(webhook, message));
      if (!posting || (posting.outcome === 'failed' && stopping.aborted)) {
        await webhooks.updateOne(mine, { $set: { notBefore: new Date(0) } });
        return;
      }
      if (posting.outcome === 'failed') {
        const { reason, retryAfter } = posting;
        const failures = webhook.failures + 1;
        const notBefore = after(retryDelayMs(failures, retryAfter));
        await webhooks.updateOne(mine, { $set: { failures, notBefore, lastError: reason } });
        log.warn(
          { webhook: webhook._id, origin: webhook.origin, reason, notBefore },
          'a webhook will be tried again',
        );
        return;
      }
      webhook = await webhooks.findOneAndUpdate(
        { ...mine, 'follows.channelId': message.channelId },
        {
          $set: { 'follows.$.delivered': message.sequence, failures: 0, notBefore: after(LEASE_MS) },
          $unset: { lastError: '' },
        },
        { returnDocument: 'after' },
      );
    }
  }

  runtime.onStop(() => Promise.all(running.values()));
  const sweep = runtime.every('the delivery of webhooks', SWEEP_MS, async () => {
    const due = { notBefore: { $lte: new Date() }, _id: { $nin: [...running.keys()] } };
    for (const webhook of await webhooks.find(due).toArray()) {
      const delivery = deliverPending(webhook)
        .catch((err: unknown) => log.warn({ err, webhook: webhook._id }, 'a delivery was interrupted'))
        .finally(() => running.delete(webhook._id));
      running.set(webhook._id, delivery);
    }
  });
  runtime.bus.listen(['message_sent'], () => void sweep.wake());
}
