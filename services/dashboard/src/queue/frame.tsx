import type { ReactNode } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { Field, listOf } from '../parts/field';
import { FormDialog } from '../parts/form';
import { notify } from '../parts/notices';
import { Page, Tabs } from '../parts/page';
import { useAddress, useProject } from '../shell/project';
import { priorities } from '../tasks/form';

function SubmitForm({ onClose }: { onClose: () => void }) {
  const project = useProject();
  return (
    <FormDialog
      title="Submit branches"
      verb="Submit"
      draft="queue/submit"
      initial={{ priority: '3' }}
      onClose={onClose}
      run={async ({ branches, title, target, fix }, { requestId, edited }) => {
        const { tasks } = await api.queue.submitBranches({
          project,
          requestId,
          branches: listOf(branches, /\s/),
          title: title || undefined,
          target: target || undefined,
          priority: Number(edited.priority) || undefined,
          fix: fix === 'agent',
        });
        notify(`Submitted as ${tasks.map(({ id }) => id).join(', ')}.`);
      }}
    >
      <Field
        name="branches"
        label="Branches"
        required
        code
        hint="Branches of the origin, or pull requests as #12 or by URL. In order, with spaces between them."
      />
      <Field name="title" label="Title" placeholder="The subject of each branch’s last commit" />
      <div className="pair">
        <Field name="priority" label="Priority" options={priorities} />
        <Field name="target" label="Target branch" placeholder="The project’s" />
      </div>
      <Field
        name="fix"
        label="If a pull request fails"
        options={{ '': 'Tell its author', agent: 'Let an agent push a fix' }}
      />
    </FormDialog>
  );
}

/** What the views of the queue share: its state, its controls and their tabs. */
export function QueueFrame({ children }: { children: ReactNode }) {
  const [project, address] = [useProject(), useAddress()];
  const queue = useRead(api.queue.getQueue, { project }).data?.queue;
  const { paused, slots, entries = [], gates = [], holds = [] } = queue ?? {};
  const inLine = entries.filter(({ position }) => position !== undefined).length;
  const resume = () => api.queue.resumeQueue({ project });
  return (
    <Page
      title="Merge queue"
      lead={
        queue && (
          <>
            {paused && <Badge state="paused" />} {inLine} in line, {gates.length} of {slots} gate slots busy
          </>
        )
      }
      actions={
        <>
          {entries.some(({ mergeStatus }) => mergeStatus === 'awaiting_push') && (
            <Action primary run={() => api.queue.pushQueue({ project })}>
              Push
            </Action>
          )}
          {!paused && holds.some(({ kind }) => kind === 'rejected' || kind === 'local_edits') && (
            <Action primary run={resume}>
              Retry now
            </Action>
          )}
          {queue && (
            <Action primary={paused} run={paused ? resume : () => api.queue.pauseQueue({ project })}>
              {paused ? 'Resume' : 'Pause'}
            </Action>
          )}
          <Opener label="Submit a branch" shortcut="n">
            {(close) => <SubmitForm onClose={close} />}
          </Opener>
        </>
      }
    >
      <Tabs
        label="Views of the queue"
        tabs={{
          Line: address('queue'),
          Gates: address('queue', 'gates'),
          Branches: address('queue', 'branches'),
        }}
      />
      {children}
    </Page>
  );
}
