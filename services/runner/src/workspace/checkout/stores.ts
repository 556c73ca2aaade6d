import { join } from 'node:path';
import { openSetupCache, type SetupCache } from '../setup/cache';
import { pause, retryWhileUnavailable, type Context } from '../../host';
import { openClone, type Clone, type Remote } from './clone';

/** What a runner keeps of a project. Gates and agents each have their own. */
export interface Store {
  clone: Clone;
  setups: SetupCache;
}

const RETRY_DELAYS_MS = [250, 1000, 3000];
const stores = new Map<string, Store>();

export function projectStore(
  { machine, cluster }: Context,
  projectId: string,
  purpose: 'gate' | 'agent',
): Store {
  const folder = join(machine.projects, cluster, projectId, purpose);
  const store = stores.get(folder) ?? {
    clone: openClone(join(folder, 'clone.git')),
    setups: openSetupCache(join(folder, 'setups')),
  };
  stores.set(folder, store);
  return store;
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
