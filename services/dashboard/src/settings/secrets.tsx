import type { Project, ProjectSettings } from '@steward/api/git/v1/project';
import { useRef } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { FieldError } from '../api/transport';
import { Action, Opener } from '../parts/action';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { Card, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { SettingsPage } from './page';

const purposes = {
  gate: 'Gates',
  agent: 'Agents',
  playbook: "Playbooks' steps",
  forge: 'The origin and its forge',
};
const UNREADABLE = 'Its value cannot be read back, so it is lost.';

function Secrets({ project }: { project: string }) {
  const query = useRead(api.projects.listSecrets, { project });
  const add = (
    <Opener label="Set a secret">
      {(close) => (
        <FormDialog
          title="Set a secret"
          verb="Store"
          draft="settings/secret"
          onClose={close}
          run={({ name = '', value = '', ...chosen }) =>
            api.projects.setSecret({
              project,
              name: name.trim(),
              value: value.replace(/^([^\n]*)\n$/, '$1'),
              purposes: Object.keys(purposes).filter((purpose) => chosen[purpose]),
            })
          }
        >
          <Field
            name="name"
            label="Name"
            hint="Of its variable. One of this name is replaced."
            required
            code
            autoFocus
          />
          <Field name="value" label="Value" rows={3} required secret code />
          {Object.entries(purposes).map(([purpose, label], index) => (
            <Field
              key={purpose}
              name={purpose}
              label={label}
              type="checkbox"
              faults={index === 0 ? 'purposes' : undefined}
            />
          ))}
        </FormDialog>
      )}
    </Opener>
  );
  return (
    <Card title="Secrets" aside={add}>
      <Loaded query={query}>
        {({ secrets }) => (
          <Table
            rows={secrets}
            name="secrets"
            keyOf={({ name }) => name}
            sorts={{ Name: ({ name }) => name, Updated: ({ updatedAt }) => updatedAt }}
            columns={{
              Name: ({ name }) => <code>{name}</code>,
              For: (secret) => secret.purposes.join(', '),
              Updated: ({ updatedAt }) => <Time at={updatedAt} />,
              _Actions: ({ name }) => (
                <Action
                  about={name}
                  danger
                  confirm={UNREADABLE}
                  run={() => api.projects.removeSecret({ project, name })}
                >
                  Remove
                </Action>
              ),
            }}
            empty={
              <p className="quiet">None. A secret is encrypted, masked in logs and never shown again.</p>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}

function Names({
  names,
  empty,
  remove,
}: {
  names: string[];
  empty: string;
  remove: (name: string) => Promise<unknown>;
}) {
  return (
    <Table
      rows={names}
      name={empty}
      keyOf={(name) => name}
      columns={{
        Name: (name) => <code>{name}</code>,
        _Actions: (name) => (
          <Action about={name} danger confirm={UNREADABLE} run={() => remove(name)}>
            Remove
          </Action>
        ),
      }}
      empty={<p className="quiet">{empty}</p>}
    />
  );
}

function SealedSettings({ project }: { project: Project }) {
  const picker = useRef<HTMLInputElement>(null);
  const update = (settings: Partial<ProjectSettings>) =>
    api.projects.updateProject({ project: project.id, settings });

  async function copy({ copy: path = '' }: { copy?: string }) {
    const file = picker.current?.files?.[0];
    if (!file) throw new FieldError('', 'choose the file to copy');
    return update({ copy: { [path.trim() || file.name]: new Uint8Array(await file.arrayBuffer()) } });
  }

  const addVariable = (
    <Opener label="Set a variable">
      {(close) => (
        <FormDialog
          title="Set a variable"
          verb="Store"
          draft="settings/variable"
          onClose={close}
          run={({ env = '', value = '' }) => update({ env: { [env.trim()]: value } })}
        >
          <Field name="env" label="Name" hint="One of this name is replaced." required code autoFocus />
          <Field name="value" label="Value" secret code />
        </FormDialog>
      )}
    </Opener>
  );
  const addFile = (
    <Opener label="Copy a file">
      {(close) => (
        <FormDialog title="Copy a file" verb="Store" draft="settings/copy" onClose={close} run={copy}>
          <label>
            File
            <input ref={picker} type="file" />
          </label>
          <Field name="copy" label="Path in the repository" placeholder="the file's name" code />
        </FormDialog>
      )}
    </Opener>
  );
  return (
    <>
      <Card title="Variables" aside={addVariable}>
        <Names
          names={project.env}
          empty="None. Gates and sessions get these."
          remove={(name) => update({ removeEnv: [name] })}
        />
      </Card>
      <Card title="Copied files" aside={addFile}>
        <Names
          names={project.copy}
          empty="None. Gates and sessions get these in their checkouts, such as an ignored .env."
          remove={(path) => update({ removeCopy: [path] })}
        />
      </Card>
    </>
  );
}

export function SecretSettings() {
  return (
    <SettingsPage>
      {(project) => (
        <>
          <Secrets project={project.id} />
          <SealedSettings project={project} />
        </>
      )}
    </SettingsPage>
  );
}
