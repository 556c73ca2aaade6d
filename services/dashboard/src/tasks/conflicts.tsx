import type { Task } from '@steward/api/task/v1/task';
import { Badge } from '../parts/badge';
import { TaskLink } from '../parts/links';
import { Card } from '../parts/page';

export function ConflictBadge({ task: { conflictsWith } }: { task: Task }) {
  if (conflictsWith.length === 0) return null;
  return (
    <span title={`With ${conflictsWith.map(({ id }) => id).join(', ')}`}>
      <Badge state="will_conflict" tone="warn" />
    </span>
  );
}

export function Conflicts({ task: { conflictsWith } }: { task: Task }) {
  if (conflictsWith.length === 0) return null;
  return (
    <Card title="Will conflict with">
      <ul className="items">
        {conflictsWith.map(({ id, files }) => (
          <li key={id}>
            <TaskLink id={id} />
            <code className="grow text">{files.join('\n')}</code>
          </li>
        ))}
      </ul>
    </Card>
  );
}
