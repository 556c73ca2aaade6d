import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge, labelOf } from '../parts/badge';
import { TaskLink, To } from '../parts/links';
import { Empty, Loaded } from '../parts/page';
import { useProject } from '../shell/project';
import { ConflictBadge } from './conflicts';
import { stateOf, TasksPage } from './tasks';
import { useWhy, WhyLine } from './why';

const CARDS = 15;

function useColumn(status: string, counts: Partial<Record<string, number>>) {
  const count = counts[status] ?? 0;
  const request = {
    project: useProject(),
    statuses: [status],
    lastClosed: status === 'closed',
    pageSize: CARDS,
    brief: true,
  };
  return {
    status,
    count,
    tasks: useRead(api.tasks.listTasks, count > 0 ? request : undefined).data?.tasks ?? [],
  };
}

type ColumnProps = ReturnType<typeof useColumn> & { whyOf: ReturnType<typeof useWhy> };

function Column({ status, count, tasks, whyOf }: ColumnProps) {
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
            {status !== 'closed' && <WhyLine why={whyOf(task.id)} />}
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

function Columns({ counts }: { counts: Record<string, number> }) {
  const columns = [
    useColumn('open', counts),
    useColumn('in_progress', counts),
    useColumn('review', counts),
    useColumn('deferred', counts),
    useColumn('closed', counts),
  ];
  const whyOf = useWhy(
    columns.flatMap(({ status, tasks }) => (status === 'closed' ? [] : tasks.map(({ id }) => id))),
  );
  return (
    <div className="board">
      {columns.map((column) => (
        <Column key={column.status} {...column} whyOf={whyOf} />
      ))}
    </div>
  );
}

export function Board() {
  const stats = useRead(api.tasks.getTaskStats, { project: useProject() });
  return (
    <TasksPage>
      <Loaded query={stats}>
        {({ counts }) =>
          Object.values(counts).some(Boolean) ? (
            <Columns counts={counts} />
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
