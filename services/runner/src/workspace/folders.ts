import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context, Machine } from '../host';

/** A workspace's folder, which nothing else touches until it is released. */
export interface HeldFolder {
  path: string;
  release: () => void;
}

const WAIT_FOR_OLD_MS = 5000;
const held = new Set<string>();
const releases = new EventEmitter().setMaxListeners(0);

export function sessionsFolder({ machine, cluster }: Context): string {
  return join(machine.sessions, cluster);
}

export function agentScratch({ tmp }: Machine, projectId: string): string {
  return join(tmp, `agents-${projectId}`);
}

export function tryHold(path: string): HeldFolder | undefined {
  if (held.has(path)) return undefined;
  held.add(path);
  function release(): void {
    held.delete(path);
    releases.emit(path);
  }
  return { path, release };
}

/** Takes the folder called `preferred` if that is removed within a few seconds, and otherwise `name`. */
export async function holdFolder(context: Context, name: string, preferred?: string): Promise<HeldFolder> {
  if (preferred !== undefined) {
    const path = join(sessionsFolder(context), preferred);
    const signal = AbortSignal.timeout(WAIT_FOR_OLD_MS);
    while (!signal.aborted) {
      const folder = existsSync(path) ? undefined : tryHold(path);
      if (folder) return folder;
      await once(releases, path, { signal }).catch(() => undefined);
    }
  }
  const path = join(sessionsFolder(context), name);
  for (; ; await once(releases, path)) {
    const folder = tryHold(path);
    if (folder) return folder;
  }
}
