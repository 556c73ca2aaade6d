import type { Project } from '@steward/api/git/v1/project';
import { formatDuration } from '@steward/duration';
import { api } from '../api/api';
import { FieldError } from '../api/transport';
import { Field } from '../parts/field';
import { Form } from '../parts/form';
import { Card } from '../parts/page';
import { changeOf, groups, removalOf, textOf, valueOf, type Look } from './catalog';
import { SettingsPage } from './page';

const names = Object.values(groups).flatMap((group) => Object.keys(group));

const rows = ['commands', 'values', 'lists', 'switches'] as const;

function rowOf(project: Project, name: string, { command }: Look): (typeof rows)[number] {
  const value = valueOf(project, name);
  return typeof value === 'boolean'
    ? 'switches'
    : Array.isArray(value)
      ? 'lists'
      : command
        ? 'commands'
        : 'values';
}

function Setting({
  project,
  name,
  look: { command, ...look },
}: {
  project: Project;
  name: string;
  look: Look;
}) {
  const value = valueOf(project, name);
  if (typeof value === 'boolean') return <Field {...look} name={name} type="checkbox" />;
  if (Array.isArray(value)) return <Field {...look} name={name} faults={removalOf(name)} rows={4} code />;
  if (command) return <Field {...look} name={name} rows={2} code />;
  // A forge that has been named is not detected again.
  const options = name === 'forge' && value ? ['github', 'gitea'] : look.options;
  return <Field {...look} name={name} options={options} />;
}

/** The service counts in milliseconds. */
function inDurations(error: unknown): never {
  if (!(error instanceof FieldError && error.field.endsWith('Ms'))) throw error;
  const message = error.message
    .replace('a whole number ', '')
    .replace(/\d+/g, (ms) => formatDuration(Number(ms)));
  throw new FieldError(error.field, message);
}

export function GeneralSettings() {
  return (
    <SettingsPage>
      {(project) => (
        <Form
          draft="settings"
          initial={Object.fromEntries(names.map((name) => [name, textOf(project, name)]))}
          verb="Save"
          done="The settings are saved."
          run={(_, { edited, before }) =>
            api.projects
              .updateProject({ project: project.id, settings: changeOf(project, edited, before) })
              .catch(inDurations)
          }
        >
          {Object.entries(groups).map(([title, group]) => (
            <Card key={title} title={title}>
              {rows.map((row) => (
                <div key={row} className={`setting-grid ${row}`}>
                  {Object.entries(group).map(
                    ([name, look]) =>
                      rowOf(project, name, look) === row && (
                        <Setting key={name} project={project} name={name} look={look} />
                      ),
                  )}
                </div>
              ))}
            </Card>
          ))}
        </Form>
      )}
    </SettingsPage>
  );
}
