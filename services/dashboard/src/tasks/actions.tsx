import type { Task } from '@steward/api/task/v1/task';
import { api } from '../api/api';
import { Action, Opener } from '../parts/action';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { To } from '../parts/links';
import { Approve } from '../queue/controls';
import { Revert } from '../review/revert';
import { Assign } from './claim';
import { TaskForm } from './form';

const withdrawals = [
  { label: 'Defer', call: api.tasks.deferTask, effect: 'It is set aside until you reopen it.' },
  {
    label: 'Close',
    call: api.tasks.closeTask,
    effect: 'It counts as done with nothing landed, and frees the tasks that wait for it.',
  },
  {
    label: 'Cancel',
    call: api.tasks.cancelTask,
    effect: 'Its session stops and it leaves the queue. Its branch stays, and it keeps blocking.',
  },
];

export function TaskActions({ task }: { task: Task }) {
  const { id, status, mergeStatus, commit = '', resolution } = task;
  return (
    <>
      <Opener label="Edit" hidden={status === 'closed'}>
        {(close) => <TaskForm task={task} onClose={close} />}
      </Opener>
      <Assign task={task} />
      {withdrawals
        .filter(({ label }) => status !== 'closed' && !(status === 'deferred' && label === 'Defer'))
        .map(({ label, call, effect }) => (
          <Opener key={label} label={`${label}…`}>
            {(close) => (
              <FormDialog
                title={`${label} ${id}?`}
                verb={`${label} the task`}
                draft={`task/${id}/${label}`}
                run={({ reason }, { requestId }) => call({ id, reason, requestId })}
                onClose={close}
              >
                <p>{effect}</p>
                <Field name="reason" label="Reason" />
              </FormDialog>
            )}
          </Opener>
        ))}
      {(status === 'deferred' || (status === 'closed' && resolution !== 'merged')) && (
        <Action primary run={() => api.tasks.reopenTask({ id })}>
          Reopen
        </Action>
      )}
      <Revert task={task} />
      {commit && <To path={['tasks', id, 'review']}>Review</To>}
      {mergeStatus === 'awaiting_approval' && <Approve entry={{ taskId: id, commit }} />}
    </>
  );
}
