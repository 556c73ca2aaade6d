import type { Task } from '@steward/api/task/v1/task';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { Commit, TaskLink } from '../parts/links';
import { Loaded } from '../parts/page';
import { useAddress } from '../shell/project';

function Dependants({ id }: { id: string }) {
  return (
    <Loaded query={useRead(api.reviews.revertTask, { id, dryRun: true }, false)}>
      {({ task, dependants }) => (
        <>
          {task && (
            <p>
              <TaskLink id={task.id} /> is undoing it already.
            </p>
          )}
          <p>
            {dependants.length > 0
              ? 'These depended on it, and are left as they are:'
              : 'Steward knows of nothing that depended on it.'}
          </p>
          <ul className="items">
            {dependants.map(({ taskId, commit = '', title, reasons, files }) => (
              <li key={taskId ?? commit}>
                <div className="grow">
                  {taskId ? (
                    <TaskLink id={taskId} title={title} />
                  ) : (
                    <>
                      <Commit id={commit} /> {title}
                    </>
                  )}
                  <p className="quiet clamp">{files.join(', ')}</p>
                </div>
                {reasons.map((reason) => (
                  <Badge key={reason} state={reason} tone="warn" />
                ))}
              </li>
            ))}
          </ul>
        </>
      )}
    </Loaded>
  );
}

export function Revert({ task: { id, resolution } }: { task: Task }) {
  const [navigate, address] = [useNavigate(), useAddress()];
  return (
    <Opener label="Revert…" hidden={resolution !== 'merged'}>
      {(close) => (
        <FormDialog
          title={`Revert ${id}?`}
          verb="Revert the change"
          draft={`task/${id}/revert`}
          run={async ({ reason }) => {
            const { task } = await api.reviews.revertTask({ id, reason });
            close();
            await navigate(address('tasks', task?.id ?? id));
          }}
          onClose={close}
        >
          <p>A new task takes the inverse of its landing through the gate.</p>
          <Dependants id={id} />
          <Field name="reason" label="Reason" hint="It goes into the commit’s message." />
        </FormDialog>
      )}
    </Opener>
  );
}
