import type { Task } from '@steward/api/task/v1/task';
import { useState, type ComponentProps } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Field, listOf } from '../parts/field';
import { FormDialog } from '../parts/form';
import { To } from '../parts/links';
import { Card } from '../parts/page';
import { Time } from '../parts/time';

/** Claims a task for a person or an outside agent. Steward's own workers take theirs by dispatch. */
export function Assign({ task: { id, ready } }: { task: Task }) {
  return (
    <Opener label="Assign…" hidden={!ready}>
      {(close) => (
        <FormDialog
          title={`Assign ${id}`}
          verb="Assign the task"
          draft={`task/${id}/assign`}
          run={({ agent }, { requestId }) => api.tasks.claimTask({ id, agent: agent?.trim(), requestId })}
          onClose={close}
        >
          <Field
            name="agent"
            label="Agent"
            required
            hint="Your own name or an outside agent’s. No worker takes the task while the claim is renewed."
          />
        </FormDialog>
      )}
    </Opener>
  );
}

type FormProps = ComponentProps<typeof FormDialog>;
type Write = (
  claim: { fence: number; requestId: string },
  values: Parameters<FormProps['run']>[0],
) => Promise<unknown>;

/** It writes under the claim that was shown when it opened, so a later holder's is refused. */
function ClaimForm({
  task,
  write,
  ...form
}: Omit<FormProps, 'run' | 'draft'> & { task: Task; write: Write }) {
  const [fence] = useState(task.fence);
  return (
    <FormDialog
      {...form}
      draft={`task/${task.id}/${form.verb}`}
      run={(values, { requestId }) => write({ fence, requestId }, values)}
    />
  );
}

const branchField = <Field name="branch" label="Branch" hint="A branch of the origin that holds the work." />;

function Endings({ task }: { task: Task }) {
  const { id } = task;
  return (
    <>
      <Opener label="Complete…">
        {(close) => (
          <ClaimForm
            task={task}
            title={`Complete ${id}`}
            verb="Complete the task"
            write={(claim, { branch, summary, noChanges }) =>
              api.tasks.completeTask({
                ...claim,
                id,
                branch: branch || undefined,
                summary: summary || undefined,
                noChanges: Boolean(noChanges),
              })
            }
            onClose={close}
          >
            {branchField}
            <Field name="summary" label="Summary" rows={3} />
            <Field name="noChanges" label="It is done with nothing to land" type="checkbox" />
          </ClaimForm>
        )}
      </Opener>
      <Opener label="Hand off…">
        {(close) => (
          <ClaimForm
            task={task}
            title={`Hand off ${id}`}
            verb="Hand the task off"
            write={(claim, { branch, message }) =>
              api.tasks.handOffTask({ ...claim, id, message, branch: branch || undefined })
            }
            onClose={close}
          >
            <Field name="message" label="Note for the next worker" rows={3} required />
            {branchField}
          </ClaimForm>
        )}
      </Opener>
    </>
  );
}

function Held({ task }: { task: Task }) {
  const { id: taskId, projectId: project, assignee = '', fence, leaseExpiresAt } = task;
  const locks = useRead(api.locks.listLocks, { project, taskId }).data?.locks ?? [];
  const isOutside = useRead(api.agents.getAgent, { project, agent: assignee }, false).data?.agent?.outside;
  return (
    <Card title="Claim">
      <div className="stack">
        <p>
          <To path={['agents', assignee]}>{assignee}</To> holds it. Unless it is renewed, the claim ends{' '}
          <Time at={leaseExpiresAt} />.
        </p>
        {locks.length > 0 && (
          <ul className="items narrow" aria-label="Locks">
            {locks.map(({ path }) => (
              <li key={path}>
                <code className="grow">{path}</code>
                <Action about={path} run={() => api.locks.releaseLocks({ taskId, fence, paths: [path] })}>
                  Unlock
                </Action>
              </li>
            ))}
          </ul>
        )}
        <div className="row">
          <Action done="The claim is renewed." run={() => api.tasks.renewClaim({ id: taskId, fence })}>
            Renew
          </Action>
          <Opener label="Lock files…">
            {(close) => (
              <ClaimForm
                task={task}
                title={`Lock files for ${taskId}`}
                verb="Lock"
                write={(claim, { paths }) =>
                  api.locks.acquireLocks({ ...claim, taskId, paths: listOf(paths) })
                }
                onClose={close}
              >
                <Field
                  name="paths"
                  label="Paths"
                  rows={4}
                  required
                  code
                  hint="Files, folders or globs, one on each line."
                />
              </ClaimForm>
            )}
          </Opener>
          {isOutside && task.messages.some(({ state }) => state === 'queued') && (
            <Action run={() => api.tasks.receiveTaskMessages({ id: taskId, fence })}>
              Mark messages as read
            </Action>
          )}
          <Endings task={task} />
        </div>
      </div>
    </Card>
  );
}

export const Claim = ({ task }: { task: Task }) => task.status === 'in_progress' && <Held task={task} />;
