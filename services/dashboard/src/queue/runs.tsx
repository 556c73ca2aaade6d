import type { Gate } from '@steward/api/task/v1/queue';
import type { Task } from '@steward/api/task/v1/task';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api } from '../api/api';
import { LIVE_MS } from '../api/queries';
import { TaskLink, TaskLinks, To } from '../parts/links';
import { Empty, Loaded } from '../parts/page';
import { Time, took } from '../parts/time';
import { FailedTests } from './evidence';
import { GateBadge } from './gates';
import { GateLog } from './log';

interface Run {
  gate: Gate;
  /** The change itself, or the fix that the gate tested. */
  taskId: string;
  label: string;
}

/** Every gate that held a change or one of its fixes, oldest first. */
async function runsOf(project: string, id: string, signal: AbortSignal): Promise<Run[]> {
  const { entries } = await api.tasks.getTaskHistory({ id }, signal);
  const fixes = entries.filter(({ action }) => action === 'fix_created').map(({ detail }) => detail);
  const runs = await Promise.all(
    [id, ...fixes].map(async (taskId, round) => {
      const { gates } = await api.queue.listGates({ project, taskId }, signal);
      return gates.map((gate) => ({
        gate,
        taskId,
        label: round === 0 ? 'the change as submitted' : `fix ${round}`,
      }));
    }),
  );
  return runs.flat().sort((a, b) => +(a.gate.startedAt ?? 0) - +(b.gate.startedAt ?? 0));
}

function RunLog({
  run: { gate, taskId, label },
  number,
  isKey,
}: {
  run: Run;
  number: number;
  isKey: boolean;
}) {
  const [isOpen, setOpen] = useState(isKey);
  const others = gate.taskIds.filter((it) => it !== taskId);
  return (
    <details className="gate-run" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        Run {number}, on {label} <GateBadge gate={gate} />{' '}
        <span className="quiet">
          <Time at={gate.startedAt} /> {gate.finishedAt && `· took ${took(gate, gate.finishedAt) ?? ''}`}
        </span>
      </summary>
      <div className="stack">
        <p className="quiet">
          <To path={['queue', gate.id]} className="id">
            {gate.id}
          </To>{' '}
          tested <TaskLink id={taskId} />{' '}
          {others.length > 0 && (
            <>
              together with <TaskLinks ids={others} most={4} />
            </>
          )}
          {gate.attempt > 1 && ` · attempt ${gate.attempt} on the same tree`}
        </p>
        {gate.failure && <p className="problem">{gate.failure}</p>}
        <FailedTests gate={gate} />
        {isOpen && <GateLog gate={gate} />}
      </div>
    </details>
  );
}

/** The logs of a change's gates. The last failure and the last run are open. */
export function TaskGates({ task: { id, projectId, fixes: root = id } }: { task: Task }) {
  const query = useQuery({
    queryKey: ['gate runs', root],
    queryFn: ({ signal }) => runsOf(projectId, root, signal),
    refetchInterval: LIVE_MS,
  });
  return (
    <Loaded query={query}>
      {(runs) => {
        if (runs.length === 0)
          return (
            <Empty title="No gate has run">The project’s tests run on each change before it lands.</Empty>
          );
        const key = [
          runs.findLast(({ gate }) => gate.status === 'failed' && !gate.probeOf),
          runs.findLast(({ gate }) => gate.status !== 'cancelled'),
        ];
        return runs.map((run, index) => (
          <RunLog key={run.gate.id + run.taskId} run={run} number={index + 1} isKey={key.includes(run)} />
        ));
      }}
    </Loaded>
  );
}
