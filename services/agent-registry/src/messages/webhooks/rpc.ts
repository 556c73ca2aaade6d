import { NotFoundError } from '@steward/api';
import type { Webhook } from '@steward/api/agent_registry/v1/message';
import { field, newId, requestKey, rpc, scopeOf } from '@steward/service';
import { byId, inProject, withId } from '../../calls';
import type { Context } from '../../context';
import { beginSchedule, digestChannel } from '../../digest/schedule';
import { insertOnce, unknownId } from '../../queries';
import type { WebhookRecord } from '../../records';
import { timing } from '../../triggers/trigger';
import { findChannel, INBOX, lastSequence } from '../channels';
import { urlLabel } from './deliver';

const newWebhook = inProject
  .extend({
    url: field
      .requiredText(4000)
      .refine(
        (url) => /^https?:$/.test(URL.parse(url)?.protocol ?? ''),
        'must be a URL that starts with http:// or https://',
      ),
    format: field.oneOf(['json', 'slack']).default('json'),
    channels: field.list(field.reference, 100),
    digest: timing.schedule.optional(),
    timezone: timing.timezone,
    requestId: field.requestId,
  })
  .refine(({ digest, timezone }) => digest ?? !timezone, {
    path: ['timezone'],
    error: "is only for a digest's schedule",
  });

export function webhookHandlers(context: Context) {
  const { webhooks, settledMessages } = context.store;

  async function toWebhook(webhook: WebhookRecord): Promise<Webhook> {
    const { follows } = webhook;
    let pending = 0;
    for (const { channelId, delivered } of follows)
      pending += (await lastSequence(settledMessages, channelId)) - delivered;
    const own = digestChannel(webhook._id).channelId;
    const channels = follows.flatMap(({ channelId, channel }) => (channelId === own ? [] : channel));
    const { schedule: digest, timezone, nextAt: nextDigestAt } = webhook.digest ?? {};
    return { ...withId(webhook), channels, pending, digest, timezone, nextDigestAt };
  }

  return {
    addWebhook: rpc('operator', newWebhook, async (input, call) => {
      const { project, url, format, channels, digest, timezone, requestId } = input;
      const scope = await scopeOf(context, call, project);
      const follows = new Map<string, WebhookRecord['follows'][number]>();
      for (const channel of channels.length > 0 || digest ? channels : [INBOX]) {
        const { _id: channelId, name, projectId } = await findChannel(context, call, { project, channel });
        if (projectId !== scope.projectId)
          throw new NotFoundError(`${channel} is a channel of another project`, { field: 'channels' });
        const delivered = await lastSequence(settledMessages, channelId);
        follows.set(channelId, { channelId, channel: name, delivered });
      }
      const [_id, request] = [newId('wh'), requestKey(call, scope.projectId, requestId)];
      const webhook = {
        _id,
        ...scope,
        sealedUrl: context.cipher.seal(url, urlLabel(_id)),
        origin: new URL(url).origin,
        format,
        follows: [...follows.values(), ...(digest ? [{ ...digestChannel(_id), delivered: 0 }] : [])],
        digest: digest ? beginSchedule(digest, timezone) : undefined,
        notBefore: new Date(0),
        failures: 0,
        createdAt: new Date(),
        request,
      };
      return { webhook: await toWebhook(await insertOnce(webhooks, webhook, request && { request })) };
    }),

    listWebhooks: rpc('operator', inProject, async ({ project }, call) => {
      const found = await webhooks
        .find(await scopeOf(context, call, project), { sort: { createdAt: 1 } })
        .toArray();
      return { webhooks: await Promise.all(found.map(toWebhook)) };
    }),

    removeWebhook: rpc('operator', byId, async ({ id }, { cluster }) => {
      const removed = await webhooks.findOneAndDelete({ cluster, _id: id });
      const webhook = await toWebhook(removed ?? unknownId('webhook', id));
      await settledMessages.deleteMany({ channelId: digestChannel(id).channelId });
      return { webhook };
    }),
  };
}
