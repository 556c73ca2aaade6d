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
  return <Field {...look} name={name} rows={command ? 2 : undefined} code={command} />;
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
              {[false, true].map((switches) => (
                <div key={String(switches)} className="setting-grid">
                  {Object.entries(group).map(
                    ([name, look]) =>
                      (typeof valueOf(project, name) === 'boolean') === switches && (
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
