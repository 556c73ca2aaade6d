import { NotFoundError } from '@steward/api';
import type { Webhook } from '@steward/api/agent_registry/v1/message';
import { field, isDuplicate, newId, requestKey, rpc, scopeOf } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../../context';
import type { WebhookRecord } from '../../records';
import { findChannel, INBOX, lastSequence } from '../channels';
import { urlLabel } from './deliver';

const inProject = z.object({ project: field.projectReference });
const newWebhook = inProject.extend({
  url: field
    .requiredText(4000)
    .refine(
      (url) => /^https?:$/.test(URL.parse(url)?.protocol ?? ''),
      'must be a URL that starts with http:// or https://',
    ),
  format: field.oneOf(['json', 'slack']).default('json'),
  channels: field.list(field.reference, 100),
  requestId: field.requestId,
});

export function webhookHandlers(context: Context) {
  const { webhooks, settledMessages } = context.store;

  async function toWebhook(webhook: WebhookRecord): Promise<Webhook> {
    const { _id: id, projectId, origin, format, follows, lastError, createdAt } = webhook;
    const behind = await Promise.all(
      follows.map(
        async ({ channelId, delivered }) => (await lastSequence(settledMessages, channelId)) - delivered,
      ),
    );
    const pending = behind.reduce((sum, count) => sum + count, 0);
    return {
      id,
      projectId,
      origin,
      format,
      channels: follows.map((it) => it.channel),
      pending,
      lastError,
      createdAt,
    };
  }

  async function insert(webhook: WebhookRecord): Promise<WebhookRecord> {
    try {
      await webhooks.insertOne(webhook);
      return webhook;
    } catch (error) {
      const earlier = isDuplicate(error, 'request') && (await webhooks.findOne({ request: webhook.request }));
      if (earlier) return earlier;
      throw error;
    }
  }

  return {
    addWebhook: rpc('operator', newWebhook, async ({ project, url, format, channels, requestId }, call) => {
      const scope = await scopeOf(context, call, project);
      const follows = new Map<string, WebhookRecord['follows'][number]>();
      for (const channel of channels.length > 0 ? channels : [INBOX]) {
        const { _id: channelId, name, projectId } = await findChannel(context, call, { project, channel });
        if (projectId !== scope.projectId)
          throw new NotFoundError(`${channel} is a channel of another project`, { field: 'channels' });
        follows.set(channelId, {
          channelId,
          channel: name,
          delivered: await lastSequence(settledMessages, channelId),
        });
      }
      const _id = newId('wh');
      const added = await insert({
        _id,
        ...scope,
        sealedUrl: context.cipher.seal(url, urlLabel(_id)),
        origin: new URL(url).origin,
        format,
        follows: [...follows.values()],
        notBefore: new Date(0),
        failures: 0,
        createdAt: new Date(),
        request: requestKey(call, scope.projectId, requestId),
      });
      return { webhook: await toWebhook(added) };
    }),

    listWebhooks: rpc('operator', inProject, async ({ project }, call) => {
      const found = await webhooks
        .find(await scopeOf(context, call, project), { sort: { createdAt: 1 } })
        .toArray();
      return { webhooks: await Promise.all(found.map(toWebhook)) };
    }),

    removeWebhook: rpc('operator', z.object({ id: field.reference }), async ({ id }, { cluster }) => {
      const removed = await webhooks.findOneAndDelete({ cluster, _id: id });
      if (!removed) throw new NotFoundError(`no webhook has the id "${id}"`, { field: 'id' });
      return { webhook: await toWebhook(removed) };
    }),
  };
}
