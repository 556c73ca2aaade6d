import type { Run } from '@steward/api/agent_registry/v1/run';
import { api } from '../api/api';
import { Badge, labelOf } from '../parts/badge';
import { Choice } from '../parts/choice';
import { To } from '../parts/links';
import { Outside } from '../parts/markdown';
import { Card, Empty } from '../parts/page';
import { PagedTable } from '../parts/table';
import { Time } from '../parts/time';
import { useChoice, useProject } from '../shell/project';

const states = [
  ['', 'All states'],
  ...['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled'].map((it) => [it, labelOf(it)]),
];

export const causeOf = ({ trigger }: Run): string =>
  trigger?.event ?? trigger?.schedule ?? `asked by ${trigger?.by ?? 'someone'}`;

export function Runs({ agent }: { agent?: string }) {
  const [status] = useChoice('status');
  const request = { project: useProject(), agent, statuses: status ? [status] : [] };
  return (
    <Card title="Runs" aside={<Choice name="status" label="State of the runs" options={states} />}>
      <PagedTable
        method={api.runs.listRuns}
        request={request}
        rowsOf={({ runs }) => runs}
        main="Report"
        sorts={{
          Steward: (run) => run.agent ?? run.focus,
          State: (run) => run.status,
          Queued: (run) => run.createdAt,
        }}
        keyOf={({ id }) => id}
        columns={{
          Run: ({ id }) => (
            <To path={['stewards', 'runs', id]} className="id">
              {id}
            </To>
          ),
          Steward: (run) => <span className="nowrap">{run.agent ?? run.focus}</span>,
          State: ({ status }) => <Badge state={status} />,
          Report: (run) => (
            <>
              <p className="clamp">{run.summary}</p>
              <p className="quiet">{causeOf(run)}</p>
            </>
          ),
          Queued: ({ createdAt }) => <Time at={createdAt} />,
          _Workflow: ({ temporalUrl }) => temporalUrl && <Outside href={temporalUrl}>Temporal</Outside>,
        }}
        empty={<Empty title="No runs yet">A trigger starts one, and so does “Run now”.</Empty>}
      />
    </Card>
  );
}
