import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from '../api/api';
import { LIVE_MS, useRead } from '../api/queries';
import { Told } from '../parts/told';
import { useProject } from '../shell/project';

const FOR_THE_AGENT = ['message', 'goal', 'blocker'];

/** What has been sent to an interactive agent, and is not yet in its transcript. */
export function Queued({ agent }: { agent: string }) {
  const [project, channel] = [useProject(), `@${agent}`];
  const { lastSequence = 0, readSequence = 0 } =
    useRead(api.messages.getChannel, { project, channel }).data?.channel ?? {};
  const running = useRead(api.sessions.listSessions, { project, agent, running: true, pageSize: 1 }).data
    ?.sessions[0];
  const { data } = useQuery({
    queryKey: ['queued', project, channel, readSequence, lastSequence],
    queryFn: ({ signal }) =>
      api.messages.listMessages({ project, channel, afterSequence: readSequence, pageSize: 50 }, signal),
    enabled: lastSequence > readSequence,
    refetchInterval: ({ state }) => state.error !== null && LIVE_MS,
    placeholderData: keepPreviousData,
  });
  const given = Math.max(readSequence, running?.givenSequence ?? 0);
  const queued = (data?.messages ?? []).filter(
    ({ sequence, sender, kind }) => sequence > given && sender !== agent && FOR_THE_AGENT.includes(kind),
  );
  if (queued.length === 0) return null;
  return (
    <ul className="items told" aria-label="Queued messages">
      {queued.map((message) => (
        <Told key={message.id} message={message} state="queued">
          {running ? `for ${agent}’s next turn` : `until ${agent} is started`}
        </Told>
      ))}
    </ul>
  );
}
