import type { RoleDefinition } from '@steward/api/agent_registry/v1/role';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Fold } from '../parts/choice';
import { Field, listOf, type Values } from '../parts/field';
import { FormDialog, type Submission } from '../parts/form';
import { Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { useProject } from '../shell/project';
import { modes } from './fields';
import { behaviours, describeBehaviours, RolePrompts } from './prompts';
import { AgentsPage } from './section';
import { under } from './settings';

function RoleForm({ definition, onClose }: { definition?: RoleDefinition; onClose: () => void }) {
  const project = useProject();
  const { id, role = 'worker', systemPrompt, workerMode, tags = [], behaviors = {} } = definition ?? {};
  const texts = Object.entries(behaviors as Values).map(
    ([name, text]) => [`behaviors.${name}`, text] as const,
  );

  function save(values: Values, { edited, requestId }: Submission) {
    const change = {
      project,
      systemPrompt: edited.systemPrompt,
      workerMode: edited.workerMode,
      behaviors: under('behaviors.', edited),
    };
    const list = listOf(values.tags, /,/);
    return id
      ? api.roles.updateRoleDefinition({
          ...change,
          definition: id,
          tags: 'tags' in edited ? { values: list } : undefined,
        })
      : api.roles.createRoleDefinition({
          ...change,
          name: values.name?.trim(),
          role: values.role,
          tags: list,
          requestId,
        });
  }

  return (
    <FormDialog
      title={definition ? `Edit ${definition.name}` : 'New role definition'}
      verb={id ? 'Save' : 'Create'}
      draft={`role/${id ?? 'new'}`}
      initial={{ role, systemPrompt, workerMode, tags: tags.join(', '), ...Object.fromEntries(texts) }}
      run={save}
      onClose={onClose}
    >
      {(values) => (
        <>
          {!id && (
            <div className="pair">
              <Field name="name" label="Name" required />
              <Field name="role" label="Role" options={['worker', 'director', 'steward']} />
            </div>
          )}
          <Field
            name="systemPrompt"
            file
            label="Prompt"
            hint="It is added to the role’s own, in sessions that start afterwards."
            rows={6}
          />
          <div className="pair">
            {values.role === 'worker' && <Field name="workerMode" label="Default mode" options={modes} />}
            <Field name="tags" label="Tags" placeholder="ui, css" hint="Tasks with one prefer its workers." />
          </div>
          <div className="pair">
            {Object.entries(behaviours).map(([name, label]) => (
              <Field key={name} name={`behaviors.${name}`} label={label} rows={2} />
            ))}
          </div>
        </>
      )}
    </FormDialog>
  );
}

export function Roles() {
  const project = useProject();
  const agents = useRead(api.agents.listAgents, { project }).data?.agents ?? [];
  const usersOf = ({ id }: RoleDefinition) =>
    agents.flatMap((it) => (it.roleDefinitionRef === id ? it.name : [])).join(', ');
  return (
    <AgentsPage
      lead="A role definition is a prompt, tags and behaviours that agents share."
      actions={
        <Opener label="New role definition" primary>
          {(close) => <RoleForm onClose={close} />}
        </Opener>
      }
    >
      <div className="card">
        <Loaded query={useRead(api.roles.listRoleDefinitions, { project })}>
          {({ definitions }) => (
            <Table
              rows={definitions}
              keyOf={({ id }) => id}
              columns={{
                Definition: ({ name, systemPrompt, behaviors }) => (
                  <details>
                    <summary className="title">{name}</summary>
                    <p className="quiet text">
                      {[systemPrompt, ...describeBehaviours(behaviors)].join('\n')}
                    </p>
                  </details>
                ),
                Role: ({ role, workerMode = '' }) => `${workerMode} ${role}`,
                Tags: ({ tags }) => tags.join(', '),
                Agents: usersOf,
                _Actions: (it) => (
                  <div className="row end">
                    <Opener label="Edit" about={it.name}>
                      {(close) => <RoleForm definition={it} onClose={close} />}
                    </Opener>
                    <Action
                      about={it.name}
                      danger
                      confirm="Its prompt and behaviours are lost."
                      run={() => api.roles.removeRoleDefinition({ project, definition: it.id })}
                    >
                      Remove
                    </Action>
                  </div>
                ),
              }}
              sorts={{ Definition: ({ name }) => name, Role: ({ role }) => role, Agents: usersOf }}
              empty={
                <Empty title="No role definitions">
                  Agents have their role’s own prompt until you give them one.
                </Empty>
              }
            />
          )}
        </Loaded>
      </div>
      <Fold title="The roles’ own prompts">
        <RolePrompts />
      </Fold>
    </AgentsPage>
  );
}
