import type { MessageRecord, WebhookRecord } from '../../records';

// Slack cuts a message at 40,000 characters.
const SLACK_LENGTH = 30_000;

type Format = (message: MessageRecord, project: string) => object;

export const formats: Record<WebhookRecord['format'], Format> = {
  json: (
    { _id, projectId, channel, sequence, sender, kind, content, taskId, createdAt, digest },
    project,
  ) => ({
    id: _id,
    project,
    projectId,
    channel,
    sequence,
    sender,
    kind,
    content,
    taskId: taskId ?? null,
    createdAt,
    ...(digest && { digest }),
  }),

  slack({ _id, channel, sender, kind, content }, project) {
    const text = `[${project}] ${kind} from ${sender} in ${channel}\n${content}`
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;');
    const start = text.slice(0, SLACK_LENGTH).replace(/(&\w*|[\uD800-\uDBFF])$/, '');
    return {
      text: start === text ? text : `${start}…\nThe rest: steward show ${_id}`,
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
    };
  },
};
