import type { Memory } from '@steward/api/memory/v1/memory';
import { api } from '../api/api';
import { Action, Opener } from '../parts/action';
import { Field, type Values } from '../parts/field';
import { download } from '../parts/download';
import { FormDialog, useChange, type Submission } from '../parts/form';
import { notify } from '../parts/notices';
import { useProject } from '../shell/project';
import { useMayAct } from '../shell/visitor';

export const kinds = ['pattern', 'decision', 'warning', 'invariant', 'learning', 'bug', 'observation'];
export const states = ['proposed', 'approved', 'rejected', 'stale', 'archived'];

interface Closing {
  onClose: () => void;
}

function tell(text: string, memories: (Memory | undefined)[]): void {
  const secret = memories.flatMap((it) => it?.flags ?? []).find(({ kind }) => kind === 'secret');
  if (secret) notify(`${text} It is kept out of guidance. ${secret.detail}`, 'bad');
  else notify(text);
}

export function MemoryForm({ memory, onClose }: Closing & { memory?: Memory }) {
  const [project, mayJudge] = [useProject(), useMayAct()];
  const { id, kind, title, content, scopePath, status, importance = 3 } = memory ?? {};
  async function save(values: Values, { edited, requestId }: Submission) {
    const given = id ? edited : values;
    const fields = { ...given, importance: Number(given.importance) || undefined, requestId };
    const saved = await (id
      ? api.memories.updateMemory({ ...fields, id })
      : api.memories.saveMemory({ ...fields, project, taskId: values.taskId?.trim() || undefined }));
    tell(id ? 'The memory was saved.' : 'The memory was proposed.', [saved.memory]);
  }
  return (
    <FormDialog
      title={id ? `Edit ${id}` : 'New memory'}
      verb="Save"
      draft={`memory/${id ?? 'new'}`}
      needs="agent"
      initial={{ kind, title, content, scopePath, status, importance: String(importance) }}
      run={save}
      onClose={onClose}
    >
      <Field name="title" label="Title" hint="The lesson in one line." required />
      <Field name="content" label="Content" hint="What to do, and why." rows={5} />
      <div className="pair">
        <Field name="kind" label="Kind" options={kinds} />
        <Field
          name="importance"
          label="Importance"
          options={{ 1: '1, least', 2: '2', 3: '3', 4: '4', 5: '5, most' }}
        />
        <Field
          name="scopePath"
          label="Scope"
          placeholder="The whole project"
          hint="A file, folder or glob."
          code
        />
        {!id && (
          <Field name="taskId" label="Learnt on the task" faults="id" placeholder="A task’s id, if any" />
        )}
        {id && mayJudge && <Field name="status" label="State" options={states} />}
      </div>
    </FormDialog>
  );
}

function FeedbackForm({ onClose }: Closing) {
  async function send({ taskId, learnedForAgents }: Values, { requestId }: Submission) {
    const { memories } = await api.memories.submitFeedback({
      taskId: taskId?.trim(),
      learnedForAgents,
      requestId,
    });
    tell(`Memories proposed: ${memories.length}.`, memories);
  }
  return (
    <FormDialog
      title="Feedback on a task"
      verb="Send"
      draft="memory/feedback"
      needs="agent"
      run={send}
      onClose={onClose}
    >
      <Field name="taskId" label="Task" faults="id" placeholder="Its id" required />
      <Field
        name="learnedForAgents"
        label="What the next agent should know"
        hint="Each item of a list becomes a memory about the task’s files, and may start with its kind, as in “Warning: …”."
        rows={6}
        required
      />
    </FormDialog>
  );
}

function ImportForm({ onClose }: Closing) {
  const project = useProject();
  async function send({ yaml }: Values, { requestId }: Submission) {
    const { created, updated, unchanged } = await api.memories.importMemories({ project, yaml, requestId });
    notify(`${created} created, ${updated} updated, ${unchanged} unchanged.`);
  }
  return (
    <FormDialog
      wide
      title="Import memories"
      verb="Import all"
      draft="memory/import"
      needs="agent"
      run={send}
      onClose={onClose}
    >
      <Field
        name="yaml"
        file
        label="YAML"
        placeholder={'- kind: warning\n  title: Tokens expire early\n  scope: src/auth'}
        hint="All of them are stored, or none."
        rows={12}
        required
        code
      />
    </FormDialog>
  );
}

export function MemoryTools() {
  const project = useProject();
  const exporting = useChange(async () => {
    const pieces = await api.memories.exportMemories({ project });
    download('memories.yaml', pieces.map(({ yaml }) => yaml).join(''));
  });
  async function audit() {
    const { checked, flagged, notice = '' } = await api.memories.auditMemories({ project });
    notify(`${checked} checked, ${flagged} flagged. ${notice}`, 'calm');
  }
  async function synthesize() {
    const { insights, notice = '' } = await api.memories.synthesizeMemories({ project });
    notify(`Insights proposed: ${insights.length}. ${notice}`, 'calm');
  }
  return (
    <>
      <Opener label="New memory" needs="agent" primary>
        {(close) => <MemoryForm onClose={close} />}
      </Opener>
      <Opener label="Give feedback" needs="agent">
        {(close) => <FeedbackForm onClose={close} />}
      </Opener>
      <Opener label="Import" needs="agent">
        {(close) => <ImportForm onClose={close} />}
      </Opener>
      <button
        data-reads
        onClick={() => exporting.mutate(undefined, { onError: ({ message }) => notify(message, 'bad') })}
      >
        Export
      </button>
      <Action run={audit}>Audit</Action>
      <Action run={synthesize}>Synthesize</Action>
    </>
  );
}
