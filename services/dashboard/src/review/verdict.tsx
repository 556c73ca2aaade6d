import type { Task } from '@steward/api/task/v1/task';
import { api } from '../api/api';
import { Action, Opener } from '../parts/action';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { nameOf, type Drafts } from './drafts';
import { visible } from './patch';

interface Props {
  id: string;
  /** The task that is in the queue: the root, or its fix. */
  current: Task;
  /** The commit that is shown. */
  commit: string;
  drafts: Drafts;
  /** There is nothing to judge now. A dialog that is open stays, with what was typed. */
  hidden: boolean;
}

export function Verdict({ id, current, commit, drafts, hidden }: Props) {
  const written = drafts.all.filter(({ text }) => text.trim() !== '');
  const comments = written.filter((it) => it.commit === commit);
  // Their lines may have moved, so they go as part of the reason.
  const earlier = written
    .filter((it) => it.commit !== commit)
    .map((it) => `On ${nameOf(it)}, as it was at ${it.commit.slice(0, 10)}: ${it.text}`);
  const mayApprove =
    current.mergeStatus === 'awaiting_approval' || (current.heldBy && current.approvalReasons[0]);
  return (
    <>
      <Opener label={written.length > 0 ? `Send back (${written.length})…` : 'Send back…'} hidden={hidden}>
        {(close) => (
          <FormDialog
            title={`Send ${id} back?`}
            verb="Send it back"
            draft={`review/${id}`}
            run={async ({ reason = '', noFix }, { requestId }) => {
              const all = [reason, ...earlier].join('\n\n');
              await api.reviews.rejectTask({
                id,
                commit,
                reason: all,
                comments,
                noFix: Boolean(noFix),
                requestId,
              });
              drafts.clear();
            }}
            done="It was sent back."
            onClose={close}
          >
            <Field name="reason" label="Reason" rows={3} required autoFocus />
            {written.length > 0 && (
              <ol className="items">
                {written.map((it, index) => (
                  <li key={index}>
                    <div className="grow">
                      <p className="quiet">
                        On {visible(nameOf(it))}
                        {it.commit !== commit && ', of an earlier commit'}
                      </p>
                      <p className="text">{it.text}</p>
                    </div>
                    <button
                      type="button"
                      className="plain"
                      aria-label={`Leave out the comment on ${nameOf(it)}`}
                      onClick={() => drafts.set(it)}
                    >
                      Leave out
                    </button>
                  </li>
                ))}
              </ol>
            )}
            <Field name="noFix" type="checkbox" label="Defer it, and make no fix task" />
          </FormDialog>
        )}
      </Opener>
      {!hidden && mayApprove && (
        <Action
          primary
          confirm={
            written.length > 0
              ? 'Your comments go only with a change that you send back, so they are discarded.'
              : undefined
          }
          run={() => api.queue.approveTask({ id, commit }).then(drafts.clear)}
        >
          Approve
        </Action>
      )}
    </>
  );
}
