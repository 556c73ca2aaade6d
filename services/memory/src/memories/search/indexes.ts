import type { Runtime } from '@steward/service';
import { LRUCache } from 'lru-cache';
import type { ProjectKey } from '../memory';
import type { Store } from '../store';
import { ProjectIndex } from './project-index';
import type { Snapshots } from './snapshots';

const IDLE_MS = 3600_000;
const MOST_BYTES = 2 ** 30;
/** Reading this many memories takes about a tenth of a second. */
const LEAST_CHANGES = 1000;
const BUSY_MS = 60_000;

/** A project's index, up to date. */
export type OpenIndex = (project: ProjectKey) => Promise<ProjectIndex>;

/** Keeps the indexes of the projects that are in use. */
export function indexCache(store: Store, snapshots: Snapshots, { bus, stopping }: Runtime): OpenIndex {
  const loaded = new LRUCache<string, { index: Promise<ProjectIndex> }>({
    ttl: IDLE_MS,
    ttlAutopurge: true,
    maxSize: MOST_BYTES,
  });
  bus.listen(['project_removed'], ({ projectId }) => loaded.delete(projectId));

  async function load(project: ProjectKey): Promise<ProjectIndex> {
    try {
      return new ProjectIndex(store, project, stopping, await snapshots.load(project.projectId));
    } catch (error) {
      loaded.delete(project.projectId);
      throw error;
    }
  }

  return async ({ cluster, projectId }) => {
    const loading = loaded.get(projectId)?.index ?? load({ cluster, projectId });
    // The cache measures a value only when it is a new one, hence the wrapper.
    if (!loaded.has(projectId)) loaded.set(projectId, { index: loading }, { size: 1 });
    const index = await loading;
    await index.catchUp();
    // A project over the limit must still fit beside small ones, or each call would load it again.
    loaded.set(projectId, { index: loading }, { size: Math.min(index.bytes + 100_000, 0.75 * MOST_BYTES) });
    return index;
  };
}

/**
 * Returns what keeps a first search from reading many memories. It makes the index of each project that has
 * changed much, and saves it at a start, once the project is quiet, or after a minute.
 */
export function snapshotKeeper(store: Store, snapshots: Snapshots, openIndex: OpenIndex) {
  const versions = store.db.collection<{ _id: string; version: number }>('memoryVersions');
  const seen = new Map<string, { version: number; unsavedSince?: number }>();

  async function keepUp(projectId: string, isDue: boolean): Promise<void> {
    const { version = 0, size = 0 } = (await snapshots.head(projectId)) ?? {};
    const since = { projectId, version: { $gt: version } };
    const skip = Math.max(LEAST_CHANGES, Math.round(size / 20));
    let changed = await store.memories.findOne(since, { skip });
    // Overwriting is how a secret is taken out of a memory, so the old words must not stay here.
    if (isDue && size > 0) changed ??= await store.memories.findOne({ ...since, isRewritten: true });
    if (!changed) return;
    const index = await openIndex(changed);
    if (isDue) await snapshots.save(projectId, index.snapshot());
  }

  return async (): Promise<void> => {
    for (const { _id: projectId, version } of await versions.find().toArray()) {
      const last = seen.get(projectId);
      const isQuiet = last?.version === version;
      if (isQuiet && last.unsavedSince === undefined) continue;
      const unsavedSince = last?.unsavedSince ?? Date.now();
      const isDue = !last || isQuiet || Date.now() - unsavedSince >= BUSY_MS;
      // It is noted first, so that a project that fails does not hold up the others.
      seen.set(projectId, isDue ? { version } : { version, unsavedSince });
      await keepUp(projectId, isDue);
    }
  };
}
