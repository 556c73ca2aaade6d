import type { Omission, WaitingItem } from '@steward/api/agent_registry/v1/digest';
import type { PermissionRequest } from '@steward/api/agent_registry/v1/session';
import { useState, type ReactNode } from 'react';
import { api } from '../api/api';
import { useKept } from '../api/queries';
import { Action } from '../parts/action';
import { Badge } from '../parts/badge';
import { Linked, PullRequestLink, TaskLink, To } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { Time } from '../parts/time';
import { Approve } from '../queue/controls';
import { useProject } from '../shell/project';

const AT_FIRST = 5;
const stopping = [
  'red_target',
  'no_slots',
  'no_reviewer',
  'no_runner',
  'fault',
  'untested_landing',
  'rejected',
];

function Need({ kind, actions, children }: { kind: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <li>
      <Badge state={kind} tone={stopping.includes(kind) ? 'bad' : 'warn'} />
      <div className="grow">{children}</div>
      <div className="row">{actions}</div>
    </li>
  );
}

function Either({
  about,
  labels,
  run,
}: {
  about: string;
  labels: [string, string];
  run: (yes: boolean) => Promise<unknown>;
}) {
  return labels.map((label, index) => (
    <Action key={label} primary={index === 0} about={about} run={() => run(index === 0)}>
      {label}
    </Action>
  ));
}

const Permit = ({ id, about }: { id: string; about: string }) => (
  <Either
    about={about}
    labels={['Allow', 'Deny']}
    run={(allow) => api.sessions.answerPermissionRequest({ id, allow })}
  />
);

export function Question({ request: { id, agent, description, expiresAt } }: { request: PermissionRequest }) {
  return (
    <Need kind="permission" actions={<Permit id={id} about={`the request of ${agent}`} />}>
      <To path={['agents', agent]} className="title">
        {agent}
      </To>{' '}
      asks: <code className="text">{description}</code>
      <p className="quiet">
        Without an answer it is denied <Time at={expiresAt} />.
      </p>
    </Need>
  );
}

/** What the page can do for each kind. The others show their command. */
function actionsFor({ kind, id, commit = '', number, next }: WaitingItem, project: string): ReactNode {
  const button = (label: string, run: () => Promise<unknown>, about?: string) => (
    <Action about={about} run={run}>
      {label}
    </Action>
  );
  switch (kind) {
    case 'permission_request':
      return <Permit id={id} about={`the request ${id}`} />;
    case 'question':
      return (
        <>
          <To path={['stewards', 'runs', id]}>See the run</To>
          <Either
            about={`to ${id}`}
            labels={['Yes', 'No']}
            run={(yes) => api.runs.answerRun({ id, step: number, answer: yes ? 'yes' : 'no' })}
          />
        </>
      );
    case 'awaiting_approval':
      return (
        <>
          <To path={['tasks', id, 'review']}>Review</To>
          <Approve entry={{ taskId: id, commit }} />
        </>
      );
    case 'awaiting_push':
      return <To path={['queue']}>See the queue</To>;
    case 'deferred':
      // Withheld work can make another task the one to reopen first.
      return next.endsWith(id) ? button('Reopen', () => api.tasks.reopenTask({ id }), id) : undefined;
    case 'draft_plan':
      return button('Activate', () => api.plans.activatePlan({ id }), id);
    case 'dispatch_paused':
      return button('Resume dispatch', () =>
        api.projects.updateProject({ project, settings: { paused: false } }),
      );
    case 'queue_paused':
      return button('Resume the queue', () => api.queue.resumeQueue({ project }));
    case 'account_paused':
      return button('Resume accounts', () => api.limits.resumeAccounts({}));
    case 'budget':
      return <To path={['agents', '-', 'budgets']}>See the budgets</To>;
    case 'dead_code':
      return (
        <To path={['knowledge', 'ledger']} query="?state=proposed">
          Decide
        </To>
      );
    case 'pull_request':
      return <PullRequestLink url={id} />;
    case 'message':
      return (
        <>
          <To path={['knowledge', 'channels', 'inbox']}>Inbox</To>
          {button(
            'Read to here',
            () => api.messages.markChannelRead({ project, channel: 'inbox', sequence: number }),
            `(message ${number})`,
          )}
        </>
      );
    default:
      return undefined;
  }
}

function Item({ item }: { item: WaitingItem }) {
  const { kind, id, taskId, title, message, next } = item;
  const actions = actionsFor(item, useProject());
  const isOwn = id === taskId;
  return (
    <Need kind={kind} actions={actions}>
      {isOwn ? <TaskLink id={id} title={title} /> : title && <span className="title">{title}</span>}
      {/* These two can be long, and are whole behind their links. */}
      <p className={['message', 'deferred'].includes(kind) ? 'clamp' : 'text'}>
        <Linked text={message} />
      </p>
      {taskId && !isOwn && <TaskLink id={taskId} />}
      {!actions && <code className="next">{next}</code>}
    </Need>
  );
}

/** Says what a list lacks, and offers more of it. */
export function Omitted({ omitted, onMore }: { omitted: Omission[]; onMore: () => void }) {
  if (omitted.length === 0) return null;
  return (
    <p className="row quiet omitted">
      <span className="grow">{omitted.map(({ message }) => message).join(' ')}</span>
      {omitted.some(({ count }) => count) && <button onClick={onMore}>Show more</button>}
    </p>
  );
}

export function useLimit(atFirst: number): [number, () => void] {
  const [limit, setLimit] = useState(atFirst);
  return [limit, () => setLimit(Math.min(10_000, limit * 5))];
}

/** All that waits for a person. */
export function Attention() {
  const [limit, raise] = useLimit(AT_FIRST);
  return (
    <Card title="Needs a person">
      <Loaded query={useKept(api.digests.getWaiting, { project: useProject(), limit })}>
        {({ waiting, omitted }) =>
          waiting.length + omitted.length > 0 ? (
            <>
              <ul className="items needs">
                {waiting.map((item) => (
                  <Item key={[item.kind, item.id, item.number].join()} item={item} />
                ))}
              </ul>
              <Omitted omitted={omitted} onMore={raise} />
            </>
          ) : (
            <Empty title="Nothing needs you">
              Approvals, agents’ questions and anything that stops the work appear here.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
