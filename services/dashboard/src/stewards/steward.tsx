import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { useNavigate } from 'react-router';
import { AgentForm } from '../agents/form';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { To } from '../parts/links';
import { Facts } from '../parts/page';
import { Time } from '../parts/time';
import { useAddress } from '../shell/project';

export function RunNow({
  agent,
  label = 'Run now',
  dryRun,
}: {
  agent: Agent;
  label?: string;
  dryRun?: boolean;
}) {
  const [navigate, address] = [useNavigate(), useAddress()];
  async function runNow() {
    const { run } = await api.runs.runSteward({ project: agent.projectId, agent: agent.id, dryRun });
    await navigate(address('stewards', 'runs', run?.id ?? ''));
  }
  return (
    <Action about={agent.name} run={runNow}>
      {label}
    </Action>
  );
}

export function Steward({ agent }: { agent: Agent }) {
  const { name, projectId: project, stewardFocus, stopped, maxConcurrentTasks } = agent;
  const why = useRead(api.runs.explainAgent, { project, agent: name }, 3000).data;
  const triggers = agent.triggers.length > 0 ? agent.triggers : (why?.defaultTriggers ?? []);
  const isOff = stopped || maxConcurrentTasks === 0;
  const settings = isOff
    ? { stopped: false, maxConcurrentTasks: maxConcurrentTasks || 1 }
    : { stopped: true };
  return (
    <section className="card stack steward" aria-label={name}>
      <div className="card-head">
        <h2>
          <To path={['stewards', name]} className="title">
            {name}
          </To>{' '}
          <span className="quiet">{stewardFocus}</span>
        </h2>
        {why && <Badge state={isOff ? 'disabled' : why.state} />}
      </div>
      <Facts
        values={{
          Triggers:
            triggers.length > 0 &&
            triggers.map(({ event, condition, schedule, timezone }, index) => (
              <p key={index}>
                <code>{event ?? schedule}</code> {timezone}{' '}
                {condition && (
                  <>
                    when <code>{condition}</code>
                  </>
                )}
              </p>
            )),
          'Next run': why?.nextRunAt && <Time at={why.nextRunAt} />,
          'Last run': why?.lastRun && (
            <>
              <Badge state={why.lastRun.status} />{' '}
              <To path={['stewards', 'runs', why.lastRun.id]}>
                <Time at={why.lastRun.createdAt} />
              </To>
            </>
          ),
        }}
      />
      <p className="quiet grow">{why?.reasons.join(' ')}</p>
      <div className="row">
        {!isOff && <RunNow agent={agent} />}
        {!isOff && stewardFocus === 'recovery' && <RunNow agent={agent} label="Dry run" dryRun />}
        <Opener label="Triggers" about={`of ${name}`}>
          {(close) => <AgentForm role="steward" agent={agent} onlyTriggers onClose={close} />}
        </Opener>
        <Action about={name} run={() => api.agents.updateAgent({ project, agent: name, settings })}>
          {isOff ? 'Enable' : 'Disable'}
        </Action>
      </div>
    </section>
  );
}
