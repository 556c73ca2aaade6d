import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../host';

/** A session's folder, which nothing else touches until it is released. */
export interface HeldFolder {
  path: string;
  release: () => void;
}

const POLL_MS = 50;
const WAIT_FOR_OLD_MS = 5000;
const held = new Set<string>();

export function sessionsFolder({ machine, cluster }: Context): string {
  return join(machine.sessions, cluster);
}

export function folderOf(context: Context, { folder }: { folder: string }): string {
  return join(sessionsFolder(context), folder);
}

export function tryHold(path: string): HeldFolder | undefined {
  if (held.has(path)) return undefined;
  held.add(path);
  return { path, release: () => void held.delete(path) };
}

export async function hold(path: string): Promise<HeldFolder> {
  for (;;) {
    const folder = tryHold(path);
    if (folder) return folder;
    await sleep(POLL_MS);
  }
}

/** Takes the folder of the session that is resumed, once that has been cleared, and otherwise one of its own. */
export async function holdEmptyFolder(
  context: Context,
  own: string,
  resumed: string | undefined,
): Promise<HeldFolder> {
  for (let waited = 0; resumed !== undefined && waited < WAIT_FOR_OLD_MS; waited += POLL_MS) {
    const path = folderOf(context, { folder: resumed });
    const folder = existsSync(path) ? undefined : tryHold(path);
    if (folder) return folder;
    await sleep(POLL_MS);
  }
  return hold(folderOf(context, { folder: own }));
}
