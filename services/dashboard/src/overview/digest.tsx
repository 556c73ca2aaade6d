import type { AgentCost, Digest } from '@steward/api/agent_registry/v1/digest';
import { describeAmount } from '@steward/api/digest';
import { api } from '../api/api';
import { useKept } from '../api/queries';
import { Badge, labelOf } from '../parts/badge';
import { Segments } from '../parts/filters';
import { TaskLink, To } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time, useNow } from '../parts/time';
import { useChoice, useProject } from '../shell/project';
import { Omitted, useLimit } from './attention';
import { EVERY_MS, Trends, type Range } from './trends';

const HOUR_MS = 3600_000;
const AT_FIRST = 5;
const byTime = { hour: 'numeric', minute: '2-digit' } as const;
const byHour = { periods: 24, periodMs: HOUR_MS, labels: { ...byTime, weekday: 'short' } } as const;
const ranges: Partial<Record<string, Range>> = {
  '24_hours': byHour,
  '1_hour': { periods: 30, periodMs: 120_000, labels: byTime },
  '14_days': {
    periods: 14,
    periodMs: 24 * HOUR_MS,
    labels: { month: 'short', day: 'numeric', timeZone: 'UTC' },
  },
};

function Landed({ digest: { landed, omitted }, onMore }: { digest: Digest; onMore: () => void }) {
  return (
    <Card title="Landed">
      {landed.length === 0 && (
        <Empty title="Nothing landed">Changes that reach the target appear here.</Empty>
      )}
      <ul className="items">
        {landed.map(({ id, title, agent, at, fixes, cost }) => (
          <li key={id}>
            <div className="grow">
              <TaskLink id={id} title={title} />
              <p className="quiet">
                {agent} · <Time at={at} />
                {fixes > 0 && ` · after ${fixes} ${fixes === 1 ? 'fix' : 'fixes'}`} · cost{' '}
                {describeAmount(cost)}
              </p>
            </div>
          </li>
        ))}
      </ul>
      <Omitted omitted={omitted.filter(({ kind }) => kind === 'landed')} onMore={onMore} />
    </Card>
  );
}

function Failed({ digest: { failed, omitted }, onMore }: { digest: Digest; onMore: () => void }) {
  return (
    <Card title="Failed">
      {failed.length === 0 && (
        <Empty title="Nothing failed">Work that failed and has not landed since appears here.</Empty>
      )}
      <ul className="items">
        {failed.map(({ id, title, kind, detail, at, status }) => (
          <li key={id}>
            <div className="grow">
              <To path={kind === 'run_failed' ? ['stewards', 'runs', id] : ['tasks', id]} className="title">
                {title}
              </To>
              <p className="quiet clamp">
                {labelOf(kind)} <Time at={at} />: {detail}
              </p>
            </div>
            <Badge state={status} />
          </li>
        ))}
      </ul>
      <Omitted omitted={omitted.filter(({ kind }) => kind === 'failed')} onMore={onMore} />
    </Card>
  );
}

function Costs({ agents }: { agents: AgentCost[] }) {
  return (
    <Card title="Cost by agent">
      <Table
        name="costs"
        rows={agents}
        keyOf={({ agent }) => agent}
        columns={{
          Agent: ({ agent }) => <span className="title">{agent}</span>,
          Landed: ({ landed }) => landed,
          'Per landed change': ({ perLanded }) => describeAmount(perLanded),
          Spent: ({ spent }) => describeAmount(spent),
          'On unlanded work': ({ unlanded }) => describeAmount(unlanded),
          Tokens: ({ tokens }) => tokens.toLocaleString(),
        }}
        sorts={{
          Agent: ({ agent }) => agent,
          Landed: ({ landed }) => landed,
          'Per landed change': ({ perLanded }) => perLanded?.usd,
          Spent: ({ spent }) => spent?.usd,
          Tokens: ({ tokens }) => tokens,
        }}
        empty={<Empty title="No agent has worked">What agents report of their cost appears here.</Empty>}
      />
      {agents.length > 0 && (
        <p className="quiet omitted">
          A change counts for its author, with its fixes, its reviews and the author’s failed work. Commands,
          Codex and outside agents report no cost.
        </p>
      )}
    </Card>
  );
}

/** What `steward digest` gives, in the chosen period. It begins on the hour or the day, so that the bars stand still. */
export function Recent() {
  const range = ranges[useChoice('range', '24_hours')[0]] ?? byHour;
  const { periods, periodMs } = range;
  const since = new Date(useNow(periodMs) - periods * periodMs);
  const [limit, raise] = useLimit(AT_FIRST);
  const query = useKept(api.digests.getDigest, { project: useProject(), since, periodMs, limit }, EVERY_MS);
  return (
    <>
      <div className="card-head">
        <h2>Since {since.toLocaleString(undefined, range.labels)}</h2>
        <div className="row">
          <To path={['integrations']}>Post on a schedule</To>
          <Segments name="range" label="Period" options={Object.keys(ranges)} />
        </div>
      </div>
      <Loaded query={query}>
        {({ digest }) =>
          digest && (
            <>
              <div className="halves">
                <Landed digest={digest} onMore={raise} />
                <Failed digest={digest} onMore={raise} />
              </div>
              <Trends digest={digest} range={range} />
              <Costs agents={digest.cost?.agents ?? []} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
