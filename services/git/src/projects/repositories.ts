import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NotFoundError } from '@steward/api';
import { newEvent, type Cipher, type Runtime } from '@steward/service';
import { chainBuilder, type BuildChain } from '../chain/chain';
import { conflictForecaster, type ForecastConflicts } from '../conflicts/forecast';
import type { Forges } from '../forge/connections';
import { createMirror, openMirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import { readCloneSettings, type CloneSettings } from '../origin/clone-settings';
import { trackOrigin, type Origin } from '../origin/origin';
import type { paces } from '../pulls/pace';
import type { Watch } from '../pulls/watch';
import { guardedSecrets } from '../secrets/guarded';
import { gitLoginOf } from '../secrets/login';
import type { Store } from '../store';
import type { ProjectRecord } from './project';

export interface Repository extends Origin {
  buildChain: BuildChain;
  forecastConflicts: ForecastConflicts;
  /** The targets into which the forge was last seen to merge only by a squash. */
  squashedTargets: Set<string>;
  /** Reads again how the project's local clone reaches the origin. */
  readClone(): Promise<void>;
}

export interface Repositories {
  /** Where a mirror is made before its project exists. Emptied at each start. */
  staging: string;
  directoryOf(projectId: string): string;
  open(project: ProjectRecord): Promise<Repository>;
  /** Deletes a removed project's mirror. */
  remove(projectId: string): Promise<void>;
}

/** Deletes landed branches of the origin. That takes round trips which no task should wait for. */
export interface Cleanup {
  /** Resolves once the branches are noted, so that they are deleted whatever happens next. */
  request(project: ProjectRecord, branches: { name: string; commit: string }[]): Promise<void>;
  /** Deletes what is noted. */
  run(project: ProjectRecord): Promise<void>;
}

/** What the handlers work with. */
export interface Context {
  runtime: Runtime;
  store: Store;
  cipher: Cipher;
  repositories: Repositories;
  cleanup: Cleanup;
  forges: Forges;
  watchOf: (project: ProjectRecord) => Watch;
  paceOf: ReturnType<typeof paces>;
}

/** How long a removal waits for a fetch or a landing that is under way. */
const BUSY_MS = 10_000;

export async function openRepositories(
  runtime: Runtime,
  store: Store,
  cipher: Cipher,
): Promise<Repositories> {
  const root = join(runtime.config.get('STEWARD_DATA_DIR'), 'mirrors');
  const staging = join(root, 'staging');
  await rm(staging, { recursive: true, force: true, maxRetries: 3 });
  const directoryOf = (projectId: string) => join(root, `${projectId}.git`);
  const opened = new Map<string, Promise<Repository>>();
  const removed = new Set<string>();

  async function open({ _id, cluster, origin: url }: ProjectRecord): Promise<Repository> {
    // A call that began before the removal would take the mirror for lost, and make it again.
    if (removed.has(_id)) throw new NotFoundError('the project has been removed', { field: 'project' });
    const directory = directoryOf(_id);
    const isLost = !existsSync(directory);
    if (isLost)
      runtime.log.error({ directory }, 'a mirror is missing, and is made again without its task branches');
    const mirror = await (isLost ? createMirror(directory) : openMirror(directory));
    mirror.guard.onRepair = (findings) =>
      runtime.log.warn({ directory, findings }, 'a damaged mirror was repaired');
    let clone: CloneSettings | undefined;
    async function readClone(): Promise<void> {
      const { path, origin } = await store.find(cluster, _id);
      clone = await readCloneSettings(path, origin);
    }
    await readClone();
    const origin = await trackOrigin(mirror, {
      url,
      signal: runtime.stopping,
      async credentials(address) {
        const project = await store.find(cluster, _id);
        // A command that began just before the origin moved must not take the new login to the old address.
        return project.origin === address
          ? { ...(await gitLoginOf(runtime.config, cipher, project)), clone }
          : {};
      },
      secrets: async (tips) => guardedSecrets(runtime.config, cipher, await store.find(cluster, _id), tips),
      // A landing that worked must not fail for this. The next fetch announces it.
      onTips: (tips) =>
        announce(store, cluster, _id, tips).catch((err: unknown) =>
          runtime.log.warn({ err }, 'a move of the target was not announced'),
        ),
    });
    return Object.assign(origin, {
      readClone,
      forecastConflicts: conflictForecaster(mirror),
      buildChain: rebuildingAfterRepairs(origin),
      squashedTargets: new Set<string>(),
    });
  }

  return {
    staging,
    directoryOf,
    open(project) {
      let repository = opened.get(project._id);
      if (!repository) {
        opened.set(project._id, (repository = open(project)));
        repository.catch(() => opened.delete(project._id));
      }
      return repository;
    },
    async remove(projectId) {
      const idle = opened.get(projectId)?.then((it) => it.exclusively(() => Promise.resolve()));
      removed.add(projectId);
      opened.delete(projectId);
      await Promise.race([idle?.catch(() => undefined), sleep(BUSY_MS, undefined, { ref: false })]);
      await rm(directoryOf(projectId), { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** A builder remembers candidates, which a repair cannot bring back. A new one writes them again. */
function rebuildingAfterRepairs({ mirror, scanner }: Origin): BuildChain {
  const { guard } = mirror;
  let current = { repairs: 0, build: chainBuilder(mirror, scanner) };
  return (...args) =>
    guard.retry(() => {
      if (current.repairs !== guard.repairs())
        current = { repairs: guard.repairs(), build: chainBuilder(mirror, scanner) };
      return current.build(...args);
    });
}

async function announce(
  store: Store,
  cluster: string,
  projectId: string,
  tips: ReadonlyMap<string, Tip>,
): Promise<void> {
  const { settings, targetCommit } = await store.find(cluster, projectId);
  const { target } = settings;
  const commit = tips.get(target)?.commit;
  if (!commit || commit === targetCommit) return;
  await store.write((projects) =>
    projects.updateOne(
      { _id: projectId, 'settings.target': target, targetCommit: { $ne: commit } },
      {
        $set: { targetCommit: commit },
        $push: { outbox: newEvent('main_branch_updated', { cluster, projectId }, { target, commit }) },
      },
    ),
  );
  store.relay.wake();
}
