import { limits, UnavailableError } from '@steward/api';
import type { Message } from '@steward/api/agent_registry/v1/message';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import { retryWhileUnavailable, type Context } from '../../host';
import type { AgentContext } from '../agent/context';

const labels: Record<string, string | undefined> = { message: 'Message', goal: 'Goal', blocker: 'Blocker' };
/** In characters. What does not fit waits for the next turn. */
const TURN_LENGTH = 100_000;

/** Waits for what an agent has not yet answered in its channel. Undefined if a message for its task comes first. */
export async function nextMessages(context: Context, { session, signal, inbox }: AgentContext) {
  const over = new AbortController();
  const waiting = AbortSignal.any([signal, over.signal]);
  const told = inbox ? [inbox.filled(waiting).then(() => undefined)] : [];
  const mail = await Promise.race([nextInChannel(context, session, waiting), ...told]).finally(() =>
    over.abort(),
  );
  if (mail) await inbox?.noteGiven(mail.ids);
  return mail;
}

function nextInChannel(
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
      const ids: string[] = [];
      for (const message of messages.filter(({ sender, kind }) => sender !== agent && labels[kind])) {
        if (text.length > TURN_LENGTH) break;
        [text, sequence] = [`${text}\n\n${describe(message)}`.trimStart(), message.sequence];
        ids.push(message.id);
      }
      const markRead = () =>
        retryWhileUnavailable(runtime.stopping, () =>
          peers.messages.markChannelRead({ project, channel, sequence }),
        );
      if (text) return { text, ids, sequence, markRead };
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
