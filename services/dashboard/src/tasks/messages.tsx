import type { TaskMessage } from '@steward/api/task/v1/message';
import type { Task } from '@steward/api/task/v1/task';
import { api } from '../api/api';
import { useDraft } from '../parts/draft';
import { Field } from '../parts/field';
import { Form } from '../parts/form';
import { Card } from '../parts/page';
import { Time } from '../parts/time';
import { Told } from '../parts/told';
import { useMayAct } from '../shell/visitor';

/** A change in one of these states has a fix task, whose worker can be told. */
const SENT_BACK = ['conflict', 'test_failed', 'rejected'];

function Whereabouts({ message: { state, recipient, deliveredAt, now } }: { message: TaskMessage }) {
  if (state === 'delivered')
    return (
      <>
        to {recipient} <Time at={deliveredAt} />
      </>
    );
  if (state !== 'queued') return 'as the work ended before a worker had it';
  if (!recipient) return 'for the next worker';
  return now ? `for ${recipient}, at once` : `for ${recipient}’s next turn`;
}

/** What a task's workers have been told, and a box to tell them more. */
export function Messages({ task: { id, status, mergeStatus = '', messages } }: { task: Task }) {
  const name = `task/${id}/tell`;
  const [{ draft }, mayAct] = [useDraft(name), useMayAct()];
  const hasWorker = status === 'review' ? SENT_BACK.includes(mergeStatus) : status !== 'closed';
  // The box outlasts the work while it holds text, which is then answered with what would help.
  const mayTell = mayAct && (hasWorker || draft !== undefined);
  if (!mayTell && messages.length === 0) return null;
  return (
    <Card title="Messages to its worker">
      <div className="stack">
        {messages.length > 0 && (
          <ul className="items told" aria-label="Messages">
            {messages.map((message) => (
              <Told key={message.id} message={message} state={message.state}>
                <Whereabouts message={message} />
              </Told>
            ))}
          </ul>
        )}
        {mayTell && (
          <Form
            draft={name}
            verb="Tell"
            run={({ content, now }, { requestId }) =>
              api.tasks.tellTask({ id, content, now: Boolean(now), requestId })
            }
          >
            <Field name="content" label="Message" rows={2} required />
            <Field
              name="now"
              label="Now"
              type="checkbox"
              hint="Interrupts the agent’s turn. Otherwise it arrives at the next one."
            />
          </Form>
        )}
      </div>
    </Card>
  );
}
