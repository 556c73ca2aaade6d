import { createHmac } from 'node:crypto';
import { RefusedError, StewardError, UnavailableError } from '@steward/api';
import type { ApplyProjectRequest, ApplyProjectResponse } from '@steward/api/git/v1/project_file';
import { difference, leftOut, parseFields, type Issue, type Mapping } from '@steward/project-file';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';
import { applySettings } from '../projects/settings';
import { checkChange } from '../projects/update';
import { CHANGED, commitApply } from './commit';
import { readSetup } from './export';
import { readProjectFile } from './read';
import { masking, restoreSecrets } from './secrets';
import { changeTo, describeSettings, settingKeyOf, settingsSection } from './settings';

/** Playbooks' commands are checked by a shell, one after another. */
const PLAN_TIMEOUT_MS = 120_000;

export async function applyProject(
  context: Context,
  project: ProjectRecord,
  { yaml, dryRun, prune, digest: shown }: Omit<ApplyProjectRequest, 'project'>,
  appliedBy: string,
): Promise<ApplyProjectResponse> {
  const { config, peers } = context.runtime;
  const { setup, schema, finder } = await readSetup(context, project);
  const mask = masking(finder);
  const file = readProjectFile(yaml, schema);
  const restored = restoreSecrets(file.data, setup, mask);
  file.refuse(restored.issues);

  const { settings, ...sections } = restored.data as Mapping;
  const request = { projectId: project._id, json: JSON.stringify(sections), prune };
  const [planned, theirs] = await Promise.all([
    planSettings(context, project, settings),
    peers(project.cluster).fileSections.planSections(request, { timeoutMs: PLAN_TIMEOUT_MS }),
  ]);
  file.refuse([...planned.issues, ...theirs.issues]);

  const before = { settings: setup.settings, ...(JSON.parse(theirs.before) as Mapping) };
  const after = { settings: describeSettings(planned.project), ...(JSON.parse(theirs.after) as Mapping) };
  const changes = difference(before, after, mask);
  // It is keyed, since what it stands for may hold a secret that the difference does not show.
  const digest = createHmac('sha256', config.get('STEWARD_SECRET_KEY'))
    .update(JSON.stringify([project._id, before, after]))
    .digest('hex');
  // A second try of a call that worked finds nothing left to do.
  const applied = !dryRun && changes.length > 0;
  if (applied && shown !== undefined && shown !== digest)
    throw new RefusedError(CHANGED, { reason: 'project_changed' });
  if (applied) {
    await commitApply(context, project, planned.project, (applyId) =>
      peers(project.cluster).fileSections.commitSections(
        { ...request, before: theirs.before, applyId, appliedBy },
        { timeoutMs: PLAN_TIMEOUT_MS },
      ),
    );
  }
  return { changes, kept: leftOut(file.data, before, after), applied, digest };
}

async function planSettings(
  context: Context,
  project: ProjectRecord,
  settings: unknown,
): Promise<{ project: ProjectRecord; issues: Issue[] }> {
  const parsed = parseFields(settingsSection, { settings });
  if ('issues' in parsed) return { project, ...parsed };
  const change = changeTo(project, parsed.values.settings);
  try {
    const changed = applySettings(context.cipher, project, change);
    const tip = await checkChange(context, project, change);
    return { project: { ...changed, targetCommit: tip?.commit ?? project.targetCommit }, issues: [] };
  } catch (error) {
    if (!(error instanceof StewardError) || error instanceof UnavailableError || !error.field) throw error;
    return {
      project,
      issues: [{ path: ['settings', settingKeyOf(error.field)], message: `is refused: ${error.message}` }],
    };
  }
}
