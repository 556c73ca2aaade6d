import type { Channel, Message, Webhook } from '@steward/sdk';
import { paragraphs, section, table } from '../output/layout';
import { oneLine } from '../output/text';
import { timestamp } from '../output/time';

/** The content is indented, so that it cannot pass for another message's heading. */
export function renderMessage(message: Message): string {
  const { sequence, createdAt, sender, kind, taskId, content, permission } = message;
  const heading = [`#${sequence}`, timestamp(createdAt), oneLine(sender), kind !== 'message' && kind, taskId];
  const isOver = permission && permission.status !== 'pending';
  const text = isOver
    ? `${permission.agent} asked (${permission.status}): ${permission.description}`
    : content;
  return section(heading.filter(Boolean).join('  '), text);
}

export function renderMessages(messages: Message[], whenEmpty: string): string {
  return paragraphs(...messages.map(renderMessage)) || whenEmpty;
}

export function renderChannels(channels: Channel[]): string {
  return table(channels, {
    ID: (it) => it.id,
    NAME: (it) => it.name,
    KIND: (it) => it.kind,
    MESSAGES: (it) => it.lastSequence,
    UNREAD: (it) => it.kind !== 'named' && it.unread,
  });
}

export function renderWebhooks(webhooks: Webhook[]): string {
  return table(
    webhooks,
    {
      ID: (it) => it.id,
      ORIGIN: (it) => it.origin,
      FORMAT: (it) => it.format,
      CHANNELS: (it) => it.channels.join(', '),
      DIGEST: (it) => it.digest && `${it.digest} (${it.timezone ?? 'UTC'})`,
      'NEXT DIGEST': (it) => timestamp(it.nextDigestAt),
      PENDING: (it) => it.pending,
      'LAST ERROR': (it) => it.lastError,
    },
    'No webhooks.',
  );
}
