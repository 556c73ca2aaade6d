import type { ExportProjectResponse } from '@steward/api/git/v1/project_file';
import { keyOf, writeYaml, type JsonSchema, type Mapping } from '@steward/project-file';
import { createFinder } from '@steward/secret-scan';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';
import { guardedSecrets } from '../secrets/guarded';
import { ofKind } from '../secrets/vault';
import { MARK, masking } from './secrets';
import { describeSettings, fileSchema } from './settings';

const HEADER = "# A Steward project's setup, for `steward project apply`.\n";
const sealedKinds = { secret: 'secrets', env: 'variables', copy: 'copied files' } as const;

/** All that a file of the project would have, its secrets too. */
export async function readSetup({ runtime, cipher }: Context, project: ProjectRecord) {
  const { json, schema } = await runtime
    .peers(project.cluster)
    .fileSections.readSections({ projectId: project._id });
  const guarded = guardedSecrets(runtime.config, cipher, project, new Map());
  return {
    setup: { settings: describeSettings(project), ...(JSON.parse(json) as Mapping) },
    schema: fileSchema(JSON.parse(schema) as JsonSchema),
    finder: await createFinder(guarded.read(), guarded.key),
  };
}

export async function exportProject(
  context: Context,
  project: ProjectRecord,
): Promise<ExportProjectResponse> {
  const { setup, finder } = await readSetup(context, project);
  const notes = Object.entries(sealedKinds).flatMap(([kind, noun]) => {
    const names = ofKind(project, kind as keyof typeof sealedKinds).map(({ name }) => name);
    return names.length > 0 ? [`The file leaves out these ${noun}: ${names.join(', ')}.`] : [];
  });
  const mask = masking(finder, (path) =>
    notes.push(`${keyOf(path)} seems to hold a secret, and has ${MARK} in its place.`),
  );
  return { yaml: `${HEADER}${writeYaml(mask(setup, []))}`, notes };
}
