import { setTimeout as sleep } from 'node:timers/promises';
import { RefusedError } from '@steward/api';
import type { RemoveProjectResponse, UnlandedWork } from '@steward/api/git/v1/project';
import type { Unlanded } from '@steward/api/internal/removal/v1/removal';
import { inTransaction, newEvent, serialByKey, type Peers } from '@steward/service';
import { tryAlone } from '../chain/trial';
import { readRefs, resolve, WORK } from '../mirror/refs';
import type { RemovalRecord } from '../store';
import { findTask } from '../work/listing';
import { toProject, type ProjectRecord } from './project';
import type { Context } from './repositories';

/** In order: without its agents nothing new starts, and without its tasks no workflow is started again. */
const parts = {
  'agent-registry': 'registryRemoval',
  task: 'taskRemoval',
  runner: 'runnerRemoval',
  lock: 'lockRemoval',
  memory: 'memoryRemoval',
} as const satisfies Record<string, keyof Peers>;

const PURGE_TIMEOUT_MS = 10 * 60_000;
/** By then no service has the project in a cache, so a second purge finds all that late calls have written. */
const SECOND_PURGE_MS = 2 * 60_000;
const FETCH_MS = 5000;
const MOST_LISTED = 20;
const serially = serialByKey();

export async function removeProject(
  context: Context,
  project: ProjectRecord,
  { force, dryRun }: { force: boolean; dryRun: boolean },
): Promise<RemoveProjectResponse> {
  const found = findUnlanded(context, project);
  // A damaged mirror or a service that is down must not keep a person from a removal that is forced.
  const unlanded = await (force && !dryRun ? found.catch(() => []) : found);
  const answer = { project: toProject(project), unlanded };
  if (dryRun) return { ...answer, removed: false, waitingFor: [] };
  if (!force) requireNone(project, unlanded);
  return {
    ...answer,
    removed: true,
    waitingFor: await purge(context, await takeOut(context, project, force)),
  };
}

function requireNone({ settings: { name } }: ProjectRecord, unlanded: UnlandedWork[]): void {
  if (unlanded.length === 0) return;
  const lines = unlanded.slice(0, MOST_LISTED).map(({ id, detail }) => `  ${id}  ${detail}`);
  if (unlanded.length > MOST_LISTED)
    lines.push(`  and ${unlanded.length - MOST_LISTED} more, which --dry-run lists`);
  throw new RefusedError(
    `${name} has work that has not landed:\n${lines.join('\n')}\nLet it land, or save it with "steward task checkout <id>". To discard it, add --force.`,
    { reason: 'unlanded_work' },
  );
}

async function askServices(
  { runtime }: Context,
  { cluster, _id: projectId }: ProjectRecord,
): Promise<Unlanded[]> {
  const { taskRemoval, registryRemoval } = runtime.peers(cluster);
  const answers = await Promise.all(
    [taskRemoval, registryRemoval].map((it) => it.listUnlanded({ projectId })),
  );
  return answers.flatMap(({ work }) => work);
}

async function findUnlanded(context: Context, project: ProjectRecord): Promise<UnlandedWork[]> {
  const origin = await context.repositories.open(project);
  const candidates = await askServices(context, project);
  // The last fetch will do where the origin is gone, as it may well be for a project that is removed.
  if (candidates.some(({ commit }) => commit))
    await Promise.race([origin.fetch().catch(() => undefined), sleep(FETCH_MS, undefined, { ref: false })]);
  // A claim's holder may have pushed work that its task has not adopted.
  const listed = new Set(candidates.map(({ work }) => work?.id));
  for (const [name, { commit }] of await readRefs(origin.mirror, WORK)) {
    const id = name.slice(0, name.indexOf('/'));
    const task = id.startsWith('t-') && !listed.has(id) ? await findTask(context, project, id) : undefined;
    if (!task || task.status === 'closed') continue;
    const detail = `${JSON.stringify(task.title.slice(0, 80))} has saved work`;
    candidates.push({ work: { kind: 'task', id, detail }, commit, target: task.target });
  }

  const unlanded = new Map<string, UnlandedWork>();
  for (const { work, commit, target = project.settings.target } of candidates) {
    const tip = origin.tips().get(target);
    if (commit && !(await resolve(origin.mirror, [commit]))[0]) continue;
    if (commit && tip && (await tryAlone(origin.mirror, tip, [commit]))[0] === 'empty') continue;
    if (work) unlanded.set(work.id, work);
  }
  return [...unlanded.values()];
}

