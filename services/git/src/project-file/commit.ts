// An apply changes records of two services. The new settings are first noted on the project, where they have no
// effect. The registry's transaction then decides, and the settings follow its answer, after a crash too.
import { isDeepStrictEqual } from 'node:util';
import { RefusedError, UnavailableError } from '@steward/api';
import { newEvent, newId } from '@steward/service';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';
import { describeSettings } from './settings';

export const CHANGED =
  'the project or the file has changed since the difference was worked out. Nothing was applied. Apply the file again.';

/** The applies whose call is still waiting for the registry. */
const underWay = new Set<string>();

export async function commitApply(
  context: Context,
  before: ProjectRecord,
  { settings, targetCommit }: ProjectRecord,
  decide: (applyId: string) => Promise<unknown>,
): Promise<void> {
  const { store } = context;
  const { _id, cluster } = before;
  const applying = { id: newId('apply', 16), settings, targetCommit };
  underWay.add(applying.id);
  try {
    await store.lock(async () => {
      const now = await store.find(cluster, _id);
      if (
        now.applying ||
        now.origin !== before.origin ||
        !isDeepStrictEqual(describeSettings(now), describeSettings(before))
      )
        throw new RefusedError(CHANGED, { reason: 'project_changed' });
      await store.write((projects) => projects.updateOne({ _id }, { $set: { applying } }));
    });
    const failure = await decide(applying.id).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    const committed = await settle(context, before, applying).catch((cause: unknown) => {
      if (failure && !(failure.error instanceof UnavailableError)) throw failure.error;
      throw new UnavailableError(
        'a service stopped answering. Once it is back, the project has all of the changes or none. "steward project apply --dry-run" then shows which.',
        { cause },
      );
    });
    if (!committed) throw failure?.error;
  } finally {
    underWay.delete(applying.id);
  }
}

/** Finishes or undoes an apply that a crash or an outage cut short. Gives the project as it then is. */
export async function settleApply(context: Context, project: ProjectRecord): Promise<ProjectRecord> {
  const { applying, cluster, _id } = project;
  if (!applying || underWay.has(applying.id)) return project;
  await settle(context, project, applying);
  return context.store.find(cluster, _id);
}

async function settle(
  { runtime, store }: Context,
  { cluster, _id: projectId }: ProjectRecord,
  { id: applyId, settings, targetCommit }: NonNullable<ProjectRecord['applying']>,
): Promise<boolean> {
  const { committed } = await runtime.peers(cluster).fileSections.settleSections({ projectId, applyId });
  await store.lock(async () => {
    const { name, paused, target } = (await store.find(cluster, projectId)).settings;
    const change = committed && {
      $set: { settings: { ...settings, name, paused }, ...(settings.target !== target && { targetCommit }) },
      $push: { outbox: newEvent('project_changed', { cluster, projectId }) },
    };
    await store.write((projects) =>
      projects.updateOne({ _id: projectId, 'applying.id': applyId }, { ...change, $unset: { applying: '' } }),
    );
  });
  await store.announce();
  return committed;
}
