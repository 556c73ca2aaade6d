import type { Budget } from '@steward/api/agent_registry/v1/limit';
import { AgentsPage } from '../agents/section';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { FieldError } from '../api/transport';
import { Action, Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { Field, type Values } from '../parts/field';
import { FormDialog } from '../parts/form';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { useProject } from '../shell/project';
import { dollars, tokensOf, Usage } from './usage';

const periods: Record<string, string> = { month: 'Each month', day: 'Each day', total: 'In total' };
const whose = ({ agent }: Pick<Budget, 'agent'>) => agent || 'the project';

/** The larger of the shares of its limits that are spent. */
const shareOf = ({ costUsd, tokens, spent, exhausted }: Budget) =>
  exhausted
    ? 1
    : Math.max(costUsd ? (spent?.costUsd ?? 0) / costUsd : 0, tokens ? tokensOf(spent) / tokens : 0);

function BudgetForm({
  budget,
  free = [],
  onClose,
}: {
  budget?: Budget;
  free?: string[];
  onClose: () => void;
}) {
  const project = useProject();
  function save({ agent = budget?.agent, period, costUsd, tokens }: Values) {
    if (!costUsd && !tokens) throw new FieldError('costUsd', 'Give a cost, a number of tokens, or both.');
    const amount = (text?: string) => (text ? Number(text) : undefined);
    return api.limits.setBudget({
      project,
      agent: agent || undefined,
      period,
      costUsd: amount(costUsd),
      tokens: amount(tokens),
    });
  }
  return (
    <FormDialog
      title={budget ? `The budget of ${whose(budget)}` : 'New budget'}
      verb="Save"
      draft={budget ? `budget/of/${budget.agent ?? ''}` : 'budget/new'}
      initial={{
        agent: free[0],
        period: budget?.period,
        costUsd: budget?.costUsd?.toString(),
        tokens: budget?.tokens?.toString(),
      }}
      run={save}
      onClose={onClose}
    >
      <div className="pair">
        {!budget && (
          <Field
            name="agent"
            label="For"
            options={Object.fromEntries(free.map((agent) => [agent, whose({ agent })]))}
          />
        )}
        <Field name="period" label="Period" hint="Days and months are UTC’s." options={periods} />
      </div>
      <div className="pair">
        <Field name="costUsd" label="Cost" hint="In US dollars." type="number" min={0} step="any" />
        <Field
          name="tokens"
          label="Tokens"
          hint="Codex reports no cost, so limit it by tokens."
          type="number"
          min={0}
          max={Number.MAX_SAFE_INTEGER}
        />
      </div>
    </FormDialog>
  );
}

export function Budgets() {
  const project = useProject();
  const query = useRead(api.limits.listBudgets, { project });
  const names = useRead(api.agents.listAgents, { project }).data?.agents.map(({ name }) => name) ?? [];
  const free = ['', ...names].filter((name) => query.data?.budgets.every(({ agent = '' }) => agent !== name));
  return (
    <AgentsPage
      lead="Once a budget is spent, sessions stop at the end of their turn, and no new ones start."
      actions={
        <Opener label="New budget" primary hidden={free.length === 0}>
          {(close) => <BudgetForm free={free} onClose={close} />}
        </Opener>
      }
    >
      <Card title="Budgets">
        <Loaded query={query}>
          {({ budgets }) => (
            <Table
              name="budgets"
              rows={budgets}
              keyOf={whose}
              columns={{
                For: (it) => <span className="title">{it.agent ?? 'The project'}</span>,
                Period: ({ period }) => periods[period] ?? period,
                Cost: ({ costUsd, spent }) =>
                  costUsd !== undefined && `${dollars(spent?.costUsd)} of ${dollars(costUsd)}`,
                Tokens: ({ tokens, spent }) =>
                  tokens !== undefined && `${tokensOf(spent).toLocaleString()} of ${tokens.toLocaleString()}`,
                Used: (it) =>
                  it.exhausted ? (
                    <Badge state="spent" tone="bad" />
                  ) : (
                    <meter aria-label={`Used by ${whose(it)}`} value={shareOf(it)} />
                  ),
                _Actions: (it) => (
                  <div className="row end">
                    <Opener label="Edit" about={`the budget of ${whose(it)}`}>
                      {(close) => <BudgetForm budget={it} onClose={close} />}
                    </Opener>
                    <Action
                      about={`the budget of ${whose(it)}`}
                      danger
                      confirm="It will limit nothing any more."
                      run={() => api.limits.removeBudget({ project, agent: it.agent })}
                    >
                      Remove
                    </Action>
                  </div>
                ),
              }}
              sorts={{
                For: ({ agent }) => agent,
                Cost: ({ costUsd }) => costUsd,
                Tokens: ({ tokens }) => tokens,
                Used: shareOf,
              }}
              empty={<Empty title="No budgets">Nothing limits what agents spend.</Empty>}
            />
          )}
        </Loaded>
      </Card>
      <Usage agents={names} />
    </AgentsPage>
  );
}
