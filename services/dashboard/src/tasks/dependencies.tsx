import type { Task } from '@steward/api/task/v1/task';
import { useState } from 'react';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { FormDialog } from '../parts/form';
import { TaskLink } from '../parts/links';
import { Card } from '../parts/page';
import { TaskField } from './similar';
import { stateOf } from './tasks';

const STEP = 10;

function Dependency({ id, after }: { id: string; after: string }) {
  const task = useRead(api.tasks.getTask, { id: after }, SLOW_MS).data?.task;
  return (
    <li>
      <div className="grow">
        <TaskLink id={after} title={task?.title ?? after} />
        <p className="row">
          <span className="id">{after}</span> {task && <Badge state={stateOf(task)} />}
        </p>
      </div>
      <Action about={`the dependency on ${after}`} run={() => api.tasks.removeDependency({ id, after })}>
        Remove
      </Action>
    </li>
  );
}

export function Dependencies({ task: { id, after, status, fixes } }: { task: Task }) {
  const [most, setMost] = useState(STEP);
  const mayWait = !fixes && (status === 'open' || status === 'deferred');
  if (after.length === 0 && !mayWait) return null;
  const add = (
    <Opener label="Add" about="a dependency" hidden={!mayWait}>
      {(close) => (
        <FormDialog
          title={`Make ${id} wait`}
          verb="Add the dependency"
          draft={`task/${id}/after`}
          run={(values, { requestId }) =>
            api.tasks.addDependency({ id, after: values.after?.trim(), requestId })
          }
          onClose={close}
        >
          {(values) => (
            <TaskField name="after" label="The task that must finish first" typed={values.after} />
          )}
        </FormDialog>
      )}
    </Opener>
  );
  return (
    <Card title="Dependencies" aside={add}>
      {after.length === 0 && <p className="quiet">It waits for no other task.</p>}
      <ul className="items narrow">
        {after.slice(0, most).map((it) => (
          <Dependency key={it} id={id} after={it} />
        ))}
      </ul>
      {after.length > most && (
        <button onClick={() => setMost(most + STEP)}>Show more of {after.length}</button>
      )}
    </Card>
  );
}
