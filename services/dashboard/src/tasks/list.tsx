import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from '../api/api';
import { LIVE_MS } from '../api/queries';
import { Badge, labelOf } from '../parts/badge';
import { Search, Segments } from '../parts/filters';
import { TaskLink } from '../parts/links';
import { Empty, Loaded } from '../parts/page';
import { useOrder } from '../parts/sorting';
import { Pager, Rows, usePage } from '../parts/table';
import { Time } from '../parts/time';
import { useChoice, useProject } from '../shell/project';
import { stateOf, statuses, TasksPage } from './tasks';

/** The service's name for the order of each heading. */
const orders: Record<string, string> = {
  Id: 'id',
  Title: 'title',
  State: 'status',
  Priority: 'priority',
  Assignee: 'assignee',
  Updated: 'updated',
};

/** A filter that a link or a click on a value has set, as the button that clears it. */
function Chosen({ name }: { name: string }) {
  const [value, choose] = useChoice(name);
  if (!value) return null;
  return (
    <button className="chip" aria-pressed onClick={() => choose('')}>
      {labelOf(name)}: {value} <span aria-hidden>✕</span>
    </button>
  );
}

function Choose({ name, value }: { name: string; value: string }) {
  const [chosen, choose] = useChoice(name);
  return (
    <button
      className="chip"
      aria-pressed={chosen === value}
      title={`Only this ${name}`}
      onClick={() => choose(chosen === value ? '' : value)}
    >
      {value}
    </button>
  );
}

export function TaskList() {
  const [[search], [status], [assignee], [tag]] = [
    useChoice('q'),
    useChoice('status'),
    useChoice('assignee'),
    useChoice('tag'),
  ];
  const [[planId], [runId]] = [useChoice('plan'), useChoice('run')];
  const sorting = useOrder(Object.keys(orders));
  const { order } = sorting;
  const request = {
    project: useProject(),
    search,
    brief: true,
    statuses: statuses.includes(status) ? [status] : [],
    ready: status === 'ready',
    lastClosed: status === 'closed',
    assignee: assignee || undefined,
    tag: tag || undefined,
    planId: planId || undefined,
    runId: runId || undefined,
    sort: order && `${order.descending ? '-' : ''}${orders[order.heading] ?? ''}`,
    ...usePage(),
  };
  const query = useQuery({
    queryKey: [api.tasks.listTasks.path, request],
    queryFn: ({ signal }) => api.tasks.listTasks(request, signal),
    // A search or an order may read every task.
    refetchInterval: search || order ? 5000 : LIVE_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <TasksPage>
      <div className="row">
        <Search label="Search titles and ids" />
        <Segments name="status" label="Status" options={['all', 'ready', ...statuses]} />
        {['assignee', 'tag', 'plan', 'run'].map((name) => (
          <Chosen key={name} name={name} />
        ))}
      </div>
      <Loaded query={query}>
        {({ tasks, nextPageToken }) => (
          <div className="card">
            <div className="paged" aria-busy={query.isPlaceholderData || undefined}>
              <Rows
                rows={tasks}
                sorting={sorting}
                main="Title"
                keyOf={({ id }) => id}
                columns={{
                  Id: ({ id }) => <span className="id">{id}</span>,
                  Title: ({ id, title, tags }) => (
                    <div className="row">
                      <TaskLink id={id} title={title} />
                      {tags.map((it) => (
                        <Choose key={it} name="tag" value={it} />
                      ))}
                    </div>
                  ),
                  State: (task) => <Badge state={stateOf(task)} />,
                  Priority: ({ priority }) => priority,
                  Assignee: (task) => task.assignee && <Choose name="assignee" value={task.assignee} />,
                  Updated: ({ updatedAt }) => <Time at={updatedAt} />,
                }}
                empty={
                  <Empty title="No task matches">Try fewer words or another status, or create a task.</Empty>
                }
              />
              <Pager next={nextPageToken} />
            </div>
          </div>
        )}
      </Loaded>
    </TasksPage>
  );
}
