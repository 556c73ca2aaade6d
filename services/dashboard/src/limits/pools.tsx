import type { Pool } from '@steward/api/agent_registry/v1/limit';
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
import { Time } from '../parts/time';

function PoolForm({ pool, onClose }: { pool?: Pool; onClose: () => void }) {
  async function save(values: Values) {
    const [name, maxSessions] = [pool?.name ?? values.name?.trim(), Number(values.maxSessions)];
    const other = !pool && (await api.limits.listPools({})).pools.find((it) => it.name === name);
    // Setting it would change the limit of other projects' agents.
    if (other && other.maxSessions !== maxSessions)
      throw new FieldError('name', 'There is a pool of this name already.');
    await api.limits.setPool({ name, maxSessions });
  }
  return (
    <FormDialog
      title={pool ? `Edit ${pool.name}` : 'New pool'}
      verb="Save"
      draft={pool ? `pool/of/${pool.name}` : 'pool/new'}
      initial={{ maxSessions: pool?.maxSessions.toString() }}
      run={save}
      onClose={onClose}
    >
      {!pool && <Field name="name" label="Name" required />}
      <Field
        name="maxSessions"
        label="Most sessions"
        hint="0 starts none."
        type="number"
        min={0}
        max={1000}
        required
      />
    </FormDialog>
  );
}

export function Pools() {
  const paused = useRead(api.limits.listPausedAccounts, {});
  return (
    <AgentsPage
      lead="A pool caps the sessions of its agents. All projects of the cluster share it."
      actions={
        <Opener label="New pool" primary>
          {(close) => <PoolForm onClose={close} />}
        </Opener>
      }
    >
      <Card title="Pools">
        <Loaded query={useRead(api.limits.listPools, {})}>
          {({ pools }) => (
            <Table
              name="pools"
              rows={pools}
              keyOf={({ name }) => name}
              columns={{
                Pool: ({ name }) => <span className="title">{name}</span>,
                Running: ({ runningSessions }) => runningSessions,
                Most: ({ maxSessions }) => maxSessions,
                _Actions: (pool) => (
                  <div className="row end">
                    <Opener label="Edit" about={pool.name}>
                      {(close) => <PoolForm pool={pool} onClose={close} />}
                    </Opener>
                    <Action
                      about={pool.name}
                      danger
                      confirm="It must have no agents."
                      run={() => api.limits.removePool({ name: pool.name })}
                    >
                      Remove
                    </Action>
                  </div>
                ),
              }}
              sorts={{
                Pool: ({ name }) => name,
                Running: (it) => it.runningSessions,
                Most: (it) => it.maxSessions,
              }}
              empty={
                <Empty title="No pools">
                  Make one for the agents that share an account, and choose it in their settings.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
      <Card
        title="Paused accounts"
        aside={
          Boolean(paused.data?.accounts.length) && (
            <Action run={() => api.limits.resumeAccounts({})}>Try all again now</Action>
          )
        }
      >
        <Loaded query={paused}>
          {({ accounts }) => (
            <Table
              name="accounts"
              rows={accounts}
              keyOf={(_, index) => index}
              columns={{
                Account: ({ provider, executable, model, detail }) => (
                  <>
                    <p className="title">{[provider, executable, model].filter(Boolean).join(' · ')}</p>
                    <p className="quiet text">{detail}</p>
                  </>
                ),
                Reason: ({ reason }) => <Badge state={reason} tone="warn" />,
                'Next try': ({ until }) => <Time at={until} />,
              }}
              sorts={{ Account: ({ provider }) => provider, 'Next try': ({ until }) => until }}
              empty={
                <Empty title="No account is paused">
                  A usage limit or a missing login pauses one for a while.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
    </AgentsPage>
  );
}
