import { api } from '../api/api';
import { FieldError } from '../api/transport';
import { Opener } from '../parts/action';
import { Field, listOf, type Values } from '../parts/field';
import { FormDialog, type Submission } from '../parts/form';
import { useProject } from '../shell/project';

export function FireEvent() {
  const project = useProject();
  function fire({ type, data }: Values, { requestId }: Submission) {
    const pairs = listOf(data).map((line) => {
      const at = line.indexOf('=');
      if (at < 1) throw new FieldError('data', `Write "${line}" as key=value.`);
      return [line.slice(0, at), line.slice(at + 1)] as const;
    });
    return api.runs.emitEvent({ project, type: type?.trim(), data: Object.fromEntries(pairs), requestId });
  }
  return (
    <Opener label="Fire an event" needs="agent">
      {(close) => (
        <FormDialog
          title="Fire an event"
          verb="Fire"
          draft="event"
          needs="agent"
          done="The event was fired."
          run={fire}
          onClose={close}
        >
          <Field
            name="type"
            label="Event"
            placeholder="custom.deployed"
            hint="Its name starts with “custom.”."
            required
            code
          />
          <Field
            name="data"
            label="Data"
            placeholder="env=staging"
            hint="One key=value on each line."
            rows={3}
            code
          />
        </FormDialog>
      )}
    </Opener>
  );
}
