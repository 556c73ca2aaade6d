import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { notify } from '../parts/notices';
import { useAddress, useProject } from '../shell/project';

const EXAMPLE = `{"key": "model", "title": "Add the model"}
{"title": "Add the page", "after": ["model"], "priority": 2}`;

export function ImportForm({ onClose }: { onClose: () => void }) {
  const project = useProject();
  return (
    <FormDialog
      title="Import tasks"
      verb="Import the tasks"
      draft="task/import"
      wide
      onClose={onClose}
      run={async ({ jsonLines }, { requestId }) => {
        const { tasks } = await api.tasks.importTasks({ project, jsonLines, requestId });
        const old = tasks.filter(({ existing }) => existing).length;
        notify(
          `Tasks imported: ${tasks.length - old}.${old > 0 ? ` Already there, and not changed: ${old}.` : ''}`,
        );
      }}
    >
      <Field
        name="jsonLines"
        label="Tasks"
        rows={12}
        required
        code
        file
        placeholder={EXAMPLE}
        hint="JSON Lines or a JSON array. Each task has a title, and may have key, after, priority, description, acceptance, tags and files. All are made, or none."
      />
    </FormDialog>
  );
}

export function PlanForm({ onClose }: { onClose: () => void }) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  return (
    <FormDialog
      title="New plan"
      verb="Create"
      draft="plan/new"
      onClose={onClose}
      run={async ({ title, description, draft }, { requestId }) => {
        const { plan } = await api.plans.createPlan({
          project,
          title,
          description,
          draft: Boolean(draft),
          requestId,
        });
        await navigate(address('tasks', 'plans', plan?.id ?? ''));
      }}
    >
      <Field name="title" label="Title" required />
      <Field name="description" label="Description" rows={4} />
      <Field name="draft" label="Hold its tasks until it is activated" type="checkbox" />
    </FormDialog>
  );
}
