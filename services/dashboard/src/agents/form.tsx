import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Opener } from '../parts/action';
import { Field, type Values } from '../parts/field';
import { FormDialog, type Submission } from '../parts/form';
import { notify } from '../parts/notices';
import { useAddress, useProject } from '../shell/project';
import { TriggerFields, triggerValues, withTriggers } from '../stewards/triggers';
import { FocusFields, LimitFields, modes, ProgramFields } from './fields';
import { changeOf, valuesOf } from './settings';

const presets: Record<string, Partial<Agent>> = {
  worker: { workerMode: 'ephemeral', provider: 'claude-code' },
  director: { provider: 'claude-code' },
  steward: { stewardFocus: 'custom' },
};

export const hasProgram = ({ provider }: Agent): boolean => provider !== undefined && provider !== 'command';

/** Throws what keeps the agent's program from working. */
export async function checkProgram({ projectId: project, id, name }: Agent): Promise<void> {
  const { problems } = await api.agents.checkAgent({ project, agent: id });
  if (problems.length > 0) throw new Error(`${name} cannot work yet: ${problems.join('\n')}`);
}

interface Props {
  role: string;
  /** Without it, one is added. */
  agent?: Agent;
  preset?: Partial<Agent>;
  onlyTriggers?: boolean;
  onClose: () => void;
}

export function AgentForm({ role, agent, preset, onlyTriggers, onClose }: Props) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  const isSteward = role === 'steward';
  const why = useRead(
    api.runs.explainAgent,
    agent && isSteward ? { project, agent: agent.name } : undefined,
    SLOW_MS,
  );
  // Its defaults are shown as its own, so that changing one of them does not drop the others.
  const triggers = agent?.triggers.length ? agent.triggers : (why.data?.defaultTriggers ?? []);

  async function save(values: Values, { edited, requestId }: Submission) {
    const { agent: saved } = await withTriggers(values, edited, (list) => {
      const settings = { ...changeOf(values, edited, agent), triggers: list };
      return agent
        ? api.agents.updateAgent({ project, agent: agent.id, settings })
        : api.agents.registerAgent({ project, name: values.name?.trim(), role, settings, requestId });
    });
    if (!saved) return;
    const ofProgram = ['provider', 'command', 'model', 'executable', 'fallbackExecutables'];
    if (hasProgram(saved) && (!agent || ofProgram.some((it) => it in edited)))
      checkProgram(saved).catch((error: unknown) => notify((error as Error).message, 'bad'));
    if (!agent) await navigate(address(isSteward ? 'stewards' : 'agents', saved.name));
  }

  if (why.isLoading) return null;
  return (
    <FormDialog
      title={agent ? `${onlyTriggers ? 'Triggers of' : 'Edit'} ${agent.name}` : `Add a ${role}`}
      verb={agent ? 'Save' : 'Add'}
      draft={`agent/${agent?.id ?? preset?.playbookId ?? preset?.stewardFocus ?? role}${onlyTriggers ? '/triggers' : ''}`}
      initial={{ ...valuesOf(agent ?? { ...presets[role], ...preset }), ...triggerValues(triggers) }}
      run={save}
      onClose={onClose}
    >
      {(values) => (
        <>
          {!agent && <Field name="name" label="Name" required />}
          {role === 'worker' && <Field name="workerMode" label="Mode" options={modes} />}
          {!onlyTriggers && (
            <>
              {isSteward && <FocusFields values={values} agent={agent} />}
              <ProgramFields values={values} />
              <LimitFields role={role} values={values} />
            </>
          )}
          {isSteward && <TriggerFields values={values} saved={triggers.length} />}
          {isSteward && values.stewardFocus !== 'custom' && (
            <p className="quiet">With no trigger, it has the usual ones of its focus.</p>
          )}
        </>
      )}
    </FormDialog>
  );
}

export function AddAgent({
  label,
  primary,
  ...form
}: Pick<Props, 'role' | 'preset'> & { label?: string; primary?: boolean }) {
  return (
    <Opener label={label ?? `Add a ${form.role}`} primary={primary}>
      {(close) => <AgentForm {...form} onClose={close} />}
    </Opener>
  );
}
