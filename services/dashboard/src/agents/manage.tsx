import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { Action, Opener } from '../parts/action';
import { labelOf } from '../parts/badge';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { Card, Facts } from '../parts/page';
import { useAddress } from '../shell/project';
import { AgentForm, checkProgram, hasProgram } from './form';
import { AgentPrompt } from './prompts';
import { under, valuesOf } from './settings';

export function EditAgent({ agent }: { agent: Agent }) {
  return (
    <Opener label="Edit" about={agent.name}>
      {(close) => <AgentForm role={agent.role} agent={agent} onClose={close} />}
    </Opener>
  );
}

function StartWithPrompt({ agent: { id, name, projectId: project } }: { agent: Agent }) {
  return (
    <Opener label="Start with a prompt">
      {(close) => (
        <FormDialog
          title={`Start ${name}`}
          verb="Start"
          draft={`agent/${id}/start`}
          run={({ initialPrompt, headless, workingDirectory }, { requestId }) =>
            api.sessions.startSession({
              project,
              agent: id,
              initialPrompt: initialPrompt || undefined,
              workingDirectory: workingDirectory || undefined,
              mode: headless ? 'headless' : undefined,
              requestId,
            })
          }
          onClose={close}
        >
          <Field name="initialPrompt" label="First message" rows={4} />
          <Field name="headless" label="End once it has answered" type="checkbox" />
          <Field
            name="workingDirectory"
            label="Folder on the runner"
            placeholder="A worktree of its own"
            code
          />
        </FormDialog>
      )}
    </Opener>
  );
}

/** The controls of an agent's own page. */
export function ManageAgent({ agent }: { agent: Agent }) {
  const [address, navigate] = [useAddress(), useNavigate()];
  const { id, name, role, projectId: project } = agent;
  async function remove() {
    await api.agents.removeAgent({ project, agent: id });
    await navigate(address(role === 'steward' ? 'stewards' : 'agents'));
  }
  return (
    <>
      {hasProgram(agent) && agent.workerMode !== 'ephemeral' && <StartWithPrompt agent={agent} />}
      {hasProgram(agent) && (
        <Action
          about={name}
          done={`The program of ${name} starts, and reports no missing login.`}
          run={() => checkProgram(agent)}
        >
          Check
        </Action>
      )}
      <EditAgent agent={agent} />
      <Action
        about={name}
        danger
        confirm="Its tasks and reviews finish. Its runs and its interactive session are stopped."
        run={remove}
      >
        Remove
      </Action>
    </>
  );
}

/** What a viewer who cannot open the form would not see otherwise. */
export function AgentSettings({ agent }: { agent: Agent }) {
  const values = valuesOf(agent);
  const code = (text?: string) => text && <code className="text">{text}</code>;
  const pairs = (prefix: string) =>
    Object.entries(under(prefix, values)).map(([name, value]) => `${name}: ${value}`);
  if (agent.outside) return null;
  return (
    <>
      <Card title="Settings">
        <Facts
          values={{
            Provider: agent.role === 'steward' && [agent.provider, agent.model].filter(Boolean).join(', '),
            Command: code(agent.command),
            Executables: code([agent.executable, ...agent.fallbackExecutables].join('\n').trim()),
            'Most at once': values.maxConcurrentTasks,
            'Stuck after': agent.provider && values.stuckAfterMs,
            Permissions: hasProgram(agent) && labelOf(pairs('permissions.').join(', ')),
            Options: code(pairs('options.').join('\n')),
          }}
        />
      </Card>
      {agent.provider && <AgentPrompt agent={agent} />}
    </>
  );
}
