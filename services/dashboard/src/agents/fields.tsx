import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Field, type Values } from '../parts/field';
import { useProject } from '../shell/project';

export const modes = {
  ephemeral: 'Ephemeral: is given ready tasks',
  persistent: 'Persistent: you start it and talk to it',
};
const focuses = {
  custom: 'Custom: runs a playbook',
  merge: 'Merge: gates, reviews and lands changes',
  docs: 'Docs: mends links and stale pages',
  cleanup: 'Cleanup: proposes dead code',
  recovery: 'Recovery: frees stuck work',
};
const providers = {
  '': 'None',
  'claude-code': 'Claude Code',
  codex: 'Codex',
  opencode: 'OpenCode',
  acp: 'Another program that speaks ACP',
  command: 'A shell command',
};
const permissions = {
  edit: 'Edit its worktree',
  run: 'Run commands',
  fetch: 'Use the web',
  outside: 'Touch files outside its worktree',
  other: 'Use other tools',
};
const answers = { allow: 'Allow', ask: 'Ask a person', deny: 'Deny' };
const flag = (byDefault: string) => ({ options: { '': `Default: ${byDefault}`, true: 'Yes', false: 'No' } });
const docsOptions = {
  docsDirectory: { label: 'Folder of the docs', placeholder: '.' },
  autoFix: { label: 'Fix what is certain', ...flag('yes') },
  createTasksForComplex: { label: 'Create tasks for the rest', ...flag('yes') },
  maxTasks: { label: 'Most tasks in a run', placeholder: '10' },
  scanExternalLinks: { label: 'Check links to the web', ...flag('no') },
  externalLinkTimeout: { label: 'Wait for a link', placeholder: '5s' },
  allowedHosts: { label: 'Allowed hosts', hint: 'With commas between them.' },
};

const orNone = (pairs: string[][] = []) =>
  ({ '': 'None', ...Object.fromEntries(pairs) }) as Record<string, string>;
const hasModel = ({ provider }: Values) => Boolean(provider) && provider !== 'command';

export function FocusFields({ values, agent }: { values: Values; agent?: Agent }) {
  const { stewardFocus, playbookId } = values;
  const playbooks = useRead(api.playbooks.listPlaybooks, { project: useProject() }, SLOW_MS).data?.playbooks;
  const variables = new Map(
    playbooks?.find(({ id }) => id === playbookId)?.variables.map((it) => [it.name, it]),
  );
  // An option that a newer version of the playbook has dropped is shown, so that it can be removed.
  const own = agent?.playbookId === playbookId ? Object.keys(agent?.options ?? {}) : [];
  return (
    <>
      <Field name="stewardFocus" label="Focus" options={focuses} />
      {stewardFocus === 'custom' && (
        <Field
          name="playbookId"
          label="Playbook"
          options={orNone(playbooks?.map((it) => [it.id, it.title]))}
        />
      )}
      <div className="pair">
        {stewardFocus === 'docs' &&
          Object.entries(docsOptions).map(([name, field]) => (
            <Field key={name} name={`options.${name}`} {...field} />
          ))}
        {stewardFocus === 'custom' &&
          playbookId &&
          [...new Set([...variables.keys(), ...own])].map((name) => (
            <Field
              key={name}
              name={`options.${name}`}
              label={`Variable ${name}`}
              placeholder={variables.get(name)?.defaultValue}
              required={variables.has(name) && variables.get(name)?.defaultValue === undefined}
              rows={agent?.options[name]?.includes('\n') ? 3 : undefined}
              code
            />
          ))}
      </div>
    </>
  );
}

export function ProgramFields({ values }: { values: Values }) {
  const { provider, stewardFocus, command } = values;
  return (
    <>
      <div className="pair">
        <Field
          name="provider"
          label="Provider"
          options={providers}
          hint={stewardFocus === 'merge' && 'With one, no change lands without its review.'}
        />
        {hasModel(values) && <Field name="model" label="Model" placeholder="The provider’s own choice" />}
      </div>
      {provider && (provider === 'command' || provider === 'acp' || command !== undefined) && (
        <Field
          name="command"
          label="Command"
          hint={
            provider === 'command'
              ? 'It runs through the shell in the worktree, and finds its prompt in $STEWARD_PROMPT_FILE.'
              : 'A program that speaks the Agent Client Protocol.'
          }
          required={provider === 'command'}
          rows={2}
          code
        />
      )}
    </>
  );
}

export function LimitFields({ role, values }: { role: string; values: Values }) {
  const pools = useRead(api.limits.listPools, {}, SLOW_MS).data?.pools;
  const definitions = useRead(api.roles.listRoleDefinitions, { project: useProject() }, SLOW_MS).data
    ?.definitions;
  return (
    <>
      <div className="pair">
        <Field
          name="maxConcurrentTasks"
          label="Most at once"
          hint="Tasks, runs or gates. 0 disables it."
          type="number"
          min={0}
          max={1000}
          required
        />
        <Field
          name="roleDefinitionRef"
          label="Role definition"
          options={orNone(definitions?.filter((it) => it.role === role).map((it) => [it.id, it.name]))}
        />
        <Field name="pool" label="Pool" options={orNone(pools?.map(({ name }) => [name, name]))} />
        <Field name="stuckAfterMs" label="Stuck after" hint="How long a turn may make no progress." />
      </div>
      {hasModel(values) && (
        <details>
          <summary>Permissions and accounts</summary>
          <div className="pair">
            {Object.entries(permissions).map(([kind, label]) => (
              <Field key={kind} name={`permissions.${kind}`} label={label} options={answers} />
            ))}
            <Field name="permissionTimeoutMs" label="Deny a question after" />
            <Field
              name="executable"
              label="Executable"
              hint="The provider’s binary, or a wrapper that picks an account."
              code
            />
            <Field
              name="fallbackExecutables"
              label="Fallbacks"
              hint="One on each line, for when those before it are paused."
              rows={2}
              code
            />
          </div>
        </details>
      )}
    </>
  );
}
