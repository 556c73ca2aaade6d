import type { Task } from '@steward/api/task/v1/task';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Badge } from '../parts/badge';
import { Commit, TaskLink } from '../parts/links';
import { Card } from '../parts/page';
import { stateOf } from './tasks';

/** The fix that an ejected change waits for. */
export function Fix({ task: { fixId, status } }: { task: Task }) {
  const fix = useRead(api.tasks.getTask, fixId && status !== 'closed' ? { id: fixId } : undefined).data?.task;
  if (!fix) return null;
  return (
    <Card title="Its fix">
      <p className="row">
        <TaskLink id={fix.id} title={fix.title} /> <span className="id">{fix.id}</span>{' '}
        <Badge state={stateOf(fix)} />
      </p>
    </Card>
  );
}

export function ApprovalReasons({ task: { approvalReasons } }: { task: Task }) {
  if (approvalReasons.length === 0) return null;
  return (
    <Card title="Why it needs approval">
      <ul className="items">
        {approvalReasons.map(({ code, message }, index) => (
          <li key={index}>
            <Badge state={code} tone="warn" />
            <span className="grow">{message}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function SecretHits({ task: { id, secretHits } }: { task: Task }) {
  if (!secretHits) return null;
  const { commit, places } = secretHits;
  return (
    <Card title="What may be a secret">
      <div className="stack">
        <pre>{places.join('\n')}</pre>
        <p className="quiet">
          If none of these is a secret, approve them. That cancels the fix task, and <Commit id={commit} />{' '}
          goes to the origin with them once it passes.
        </p>
        <div className="row">
          <Action
            key={commit}
            danger
            confirm={`What reaches the origin cannot be taken back. You approve:\n${places.join('\n')}`}
            run={() => api.queue.approveTask({ id, commit })}
          >
            Approve as false hits
          </Action>
        </div>
      </div>
    </Card>
  );
}
