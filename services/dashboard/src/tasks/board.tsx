import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge, labelOf } from '../parts/badge';
import { TaskLink, To } from '../parts/links';
import { Empty, Loaded } from '../parts/page';
import { useProject } from '../shell/project';
import { ConflictBadge } from './conflicts';
import { stateOf, statuses, TasksPage } from './tasks';

const CARDS = 15;

function Column({ status, count }: { status: string; count: number }) {
  const request = {
    project: useProject(),
    statuses: [status],
    lastClosed: status === 'closed',
    pageSize: CARDS,
    brief: true,
  };
  const tasks = useRead(api.tasks.listTasks, count > 0 ? request : undefined).data?.tasks ?? [];
  return (
    <section className="column" aria-label={labelOf(status)}>
      <h2>
        {labelOf(status)} <span className="quiet">{count.toLocaleString()}</span>
      </h2>
      <ul>
        {tasks.map((task) => (
          <li key={task.id} className="card">
            <TaskLink id={task.id} title={task.title} />
            <p className="row quiet">
              <span className="id">{task.id}</span>
              {task.priority !== 3 && <span>P{task.priority}</span>}
              {task.assignee && <span>{task.assignee}</span>}
              {stateOf(task) !== status && <Badge state={stateOf(task)} />}
              <ConflictBadge task={task} />
            </p>
          </li>
        ))}
      </ul>
      {count > CARDS && (
        <To path={['tasks', 'list']} query={`?status=${status}`}>
          See all {count.toLocaleString()}
        </To>
      )}
    </section>
  );
}

export function Board() {
  const stats = useRead(api.tasks.getTaskStats, { project: useProject() });
  return (
    <TasksPage>
      <Loaded query={stats}>
        {({ counts }) =>
          Object.values(counts).some(Boolean) ? (
            <div className="board">
              {statuses.map((status) => (
                <Column key={status} status={status} count={counts[status] ?? 0} />
              ))}
            </div>
          ) : (
            <Empty title="No tasks yet" command='steward goal "Add a login page"'>
              Create one, or give a director a goal to plan.
            </Empty>
          )
        }
      </Loaded>
    </TasksPage>
  );
}
