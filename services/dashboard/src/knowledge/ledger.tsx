import type { Run } from '@steward/api/agent_registry/v1/run';
import type { CleanupRow } from '@steward/api/git/v1/project';
import { useEffect, useState } from 'react';
import { AddAgent } from '../agents/form';
import { api } from '../api/api';
import { queries, SLOW_MS, useRead } from '../api/queries';
import { Badge } from '../parts/badge';
import { Segments } from '../parts/filters';
import { TaskLink, To } from '../parts/links';
import { Empty } from '../parts/page';
import { PagedTable } from '../parts/table';
import { useChoice, useProject } from '../shell/project';
import { useMayAct } from '../shell/visitor';
import { RunNow } from '../stewards/steward';
import { codeOf, Decide } from './decide';
import { KnowledgePage } from './knowledge';

const confidences = ['low', 'medium', 'high'];
const about = (runs: Run[] | undefined, { id }: CleanupRow) =>
  runs?.find(({ trigger }) => trigger?.type === 'manual' && trigger.data.ids?.split(' ').includes(id));

function Decision({ run: { id, trigger, taskId, status, summary } }: { run: Run }) {
  return (
    <p className={status === 'failed' ? 'problem' : undefined}>
      <To path={['stewards', 'runs', id]}>
        {trigger?.by} decided “{trigger?.data.decision}”
      </To>
      .{' '}
      {status === 'failed' ? (
        summary?.split('\n')[0]
      ) : taskId ? (
        <>
          It waits to land as <TaskLink id={taskId} />.
        </>
      ) : (
        `The run is ${status}.`
      )}
    </p>
  );
}

export function Ledger() {
  const [project, [state], mayAct] = [useProject(), useChoice('state'), useMayAct()];
  const stewards = useRead(api.agents.listAgents, { project, role: 'steward' }, SLOW_MS).data?.agents;
  const steward = stewards?.find(({ stewardFocus }) => stewardFocus === 'cleanup');
  const pending = useRead(api.runs.getPendingCleanup, { project }).data?.runs;
  const failed = useRead(
    api.runs.listRuns,
    steward && { project, agent: steward.name, statuses: ['failed'], pageSize: 50 },
    SLOW_MS,
  ).data?.runs;
  const problems = useRead(api.projects.listCleanupRows, { project, pageSize: 1 }, SLOW_MS).data?.problems;
  const [ticked, setTicked] = useState<CleanupRow[]>([]);
  const picked = ticked.filter((row) => !about(pending, row));
  const isFree = (row: CleanupRow) =>
    mayAct && steward !== undefined && row.state !== 'done' && !about(pending, row);

  // A decision that is no longer pending has changed the ledger, or has failed.
  const waiting = pending?.map(({ id }) => id).join();
  useEffect(() => {
    for (const { path } of [api.projects.listCleanupRows, api.runs.listRuns])
      void queries.invalidateQueries({ queryKey: [path] });
  }, [waiting]);

  return (
    <KnowledgePage
      actions={
        steward ? (
          <RunNow agent={steward} label="Scan now" />
        ) : (
          stewards && (
            <AddAgent
              role="steward"
              preset={{ stewardFocus: 'cleanup' }}
              label="Add a cleanup steward"
              primary
            />
          )
        )
      }
    >
      <div className="row">
        <Segments name="state" label="State" options={['all', 'proposed', 'deferred', 'done', 'wont-fix']} />
        <p className="quiet grow ledger-hint">
          {stewards && !steward
            ? 'It takes a cleanup steward to carry out a decision that is made here.'
            : 'Nothing is removed until a person picks it.'}
        </p>
        <div className="row">
          {picked.length > 0 && <span>{picked.length} ticked:</span>}
          <Decide rows={picked} about={`the ${picked.length} ticked`} onDecided={() => setTicked([])} />
        </div>
      </div>
      <div className="card">
        {problems?.map((problem) => (
          <p key={problem} className="problem">
            {problem}
          </p>
        ))}
        <PagedTable
          method={api.projects.listCleanupRows}
          request={{ project, states: state ? [state] : [] }}
          rowsOf={({ rows }) => rows}
          everyMs={SLOW_MS}
          keyOf={(row) => row.id + codeOf(row)}
          columns={{
            Code: (row) => {
              const isTicked = picked.some(({ id }) => id === row.id);
              const run =
                about(pending, row) ??
                (row.state === 'proposed' || row.state === 'deferred' ? about(failed, row) : undefined);
              return (
                <>
                  <label className="title tick">
                    {isFree(row) && (
                      <input
                        type="checkbox"
                        checked={isTicked}
                        onChange={() =>
                          setTicked(isTicked ? picked.filter(({ id }) => id !== row.id) : [...picked, row])
                        }
                      />
                    )}
                    {codeOf(row)}
                  </label>
                  <p className="quiet">{row.evidence}</p>
                  <p className="clamp">{row.reason}</p>
                  {run && <Decision run={run} />}
                </>
              );
            },
            Id: ({ id }) => <span className="id">{id}</span>,
            Confidence: ({ confidence }) => <Badge state={confidence} tone="calm" />,
            State: (row) => <Badge state={row.state} />,
            _Actions: (row) => (
              <div className="row end">
                <Decide rows={isFree(row) ? [row] : []} about={codeOf(row)} />
              </div>
            ),
          }}
          sorts={{
            Code: ({ path }) => path,
            Confidence: (it) => confidences.indexOf(it.confidence),
            State: (it) => it.state,
          }}
          empty={
            <Empty title="No dead code on record">
              A cleanup steward scans after each merge, and keeps the ledger.
            </Empty>
          }
        />
      </div>
    </KnowledgePage>
  );
}
