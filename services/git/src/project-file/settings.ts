// The `settings` of a project's file, derived from the one list of settings.
import { isDeepStrictEqual } from 'node:util';
import { fileFields, jsonSchemaOf, type JsonSchema, type Mapping } from '@steward/project-file';
import { z } from 'zod';
import { toProject, type ProjectRecord } from '../projects/project';
import { settingsChange, type SettingsChange } from '../projects/settings';

const { shape } = settingsChange.unwrap();

const ofOneProject = 'is not in the file, so that one file can set up several projects';
const isSecret = 'may be secret, and so is not in the file';
/** The settings that a file cannot have, and why. */
export const notInFile = new Map([
  ['name', `${ofOneProject}. Use "steward project set --name".`],
  ['origin', `${ofOneProject}. Use "steward project set --origin".`],
  ['env', `${isSecret}. Use "steward project set --env".`],
  ['copy', `${isSecret}. Use "steward project set --copy".`],
  ['paused', 'is not in the file. Use "steward project pause".'],
]);

/** The request's field that takes items off a list. */
const removalOf = (name: string) => `remove${name.charAt(0).toUpperCase()}${name.slice(1)}`;
const removals = Object.keys(shape).map(removalOf);

const ADAPTIVE = 'adaptive';
const fields = fileFields<SettingsChange>({
  ...Object.fromEntries(
    Object.entries(shape).filter(([name]) => !notInFile.has(name) && !removals.includes(name)),
  ),
  batch: z.union([shape.batch.unwrap(), z.literal(ADAPTIVE).transform(() => 0)]),
});

export const settingKeyOf = fields.keyOf;
export const settingsSection = z.object({ settings: z.object(fields.shape).optional() });

export function describeSettings(record: ProjectRecord): Mapping {
  const project = toProject(record);
  // Where the forge's checks are the only gate there may be no command, and an empty one cannot be set.
  return fields.toFile({ ...project, test: project.test || undefined, batch: project.batch ?? ADAPTIVE });
}

/** The change that gives a project these settings. A list replaces the one that it has. */
export function changeTo(record: ProjectRecord, parsed: Mapping = {}): SettingsChange {
  const current: Mapping = { ...toProject(record) };
  const differing = Object.entries(fields.toChange(parsed)).filter(
    ([name, value]) => !isDeepStrictEqual(value, current[name]),
  );
  return Object.fromEntries(
    differing.flatMap(([name, value]) =>
      removalOf(name) in shape
        ? [
            [name, value],
            [removalOf(name), current[name]],
          ]
        : [[name, value]],
    ),
  );
}

/** `sections` is the registry's. */
export function fileSchema(sections: JsonSchema): JsonSchema {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A Steward project',
    description: 'What `steward project export` writes and `steward project apply` reads.',
    type: 'object',
    properties: { ...jsonSchemaOf(settingsSection).properties, ...sections.properties },
    patternProperties: { '^x-': { description: 'Ignored. A place for anchors.' } },
    additionalProperties: false,
  };
}
