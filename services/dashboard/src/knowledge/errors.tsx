import type { ErrorGroup } from '@steward/api/memory/v1/error';
import { useParams } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Badge } from '../parts/badge';
import { Segments } from '../parts/filters';
import { TaskLink, To } from '../parts/links';
import { withoutColours } from '../parts/markdown';
import { Card, Empty, Loaded, Page } from '../parts/page';
import { PagedTable } from '../parts/table';
import { Time } from '../parts/time';
import { useChoice, useProject } from '../shell/project';
import { KnowledgePage } from './knowledge';
import { ReportError } from './report-error';

const State = ({ error: { status } }: { error: ErrorGroup }) => (
  <Badge state={status} tone={status === 'open' ? 'bad' : undefined} />
);

function ErrorActions({ error: { id, status, investigationTaskId } }: { error: ErrorGroup }) {
  return (
    <div className="row end">
      {investigationTaskId && <TaskLink id={investigationTaskId} />}
      {status === 'open' && (
        <Action about={id} run={() => api.errors.acknowledgeError({ id })}>
          Acknowledge
        </Action>
      )}
      {status !== 'resolved' && (
        <Action about={id} run={() => api.errors.resolveError({ id })}>
          Resolve
        </Action>
      )}
      {status !== 'resolved' && (
        <Action about={`for ${id}`} needs="agent" run={() => api.errors.investigateError({ id })}>
          Make a task
        </Action>
      )}
    </div>
  );
}

export function Errors() {
  const [status] = useChoice('status');
  const request = { project: useProject(), statuses: status ? [status] : ['open', 'acknowledged'] };
  return (
    <KnowledgePage actions={<ReportError />}>
      <Segments name="status" label="State" options={['unresolved', 'open', 'acknowledged', 'resolved']} />
      <div className="card">
        <PagedTable
          method={api.errors.listErrors}
          request={request}
          rowsOf={({ errors }) => errors}
          keyOf={({ id }) => id}
          columns={{
            Error: ({ id, message, culprit, source }) => (
              <>
                <To path={['knowledge', 'errors', id]} className="title clamp">
                  {message}
                </To>
                <p className="quiet clamp">
                  {source} {culprit && `· ${culprit}`}
                </p>
              </>
            ),
            State: (error) => <State error={error} />,
            Times: ({ count }) => count,
            Last: ({ lastSeenAt }) => <Time at={lastSeenAt} />,
            _Actions: (error) => <ErrorActions error={error} />,
          }}
          sorts={{
            Error: ({ message }) => message,
            State: (it) => it.status,
            Times: ({ count }) => count,
            Last: (it) => it.lastSeenAt,
          }}
          empty={
            <Empty title="No errors here">
              Failures of agents, gates and workflows are grouped here, to acknowledge, resolve or turn into
              tasks.
            </Empty>
          }
        />
      </div>
    </KnowledgePage>
  );
}

export function ErrorPage() {
  return (
    <Loaded query={useRead(api.errors.getError, { id: useParams().id }, 5000)}>
      {({ error }) =>
        error && (
          <Page
            title={error.message}
            lead={
              <>
                <State error={error} />{' '}
                <span>
                  {error.source} · seen {error.count} ×, first <Time at={error.firstSeenAt} />
                </span>
              </>
            }
            actions={<ErrorActions error={error} />}
          >
            <Card title="Latest occurrences">
              <ul className="items">
                {error.occurrences.map(({ at, by, message, trace, taskId }, index) => (
                  <li key={index}>
                    <div className="grow">
                      <p className="quiet">
                        {by} · <Time at={at} /> {taskId && <TaskLink id={taskId} />}
                      </p>
                      <pre>{withoutColours(`${message}\n${trace}`).trim()}</pre>
                    </div>
                  </li>
                ))}
              </ul>
            </Card>
          </Page>
        )
      }
    </Loaded>
  );
}
