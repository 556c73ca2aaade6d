import type { Gate } from '@steward/api/task/v1/queue';
import { useParams } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge } from '../parts/badge';
import { Commit, TaskLinks, To } from '../parts/links';
import { Empty, Facts, Loaded, Page } from '../parts/page';
import { PagedTable, Table } from '../parts/table';
import { Time, took } from '../parts/time';
import { useProject } from '../shell/project';
import { FailedTests, Suspects } from './evidence';
import { QueueFrame } from './frame';
import { GateLog } from './log';

export const GateBadge = ({ gate }: { gate: Gate }) => (
  <>
    <Badge state={gate.flaky ? 'flaky' : gate.status} />
    {gate.probeOf && <span className="quiet"> probe</span>}
  </>
);
const Changes = ({ gate, most }: { gate: Gate; most: number }) =>
  gate.taskIds.length > 0 ? (
    <TaskLinks ids={gate.taskIds} most={most} />
  ) : (
    <span className="quiet">{gate.target} alone</span>
  );

const gateTable = {
  keyOf: ({ id }: Gate) => id,
  columns: {
    Gate: ({ id }: Gate) => (
      <To path={['queue', id]} className="id">
        {id}
      </To>
    ),
    Result: (gate: Gate) => <GateBadge gate={gate} />,
    Changes: (gate: Gate) => <Changes gate={gate} most={4} />,
    Failure: ({ failure }: Gate) => <span className="clamp quiet">{failure}</span>,
    Took: (gate: Gate) => took(gate, gate.finishedAt),
    Started: ({ startedAt }: Gate) => <Time at={startedAt} />,
  },
  empty: <Empty title="No gate has run">The project’s tests run on each change before it lands.</Empty>,
};

export const GateTable = ({ gates }: { gates: Gate[] }) => <Table {...gateTable} rows={gates} />;

export function Gates() {
  return (
    <QueueFrame>
      <div className="card">
        <PagedTable
          {...gateTable}
          method={api.queue.listGates}
          request={{ project: useProject() }}
          rowsOf={({ gates }) => gates}
          sorts={{
            Gate: ({ id }) => id,
            Result: ({ flaky, status }) => (flaky ? 'flaky' : status),
            Changes: ({ taskIds }) => taskIds.length,
            Failure: ({ failure }) => failure,
            Took: ({ startedAt = 0, finishedAt }) => finishedAt && +finishedAt - +startedAt,
            Started: ({ startedAt }) => startedAt,
          }}
        />
      </div>
    </QueueFrame>
  );
}

export function GatePage() {
  const { id = '' } = useParams();
  return (
    <Loaded query={useRead(api.queue.getGate, { id })}>
      {({ gate }) =>
        gate && (
          <Page
            title={`${gate.probeOf ? 'Probe' : 'Gate'} ${id}`}
            lead={
              <>
                <GateBadge gate={gate} /> {gate.failure}
              </>
            }
          >
            <div className="card stack">
              <Facts
                values={{
                  Changes: <Changes gate={gate} most={100} />,
                  Candidate: (
                    <>
                      <Commit id={gate.commit} /> on <Commit id={gate.baseCommit} /> of {gate.target}
                    </>
                  ),
                  'Runs only': gate.probeOf && (
                    <>
                      The tests that <To path={['queue', gate.probeOf]}>{gate.probeOf}</To> failed
                    </>
                  ),
                  'Failed tests': gate.failedTests.length > 0 ? <FailedTests gate={gate} /> : undefined,
                  Suspects: gate.suspects.length > 0 ? <Suspects gate={gate} /> : undefined,
                  Started: <Time at={gate.startedAt} />,
                  Took: took(gate, gate.finishedAt),
                }}
              />
              <GateLog gate={gate} />
            </div>
          </Page>
        )
      }
    </Loaded>
  );
}
