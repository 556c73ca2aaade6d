import { limits, UnavailableError } from '@steward/api';
import type { Message } from '@steward/api/agent_registry/v1/message';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import { retryWhileUnavailable, type Context } from '../../host';

const labels: Record<string, string | undefined> = { message: 'Message', goal: 'Goal', blocker: 'Blocker' };
/** In characters. What does not fit waits for the next turn. */
const TURN_LENGTH = 100_000;

/** Waits for what an agent has not yet answered in its channel. */
export function nextMessages(
  { peers, runtime }: Context,
  { projectId: project, agent }: Session,
  signal: AbortSignal,
) {
  const channel = `@${agent}`;
  return retryWhileUnavailable(signal, async () => {
    const afterSequence = (await peers.messages.getChannel({ project, channel })).channel?.readSequence;
    for await (const { messages } of peers.messages.watchMessages(
      { project, channel, afterSequence },
      { signal },
    )) {
      let [text, sequence] = ['', 0];
      for (const message of messages.filter(({ sender, kind }) => sender !== agent && labels[kind])) {
        if (text.length > TURN_LENGTH) break;
        [text, sequence] = [`${text}\n\n${describe(message)}`.trimStart(), message.sequence];
      }
      const markRead = () =>
        retryWhileUnavailable(runtime.stopping, () =>
          peers.messages.markChannelRead({ project, channel, sequence }),
        );
      if (text) return { text, markRead };
    }
    throw new UnavailableError('the watch of a channel ended');
  });
}

/** Posts what an agent said at the end of a turn to its own channel. */
export async function reply(
  { peers, runtime }: Context,
  { id, projectId: project, agent, generation }: Session,
  text: string,
  turn: number,
): Promise<void> {
  const content = text.slice(0, limits.description).replaceAll('\0', '');
  if (content.trim() === '') return;
  const message = {
    project,
    channel: `@${agent}`,
    content,
    kind: 'report',
    sender: agent,
    requestId: `${id}/${generation}/${turn}`,
  };
  await retryWhileUnavailable(runtime.stopping, () => peers.messages.sendMessage(message));
}

function describe({ kind, sender, taskId, content }: Message): string {
  // Quoted, so that no message can pass a part of itself off as another's.
  const quoted = content.replace(/^/gm, '> ');
  const howToAnswer =
    kind === 'blocker' ? `\n\nAnswer with \`acs_send_message\`, to the channel \`@${sender}\`.` : '';
  return `${labels[kind] ?? ''} from ${sender}${taskId ? `, on ${taskId}` : ''}:\n\n${quoted}${howToAnswer}`;
}
