import type { Playbook, PlaybookRemark } from '@steward/api/agent_registry/v1/playbook';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { FieldError } from '../api/transport';
import { useSettled } from '../parts/choice';
import { Field, listOf, type Values } from '../parts/field';
import { FormDialog, type Submission } from '../parts/form';
import { Conflict, editsOn } from '../parts/versions';
import { useAddress, useProject } from '../shell/project';

const EXAMPLE =
  '# Weekly audit\n\n1. Run: `npm audit`\n2. Ask: Go on?\n3. Update the packages that it names.';

function selectLine(form: HTMLFormElement | null, line: number): void {
  const box = form?.elements.namedItem('content') as HTMLTextAreaElement;
  const lines = box.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((sum, it) => sum + it.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  box.scrollTop = (box.scrollHeight * (line - 1)) / lines.length - box.clientHeight / 2;
}

function Remarks({ remarks, tone }: { remarks: PlaybookRemark[]; tone: string }) {
  return remarks.map(({ line, message }, index) => (
    <p key={index} className="banner remark" data-tone={tone}>
      <button
        type="button"
        className="plain"
        onClick={({ currentTarget }) => selectLine(currentTarget.form, line)}
      >
        Line {line}
      </button>{' '}
      {message}
    </p>
  ));
}

/** What `steward playbook check` says, as the text is typed. */
function Check(typed: { content: string }) {
  const content = useSettled(typed.content);
  const { data, error } = useQuery({
    queryKey: [api.playbooks.checkPlaybook.path, content],
    queryFn: ({ signal }) => api.playbooks.checkPlaybook({ content }, signal),
    enabled: content.trim() !== '',
    placeholderData: keepPreviousData,
  });
  return (
    <div className="stack checked" aria-live="polite">
      {error && <p className="problem">{error.message}</p>}
      {data && content.trim() && (
        <>
          <Remarks remarks={data.problems} tone="bad" />
          <Remarks remarks={data.warnings} tone="warn" />
          <ol className="quiet" aria-label="Steps">
            {data.steps.map(({ kind, title }, index) => (
              <li key={index}>
                {title} ({kind === 'instruction' ? 'for its agent' : kind})
              </li>
            ))}
          </ol>
        </>
      )}
    </div>
  );
}

export function PlaybookForm({ playbook, onClose }: { playbook?: Playbook; onClose: () => void }) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  const initial = { title: playbook?.title, tags: playbook?.tags.join(', '), content: playbook?.content };
  const newest = { version: playbook?.version ?? 0, by: playbook?.createdBy ?? '' };

  async function save(values: Values, submission: Submission) {
    const { title, tags, content } = editsOn(newest, initial, submission);
    const { problems } = await api.playbooks.checkPlaybook({ content: values.content });
    const lines = [...new Set(problems.map(({ line }) => line))];
    if (lines.length > 0)
      throw new FieldError('content', `Mend line${lines.length > 1 ? 's' : ''} ${lines.join(', ')} first.`);
    const common = { project, content, title: title?.trim() || undefined, requestId: submission.requestId };
    const list = listOf(tags, /,/);
    if (playbook) {
      const change = { ...common, tags: tags === undefined ? undefined : { values: list } };
      await api.playbooks.updatePlaybook({ ...change, playbook: playbook.id, baseVersion: playbook.version });
    } else {
      const made = await api.playbooks.createPlaybook({ ...common, tags: list });
      await navigate(address('stewards', '-', 'playbooks', made.playbook?.id ?? ''));
    }
  }

  return (
    <FormDialog
      wide
      title={playbook ? `Edit ${playbook.title}` : 'New playbook'}
      verb={playbook ? 'Save' : 'Create'}
      draft={`playbook/${playbook?.id ?? 'new'}`}
      initial={initial}
      run={save}
      onClose={onClose}
    >
      {({ content = '' }) => (
        <>
          <Field name="content" file label="Markdown" placeholder={EXAMPLE} rows={12} required code />
          <Check content={content} />
          <div className="pair">
            <Field name="title" label="Title" placeholder="Its top heading" required={Boolean(playbook)} />
            <Field name="tags" label="Tags" hint="Those of its front matter always stay." />
          </div>
          <Conflict newest={newest} />
        </>
      )}
    </FormDialog>
  );
}
