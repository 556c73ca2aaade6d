import type { Intake } from '@steward/api/task/v1/issue';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Badge } from '../parts/badge';
import { TaskLink, To } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { TasksPage } from './tasks';

export function Issues() {
  const query = useRead(api.issues.getIntake, { project: useProject() }, 5000);
  return (
    <TasksPage>
      <Loaded query={query}>{({ intake }) => intake && <Taken {...intake} />}</Loaded>
    </TasksPage>
  );
}

function Taken({ label, syncedAt, problem, issues }: Intake) {
  const project = useProject();
  if (!label)
    return (
      <Empty title="No issue is taken in" command="steward project set --issue-label steward">
        Name a label, and the issues that have it become tasks.
      </Empty>
    );
  const aside = (
    <span className="row">
      {syncedAt && (
        <span className="quiet">
          Read <Time at={syncedAt} />
        </span>
      )}
      <Action run={() => api.issues.syncIssues({ project })}>Look now</Action>
    </span>
  );
  return (
    <>
      {problem && (
        <p className="banner" data-tone="warn">
          The last look at the forge failed: {problem}
        </p>
      )}
      <Card title={`Issues with the label ${label}`} aside={aside}>
        <Table
          rows={issues}
          keyOf={({ number }) => String(number)}
          columns={{
            Issue: ({ number, title, url }) => (
              <a
                className="title"
                href={/^https?:\/\//.test(url) ? url : undefined}
                target="_blank"
                rel="noreferrer"
              >
                #{number} {title}
              </a>
            ),
            State: ({ state }) => <Badge state={state} />,
            Work: ({ taskId, planId }) =>
              taskId ? (
                <TaskLink id={taskId} />
              ) : (
                planId && (
                  <To path={['tasks', 'plans', planId]} className="id">
                    {planId}
                  </To>
                )
              ),
            Detail: (it) => <span className="text">{it.problem ?? it.message.replaceAll('`', '')}</span>,
          }}
          sorts={{ Issue: ({ number }) => number, State: ({ state }) => state }}
          empty={
            <Empty title="No open issue has the label">Put it on one, as somebody with write access.</Empty>
          }
        />
      </Card>
    </>
  );
}
