import { api } from '../api/api';
import { Opener } from '../parts/action';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { useProject } from '../shell/project';

export function ReportError() {
  const project = useProject();
  return (
    <Opener label="Report an error" needs="agent">
      {(close) => (
        <FormDialog
          title="Report an error"
          verb="Report"
          draft="error/new"
          needs="agent"
          run={({ taskId, ...texts }, { requestId }) =>
            api.errors.reportError({ ...texts, project, taskId: taskId?.trim() || undefined, requestId })
          }
          onClose={close}
        >
          <Field name="message" label="What went wrong" required />
          <Field name="trace" file label="Stack trace or log" rows={6} code />
          <Field name="taskId" label="In the task" faults="id" placeholder="A task’s id, if any" />
        </FormDialog>
      )}
    </Opener>
  );
}