/** The one write that decides a removal. From then on the name is free, and the rest follows after a crash too. */
function takeOut(context: Context, project: ProjectRecord, force: boolean): Promise<RemovalRecord> {
  const { store } = context;
  const { _id, cluster } = project;
  const changed = () => newEvent('project_changed', { cluster, projectId: _id });
  return store.lock(async () => {
    await store.find(cluster, _id);
    try {
      if (!force) {
        // Work may have begun since it was looked for. None can while the project is hidden.
        await store.write((projects) =>
          projects.updateOne({ _id }, { $set: { hidden: true }, $push: { outbox: changed() } }),
        );
        await store.announce();
        const begun = (await askServices(context, project)).flatMap(({ work, commit }) =>
          work && !commit ? [work] : [],
        );
        requireNone(project, begun);
      }
      const outbox = [changed(), newEvent('project_removed', { cluster, projectId: _id })];
      const removal = { _id, cluster, force, removedAt: new Date(), purgeAt: new Date(), outbox };
      await store.write((projects) =>
        inTransaction(projects.db, async (session) => {
          await projects.deleteOne({ _id }, { session });
          await store.removals.insertOne(removal, { session });
        }),
      );
      return removal;
    } finally {
      await showHidden(context);
    }
  });
}

/** A removal that was refused or cut short before it was decided leaves the project as it was. Hold the lock. */
async function showHidden({ store }: Context): Promise<void> {
  for (const { _id, cluster } of await store.hidden()) {
    const outbox = newEvent('project_changed', { cluster, projectId: _id });
    await store.write((projects) =>
      projects.updateOne({ _id }, { $unset: { hidden: '' }, $push: { outbox } }),
    );
  }
  await store.announce();
}

/** Gives the services that did not do their part. */
function purge(
  { runtime, store, repositories }: Context,
  { _id: projectId, cluster, removedAt }: RemovalRecord,
): Promise<string[]> {
  return serially(projectId, async () => {
    const startedAt = Date.now();
    const failed: string[] = [];
    const attempt = (service: string, work: Promise<unknown>) =>
      work.catch((err: unknown) => {
        runtime.log.warn({ err, projectId, part: service }, 'a part of a removed project is still there');
        failed.push(service);
      });
    await attempt(
      'git',
      Promise.all([
        repositories.remove(projectId),
        store.removals.db.collection('cleanups').deleteMany({ projectId }),
      ]),
    );
    for (const [service, peer] of Object.entries(parts)) {
      const ask = async () =>
        runtime.peers(cluster)[peer].purgeProject({ projectId }, { timeoutMs: PURGE_TIMEOUT_MS });
      await attempt(service, ask());
    }
    const purgeAt = new Date(+removedAt + SECOND_PURGE_MS);
    if (failed.length === 0)
      await store.removals.updateOne(
        { _id: projectId },
        startedAt < +purgeAt ? { $set: { purgeAt } } : { $unset: { purgeAt: '' } },
      );
    return failed;
  });
}

export async function finishRemovals(context: Context): Promise<void> {
  const { store } = context;
  if ((await store.hidden()).length > 0) await store.lock(() => showHidden(context));
  for (const removal of await store.removals.find({ purgeAt: { $lte: new Date() } }).toArray())
    await purge(context, removal);
}
