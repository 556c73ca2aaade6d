import type { Run } from '@steward/api/agent_registry/v1/run';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Badge } from '../parts/badge';
import { TaskLink, To } from '../parts/links';
import { Card } from '../parts/page';
import { stateOf } from './tasks';

/** The tasks that a run made, and the one that takes its changes through the queue, which may be an earlier run's. */
export function RunTasks({ run: { id, projectId, taskId } }: { run: Run }) {
  const made = useRead(
    api.tasks.listTasks,
    { project: projectId, runId: id, brief: true, pageSize: 20 },
    SLOW_MS,
  ).data;
  const change = useRead(api.tasks.getTask, taskId ? { id: taskId } : undefined).data?.task;
  const tasks = [...(change ? [change] : []), ...(made?.tasks ?? []).filter((it) => it.id !== taskId)];
  if (tasks.length === 0) return null;
  const all = (
    <To path={['tasks', 'list']} query={`?run=${id}`}>
      See all
    </To>
  );
  return (
    <Card title="Its tasks" aside={made?.nextPageToken && all}>
      <ul className="items">
        {tasks.map((task) => (
          <li key={task.id}>
            <div className="grow">
              <TaskLink id={task.id} title={task.title} /> <span className="id">{task.id}</span>
            </div>
            <Badge state={stateOf(task)} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
