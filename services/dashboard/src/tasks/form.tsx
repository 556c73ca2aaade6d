import type { Task } from '@steward/api/task/v1/task';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Field, listOf, type Values } from '../parts/field';
import { FormDialog, type Submission } from '../parts/form';
import { useAddress, useProject } from '../shell/project';
import { Similar } from './similar';

export const priorities = { 1: '1, first', 2: '2', 3: '3', 4: '4', 5: '5, last' };

function valuesFor(task: Task | undefined): Values {
  const { title, description, acceptance, priority = 3, tags = [], files = [], after = [] } = task ?? {};
  return {
    title,
    description,
    acceptance,
    priority: String(priority),
    tags: tags.join(', '),
    files: files.join('\n'),
    after: after.join(' '),
    target: task?.target,
    commitMessage: task?.commitMessage,
  };
}

/** Sends only what was edited, so that it undoes nothing that an agent has changed meanwhile. */
function update(id: string, { requestId, edited, before }: Submission) {
  const { priority, tags, files, after, now, ...texts } = edited;
  const [old, wanted] = [listOf(before.after, /[\s,]/), listOf(after, /[\s,]/)];
  return api.tasks.updateTask({
    ...texts,
    id,
    requestId,
    now: Boolean(now),
    priority: Number(priority) || undefined,
    tags: tags === undefined ? undefined : { values: listOf(tags, /,/) },
    files: files === undefined ? undefined : { values: listOf(files) },
    addAfter: wanted.filter((it) => !old.includes(it)),
    removeAfter: old.filter((it) => !wanted.includes(it)),
  });
}

export function TaskForm({ task, planId, onClose }: { task?: Task; planId?: string; onClose: () => void }) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  const plans = useRead(
    api.plans.listPlans,
    task || planId ? undefined : { project, brief: true },
    false,
  ).data?.plans.filter(({ status }) => status !== 'completed');

  async function create(
    { priority, tags, files, after, target, key, notBefore, ...texts }: Values,
    { requestId }: Submission,
  ) {
    const lists = { tags: listOf(tags, /,/), files: listOf(files, /\n/), after: listOf(after, /[\s,]/) };
    const made = await api.tasks.createTask({
      ...texts,
      ...lists,
      project,
      requestId,
      priority: Number(priority),
      target: target || undefined,
      key: key || undefined,
      notBefore: notBefore ? new Date(notBefore) : undefined,
      planId: planId ?? (texts.planId || undefined),
    });
    if (!planId) await navigate(address('tasks', made.task?.id ?? ''));
  }

  return (
    <FormDialog
      title={task ? `Edit ${task.id}` : 'New task'}
      verb={task ? 'Save' : 'Create'}
      draft={`task/${task?.id ?? planId ?? 'new'}`}
      initial={valuesFor(task)}
      run={task ? (_, submission) => update(task.id, submission) : create}
      onClose={onClose}
    >
      {(values) => (
        <>
          <Field
            name="title"
            label="Title"
            required
            hint={!task && <Similar title={values.title} files={values.files} />}
          />
          <Field
            name="description"
            label="Description"
            rows={5}
            placeholder="What the worker needs to know, in Markdown"
          />
          <Field
            name="acceptance"
            label="Acceptance criteria"
            rows={2}
            placeholder="How to tell that it is done"
          />
          {task?.status === 'in_progress' && (
            <Field
              name="now"
              label="Interrupt its worker"
              type="checkbox"
              hint="Otherwise a new title, description or criteria reach it at its next turn."
            />
          )}
          <div className="pair">
            <Field name="priority" label="Priority" options={priorities} />
            <Field name="tags" label="Tags" placeholder="api, urgent" />
            <Field name="after" label="Comes after" faults="addAfter removeAfter" placeholder="Tasks’ ids" />
            {plans && plans.length > 0 && (
              <Field
                name="planId"
                label="Plan"
                options={{ '': 'None', ...Object.fromEntries(plans.map(({ id, title }) => [id, title])) }}
              />
            )}
          </div>
          <Field
            name="files"
            label="Files"
            placeholder="Files, folders or globs that it will change, one on each line"
            rows={2}
            code
          />
          <details>
            <summary>More</summary>
            <div className="stack">
              <Field name="target" label="Target branch" placeholder="The project’s" />
              {task ? (
                <Field
                  name="commitMessage"
                  label="Commit message"
                  rows={3}
                  code
                  hint="It lands with this in place of the messages of its commits."
                />
              ) : (
                <div className="pair">
                  <Field name="notBefore" label="Not before" type="datetime-local" />
                  <Field
                    name="key"
                    label="Key"
                    hint="While a task with this key is unfinished, no other is made."
                  />
                </div>
              )}
            </div>
          </details>
        </>
      )}
    </FormDialog>
  );
}
