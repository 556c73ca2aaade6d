import type { ListProjectsResponse, Project } from '@steward/api/git/v1/project';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { queries, SLOW_MS, useRead } from '../api/queries';
import { FieldError } from '../api/transport';
import { Opener } from '../parts/action';
import { Field, type Values } from '../parts/field';
import { Form, FormDialog } from '../parts/form';
import { notify } from '../parts/notices';
import { Card, Loaded } from '../parts/page';
import { addressOf } from '../shell/project';
import { useMayAct } from '../shell/visitor';
import { SettingsPage } from './page';

/** Ahead of the next read, so that the new address is not taken for that of no project. */
function replaceListed(id: string, project: Project | undefined): void {
  queries.setQueryData<ListProjectsResponse>([api.projects.listProjects.path, {}], (list) => ({
    projects: (list?.projects ?? []).flatMap((it) => (it.id === id ? (project ?? []) : it)),
  }));
}

function Removal({ project: { id, name, origin }, onClose }: { project: Project; onClose: () => void }) {
  const navigate = useNavigate();
  const query = useRead(api.projects.removeProject, { project: id, dryRun: true }, SLOW_MS);
  const unlanded = query.data?.unlanded ?? [];

  async function remove({ confirmation = '', force }: Values) {
    if (unlanded.length > 0 && !force)
      throw new FieldError('force', 'let this work land first, or tick this to discard it');
    if (confirmation.trim() !== name) throw new FieldError('confirmation', `type ${name} to remove it`);
    const { waitingFor } = await api.projects.removeProject({ project: id, force: Boolean(force) });
    replaceListed(id, undefined);
    await navigate('/');
    const rest =
      waitingFor.length > 0
        ? ` These services will remove their part once they can be reached: ${waitingFor.join(', ')}.`
        : '';
    notify(`Removed ${name}.${rest}`);
  }

  return (
    <FormDialog
      title={`Remove ${name}?`}
      verb="Remove for good"
      draft={`settings/remove/${id}`}
      run={remove}
      onClose={onClose}
    >
      <p>
        Its tasks, agents, memories, secrets and mirror are deleted. This cannot be undone.{' '}
        <code>{origin}</code> stays as it is.
      </p>
      <Loaded query={query}>
        {() =>
          unlanded.length === 0 ? (
            <p className="quiet">All work has landed.</p>
          ) : (
            <>
              <h3>Work that has not landed</h3>
              <ul className="unlanded">
                {unlanded.map((work) => (
                  <li key={work.id}>
                    <code>{work.id}</code> {work.detail}
                  </li>
                ))}
              </ul>
              <Field
                name="force"
                type="checkbox"
                label="Discard this work, and stop what is running"
                secret
              />
            </>
          )
        }
      </Loaded>
      <Field name="confirmation" label="The project's name" required secret />
    </FormDialog>
  );
}

function ProjectCards({ project }: { project: Project }) {
  const { id, name, origin } = project;
  const [navigate, mayAct] = [useNavigate(), useMayAct()];

  async function rename({ name: typed = '' }: Values) {
    const { project: renamed } = await api.projects.updateProject({
      project: id,
      settings: { name: typed.trim() },
    });
    replaceListed(id, renamed);
    await navigate(addressOf(renamed?.name ?? id, 'settings', 'project'), { replace: true });
  }

  const move = ({ origin: to = '', originToken, originSshKey }: Values) =>
    api.projects.updateProject({
      project: id,
      settings: { origin: to.trim() },
      originToken: originToken?.trim() ? originToken : undefined,
      originSshKey: originSshKey?.trim() ? originSshKey : undefined,
    });

  return (
    <>
      <Card title="Name" aside={<code>{id}</code>}>
        <Form
          draft="settings/name"
          initial={{ name }}
          verb="Rename"
          done="The project is renamed."
          run={rename}
        >
          <Field name="name" label="Project name" required />
        </Form>
      </Card>
      <Card title="Origin">
        <Form
          draft="settings/origin"
          initial={{ origin }}
          verb="Move"
          done="Work lands at this address now."
          run={move}
        >
          <Field
            name="origin"
            label="Address"
            hint="For a repository that has moved. Its target must have all that it had. A stored token is not sent to another host."
            required
            secret
            code
          />
          {mayAct && (
            <details>
              <summary>A new login</summary>
              <div className="stack">
                <Field name="originToken" label="Token, for HTTP" type="password" />
                <Field name="originSshKey" label="Private key, for SSH" rows={3} secret code />
              </div>
            </details>
          )}
        </Form>
      </Card>
      {mayAct && (
        <Card title="Remove">
          <div className="row">
            <p className="grow">
              Removes all that Steward has of this project. The repository stays as it is.
            </p>
            <Opener label="Remove the project" danger>
              {(close) => <Removal project={project} onClose={close} />}
            </Opener>
          </div>
        </Card>
      )}
    </>
  );
}

export function ProjectSettings() {
  return <SettingsPage>{(project) => <ProjectCards project={project} />}</SettingsPage>;
}
