import type { Usage as Spent } from '@steward/api/agent_registry/v1/limit';
import { useState } from 'react';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Choice } from '../parts/choice';
import { Segments } from '../parts/filters';
import { TaskLink } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { labelOf } from '../parts/badge';
import { useChoice, useProject } from '../shell/project';

const spans = [
  ['', 'All time'],
  ['1', 'Last 24 hours'],
  ['7', 'Last 7 days'],
  ['30', 'Last 30 days'],
];

export const dollars = (amount = 0): string => `$${amount.toFixed(2)}`;
export const tokensOf = (usage?: Spent): number => (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0);

export function Usage({ agents }: { agents: string[] }) {
  const [[groupBy], [agent], [days]] = [useChoice('by', 'agent'), useChoice('agent'), useChoice('days')];
  const [now] = useState(Date.now);
  const since = Number(days) ? new Date(now - Number(days) * 86_400_000) : undefined;
  const query = useRead(
    api.limits.getUsage,
    { project: useProject(), groupBy, agent: agent || undefined, since },
    SLOW_MS,
  );
  const total = query.data?.total;
  return (
    <Card
      title="Usage"
      aside={total && `${dollars(total.costUsd)} and ${tokensOf(total).toLocaleString()} tokens`}
    >
      <div className="stack">
        <div className="row">
          <Segments name="by" label="Add up by" options={['agent', 'task', 'day']} />
          <Choice name="days" label="Time" options={spans} />
          <Choice name="agent" label="Agent" options={[['', 'All agents'], ...agents.map((it) => [it])]} />
        </div>
        <Loaded query={query}>
          {({ groups }) => (
            <Table
              name="usage"
              rows={groups}
              keyOf={({ key }) => key}
              columns={{
                [labelOf(groupBy)]: ({ key }) =>
                  groupBy !== 'task' ? key : key ? <TaskLink id={key} /> : 'Outside any task',
                'Input tokens': ({ usage }) => usage?.inputTokens.toLocaleString(),
                'Output tokens': ({ usage }) => usage?.outputTokens.toLocaleString(),
                Spent: ({ usage }) => dollars(usage?.costUsd),
              }}
              sorts={{
                [labelOf(groupBy)]: ({ key }) => key,
                'Input tokens': ({ usage }) => usage?.inputTokens,
                'Output tokens': ({ usage }) => usage?.outputTokens,
                Spent: ({ usage }) => usage?.costUsd,
              }}
              empty={
                <Empty title="Nothing was spent">
                  Tokens and cost appear as the agents’ programs report them.
                </Empty>
              }
            />
          )}
        </Loaded>
      </div>
    </Card>
  );
}
