import type { Gate, QueueEntry } from '@steward/api/task/v1/queue';
import { Link } from 'react-router';
import { Badge, toneOf } from '../parts/badge';
import { TaskLink } from '../parts/links';
import { duration } from '../parts/time';
import { useAddress } from '../shell/project';
import { StackedOn } from './controls';

const MOST_ROWS = 50;
const MOST_BARS = 10;
const marks: Record<string, string> = { running: '●', passed: '✓', failed: '✕' };

/** The newest gate on each prefix of the line as it is now. A gate may also hold changes that have since landed. */
function prefixesOf(entries: QueueEntry[], gates: Gate[]) {
  const byLength = new Map<number, Gate>();
  for (const gate of gates.filter(({ probeOf }) => !probeOf)) {
    const ids = gate.taskIds.slice(Math.max(0, gate.taskIds.indexOf(entries[0]?.taskId ?? '')));
    const isOfThese = ids.every((id, index) => {
      const { taskId, submittedAt = 0 } = entries[index] ?? {};
      return taskId === id && +submittedAt <= +(gate.startedAt ?? 0);
    });
    // A failure may be that of a change which has left the line.
    const isPrefix =
      ids.length > 0 && isOfThese && (gate.status !== 'failed' || ids.length === gate.taskIds.length);
    if (isPrefix && gate.status in marks && !byLength.has(ids.length)) byLength.set(ids.length, gate);
  }
  return [...byLength].slice(0, MOST_BARS).sort(([a], [b]) => a - b);
}

/** Changes in landing order. Each bar beside them is a gate, and spans the changes that it tests together. */
export function Chain({ target, entries, gates }: { target: string; entries: QueueEntry[]; gates: Gate[] }) {
  const address = useAddress();
  const prefixes = prefixesOf(entries, gates);
  const shown = entries.slice(0, MOST_ROWS);
  const column = prefixes.length + 1;
  return (
    <div
      className="chain"
      style={{ gridTemplateColumns: `${'30px '.repeat(prefixes.length)}minmax(0, 1fr)` }}
    >
      <div className="link base" style={{ gridColumn: column }}>
        <code>{target}</code>
      </div>
      {prefixes.map(([length, { id, status }], index) => {
        const label = `Gate on the first ${length}: ${status}`;
        return (
          <Link
            key={id}
            to={address('queue', id)}
            className="bar"
            data-tone={toneOf(status)}
            data-status={status}
            aria-label={label}
            title={label}
            style={{ gridColumn: index + 1, gridRow: `1 / span ${Math.min(length, MOST_ROWS + 1) + 1}` }}
          >
            {marks[status]}
          </Link>
        );
      })}
      {shown.map(({ taskId, title, mergeStatus, detail, estimateMs, stackedOn }, index) => (
        <div key={taskId} className="link" style={{ gridColumn: column, gridRow: index + 2 }}>
          <div className="grow">
            <TaskLink id={taskId} title={title} />
            <p className="quiet">
              <span className="id">{taskId}</span> {detail && `· ${detail}`}
            </p>
            <StackedOn ids={stackedOn} />
          </div>
          {estimateMs !== undefined && <span className="quiet">about {duration(estimateMs)}</span>}
          <Badge state={mergeStatus} />
        </div>
      ))}
      {entries.length > MOST_ROWS && (
        <div className="link quiet" style={{ gridColumn: column, gridRow: MOST_ROWS + 2 }}>
          and {entries.length - MOST_ROWS} more
        </div>
      )}
    </div>
  );
}

export function Legend() {
  return Object.entries(marks).map(([status, mark]) => (
    <span key={status}>
      <span data-tone={toneOf(status)} aria-hidden>
        {mark}
      </span>{' '}
      {status}
    </span>
  ));
}
