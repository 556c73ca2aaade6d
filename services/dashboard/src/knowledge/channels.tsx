import type { Channel, Message } from '@steward/api/agent_registry/v1/message';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Link, useParams } from 'react-router';
import { api } from '../api/api';
import { LIVE_MS, useRead } from '../api/queries';
import { Question } from '../overview/attention';
import { Action } from '../parts/action';
import { Badge } from '../parts/badge';
import { Composer } from '../parts/composer';
import { Follow } from '../parts/follow';
import { TaskLink } from '../parts/links';
import { Markdown } from '../parts/markdown';
import { Card, Empty, Loaded } from '../parts/page';
import { Time } from '../parts/time';
import { useAddress, useChoice, useProject } from '../shell/project';
import { KnowledgePage } from './knowledge';

const AT_ONCE = 30;

function Content({ message: { content, permission } }: { message: Message }) {
  if (!permission) return <Markdown text={content} />;
  const { status, agent, answeredBy, description } = permission;
  if (status === 'pending')
    return (
      <ul className="items needs">
        <Question request={permission} />
      </ul>
    );
  return (
    <p className="quiet">
      <Badge state={status} /> {answeredBy && `by ${answeredBy}. `}
      {agent} asked: <code className="text">{description}</code>
    </p>
  );
}

function Messages({
  channel: { name: channel, projectId: project, lastSequence, unread, kind },
}: {
  channel: Channel;
}) {
  const [chosen, choose] = useChoice('after');
  const newest = Math.max(0, lastSequence - AT_ONCE);
  const afterSequence = /^\d+$/.test(chosen) ? Math.min(newest, Number(chosen)) : newest;
  const move = (by: number) =>
    choose(afterSequence + by < newest ? String(Math.max(0, afterSequence + by)) : '');
  // Only a request for permission changes, so the rest are read again only when the channel has a new one.
  const query = useQuery({
    queryKey: ['messages', project, channel, afterSequence, lastSequence],
    queryFn: ({ signal }) =>
      api.messages.listMessages({ project, channel, afterSequence, pageSize: AT_ONCE }, signal),
    refetchInterval: ({ state }) =>
      (state.error !== null ||
        state.data?.messages.some((it) => it.permission?.status === 'pending') === true) &&
      LIVE_MS,
    placeholderData: keepPreviousData,
  });
  const markRead = () => api.messages.markChannelRead({ project, channel, sequence: lastSequence });
  return (
    <Card
      title={channel}
      aside={kind === 'inbox' && unread > 0 && <Action run={markRead}>Mark all read</Action>}
    >
      <Loaded query={query}>
        {({ messages }) =>
          messages.length === 0 ? (
            <Empty title="No messages">
              {kind === 'inbox'
                ? 'Steward and its agents write here when they need a person.'
                : 'Write the first one.'}
            </Empty>
          ) : (
            <Follow label={`Messages of ${channel}`}>
              {afterSequence > 0 && <button onClick={() => move(-AT_ONCE)}>Earlier</button>}
              {messages.map((it) => (
                <div key={it.id} className="message">
                  <p className="row quiet">
                    <span className="title">{it.sender}</span> <Time at={it.createdAt} />{' '}
                    {it.kind !== 'message' && !it.permission && <Badge state={it.kind} />}{' '}
                    {it.taskId && <TaskLink id={it.taskId} />}
                  </p>
                  <Content message={it} />
                </div>
              ))}
              {afterSequence < newest && <button onClick={() => move(AT_ONCE)}>Later</button>}
            </Follow>
          )
        }
      </Loaded>
      <Composer channel={channel} />
    </Card>
  );
}

export function ChannelPage() {
  const [{ name = 'inbox' }, address] = [useParams(), useAddress()];
  return (
    <KnowledgePage>
      <Loaded query={useRead(api.messages.listChannels, { project: useProject() })}>
        {({ channels }) => {
          const channel = channels.find((it) => it.name === name);
          return (
            <div className="channels">
              <nav aria-label="Channels">
                {channels
                  .toSorted((a, b) => Number(a.kind === 'agent') - Number(b.kind === 'agent'))
                  .map((it) => (
                    <Link
                      key={it.id}
                      to={address('knowledge', 'channels', it.name)}
                      aria-current={it === channel ? 'page' : undefined}
                    >
                      <span className="grow">{it.name}</span>
                      {it.kind === 'inbox' && it.unread > 0 && (
                        <Badge state={`${it.unread} unread`} tone="warn" />
                      )}
                    </Link>
                  ))}
              </nav>
              {channel ? (
                <Messages channel={channel} />
              ) : (
                <Empty title={`No channel is called “${name}”`}>Choose one from the list.</Empty>
              )}
            </div>
          );
        }}
      </Loaded>
    </KnowledgePage>
  );
}
