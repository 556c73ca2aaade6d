import { join } from 'node:path';
import { lendCaches, type LentCaches } from '../packages/caches';
import { openSetupCache, type SetupCache } from '../setup/cache';
import { listFolder, pause, retryWhileUnavailable, type Context, type Machine, type Slot } from '../../host';
import { openClone, type Clone, type Remote } from './clone';

/** What a runner keeps of a project. Gates and agents each have their own. */
export interface Store {
  clone: Clone;
  setups: SetupCache;
  /** The package caches, for as long as the slot is held. */
  lendCaches: (slot: Slot) => LentCaches;
}

const RETRY_DELAYS_MS = [250, 1000, 3000];
const stores = new Map<string, Store>();

export function projectStore(
  { machine, cluster }: Context,
  projectId: string,
  purpose: 'gate' | 'agent',
): Store {
  const folder = join(machine.projects, cluster, projectId, purpose);
  const store: Store = stores.get(folder) ?? {
    clone: openClone(join(folder, 'clone.git')),
    setups: openSetupCache(join(folder, 'setups')),
    lendCaches: (slot) => lendCaches(join(folder, 'caches'), slot),
  };
  stores.set(folder, store);
  return store;
}

/** Where the stores on this runner's disk are, those of removed projects too. */
export async function storeFolders({ projects }: Machine): Promise<string[]> {
  const inside = async (folders: string[]) =>
    (
      await Promise.all(folders.map(async (it) => (await listFolder(it)).map((name) => join(it, name))))
    ).flat();
  return inside(await inside(await inside([projects])));
}

export function remoteOf({ runtime: { config, tokens }, cluster }: Context, gitPath: string): Remote {
  const token = tokens.runner;
  return {
    url: `http://${config.get('STEWARD_GIT_HTTP_ADDRESS')}${gitPath}`,
    access: {
      secrets: [token],
      config: {
        'http.extraHeader': [`Authorization: Bearer ${token}`, `Steward-Cluster: ${cluster}`],
        'http.proxy': '',
        'http.lowSpeedLimit': '1',
        'http.lowSpeedTime': '60',
      },
    },
  };
}

/** Tries a fetch or a push a few times. Tries made while the git service cannot be reached do not count. */
export async function withMirror<T>(
  context: Context,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted) throw error;
      await pause(delay, signal);
      await retryWhileUnavailable(signal, () => context.peers.mirror.listClusters({}));
    }
  }
  return work();
}
