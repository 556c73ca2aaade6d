import type { Plan } from '@steward/api/task/v1/plan';
import { useParams } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { PullRequestLink, To } from '../parts/links';
import { Markdown } from '../parts/markdown';
import { Card, Empty, Loaded, Page } from '../parts/page';
import { Pager, Table, usePage } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { TaskForm } from './form';
import { DependencyGraph } from './graph';
import { TasksPage } from './tasks';

const MOST_NODES = 200;

function Progress({ plan: { progress } }: { plan: Plan }) {
  const { closed = 0, total = 0 } = progress ?? {};
  return (
    <span className="row">
      <progress aria-label="Closed tasks" value={closed} max={total || 1} /> {closed} of {total}
    </span>
  );
}

export function Plans() {
  const query = useRead(api.plans.listPlans, { project: useProject(), brief: true }, 5000);
  return (
    <TasksPage>
      <Loaded query={query}>
        {({ plans }) => (
          <div className="card">
            <Table
              rows={plans.toReversed()}
              keyOf={({ id }) => id}
              columns={{
                Plan: ({ id, title }) => (
                  <To path={['tasks', 'plans', id]} className="title">
                    {title}
                  </To>
                ),
                State: ({ status }) => <Badge state={status} />,
                Progress: (plan) => <Progress plan={plan} />,
                Author: ({ createdBy }) => createdBy,
                Created: ({ createdAt }) => <Time at={createdAt} />,
              }}
              sorts={{
                Plan: ({ title }) => title,
                State: ({ status }) => status,
                Progress: ({ progress }) => (progress?.closed ?? 0) / (progress?.total || 1),
                Author: ({ createdBy }) => createdBy,
                Created: ({ createdAt }) => createdAt,
              }}
              empty={
                <Empty title="No plans yet" command='steward goal "Add a login page"'>
                  A director makes a plan of each goal that you give it.
                </Empty>
              }
            />
          </div>
        )}
      </Loaded>
    </TasksPage>
  );
}

export function PlanPage() {
  const { id = '' } = useParams();
  const query = useRead(api.plans.getPlan, { id });
  const members = useRead(api.tasks.listTasks, {
    project: useProject(),
    planId: id,
    brief: true,
    ...usePage(),
    pageSize: MOST_NODES,
  });
  return (
    <Loaded query={query}>
      {({ plan }) =>
        plan && (
          <Page
            title={plan.title}
            lead={
              <>
                <span className="id">{id}</span> <Badge state={plan.status} /> <Progress plan={plan} />{' '}
                {plan.issue && <PullRequestLink url={plan.issue.url} />}
              </>
            }
            actions={
              <>
                <Opener label="Add a task" shortcut="n">
                  {(close) => <TaskForm planId={id} onClose={close} />}
                </Opener>
                {plan.status === 'draft' && (
                  <Action primary run={() => api.plans.activatePlan({ id })}>
                    Activate
                  </Action>
                )}
              </>
            }
          >
            {plan.description && <Markdown text={plan.description} />}
            <Card
              title="Order of work"
              aside={
                <To path={['tasks', 'list']} query={`?plan=${id}`}>
                  As a list
                </To>
              }
            >
              <Loaded query={members}>
                {({ tasks, nextPageToken }) => (
                  <>
                    {tasks.length > 0 ? (
                      <DependencyGraph tasks={tasks} />
                    ) : (
                      <Empty title="This plan has no tasks">Add the first one.</Empty>
                    )}
                    <Pager next={nextPageToken} />
                  </>
                )}
              </Loaded>
            </Card>
          </Page>
        )
      }
    </Loaded>
  );
}
