import type { Gate, QueueEntry } from '@steward/api/task/v1/queue';
import { Link } from 'react-router';
import { Badge, toneOf } from '../parts/badge';
import { TaskLink } from '../parts/links';
import { duration } from '../parts/time';
import { useAddress } from '../shell/project';
import { Blame } from './blame';
import { StackedOn } from './controls';

const MOST_ROWS = 50;
const MOST_BARS = 10;
const marks: Record<string, string> = { running: '●', passed: '✓', failed: '✕' };

/** The rows from `from` up to `to`, counted from 0. */
interface Stretch {
  from: number;
  to: number;
}

/** The newest gate on each set of the line's changes, as stretches of the line. It may also hold some that have landed. */
function barsOf(entries: QueueEntry[], gates: Gate[]) {
  const bars = new Map<string, { gate: Gate; count: number; stretches: Stretch[] }>();
  for (const gate of gates) {
    const held = new Set(gate.taskIds);
    const stretches: Stretch[] = [];
    let count = 0;
    for (const [row, { taskId, submittedAt = 0 }] of entries.entries()) {
      if (!held.has(taskId) || +submittedAt > +(gate.startedAt ?? 0)) continue;
      count++;
      const last = stretches.at(-1);
      if (last?.to === row) last.to++;
      else stretches.push({ from: row, to: row + 1 });
    }
    // A failure may be that of a change which has left the line.
    const isOfThese = count > 0 && (gate.status !== 'failed' || count === held.size);
    const key = JSON.stringify(stretches);
    if (isOfThese && gate.status in marks && !bars.has(key)) bars.set(key, { gate, count, stretches });
  }
  return [...bars.values()].slice(0, MOST_BARS).sort((a, b) => a.count - b.count);
}

/** Changes in the queue's order. Each column beside them is a gate, and marks the changes that it tests together. */
export function Chain({ target, entries, gates }: { target: string; entries: QueueEntry[]; gates: Gate[] }) {
  const address = useAddress();
  const bars = barsOf(entries, gates);
  const shown = entries.slice(0, MOST_ROWS);
  const column = bars.length + 1;
  return (
    <div className="chain" style={{ gridTemplateColumns: `${'30px '.repeat(bars.length)}minmax(0, 1fr)` }}>
      <div className="link base" style={{ gridColumn: column }}>
        <code>{target}</code>
      </div>
      {bars.flatMap(({ gate: { id, status, probeOf }, count, stretches }, index) => {
        const which = stretches[0]?.to === count ? `the first ${count}` : `${count} of these`;
        const label = `${probeOf ? 'Probe' : 'Gate'} on ${which}: ${status}`;
        return stretches
          .filter(({ from }, part) => part === 0 || from < MOST_ROWS)
          .map(({ from, to }, part) => (
            <Link
              key={`${id}/${from}`}
              to={address('queue', id)}
              className="bar"
              data-tone={toneOf(status)}
              data-status={status}
              title={label}
              {...(part === 0 ? { 'aria-label': label } : { 'aria-hidden': true, tabIndex: -1 })}
              style={{
                gridColumn: index + 1,
                gridRow: `${from === 0 ? 1 : Math.min(from, MOST_ROWS) + 2} / ${Math.min(to, MOST_ROWS + 1) + 2}`,
              }}
            >
              {marks[status]}
            </Link>
          ));
      })}
      {shown.map(({ taskId, title, mergeStatus, detail, estimateMs, stackedOn, suspicion }, index) => (
        <div key={taskId} className="link" style={{ gridColumn: column, gridRow: index + 2 }}>
          <div className="grow">
            <TaskLink id={taskId} title={title} />
            <p className="quiet">
              <span className="id">{taskId}</span> {detail && `· ${detail}`}
            </p>
            <Blame entry={{ suspicion }} />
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
