import { mkdir, readdir, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Storage } from '@steward/agent-client';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import { removeTree, type Context, type Machine } from '../../host';
import { agentScratch, stewardSecrets } from '../../workspace';

const KEEP_MS = 30 * 24 * 3_600_000;
const inUse = new Set<string>();

/** For a program whose conversation will not be resumed. */
export function projectStorage(machine: Machine, projectId: string): Storage {
  return { scratch: agentScratch(machine, projectId), secret: stewardSecrets(machine) };
}

/**
 * Gives a sandboxed conversation a folder that only its own continuations get, as a program takes instructions from
 * there too. A fix may continue its root's. Removes those of the project that have long been unused.
 */
export async function openStorage({ machine, cluster }: Context, session: Session, isSandboxed: boolean) {
  const { id, projectId, agent, kind, taskId, rootId } = session;
  const storage = projectStorage(machine, projectId);
  if (!isSandboxed || kind === 'review' || kind === 'run')
    return { storage, release: () => Promise.resolve() };
  const name = encodeURIComponent(`${agent}-${kind === 'task' ? (rootId ?? taskId ?? id) : id}`);
  const conversations = join(machine.projects, cluster, projectId, 'conversations', name);
  const touch = () => utimes(conversations, new Date(), new Date());
  inUse.add(conversations);
  await mkdir(conversations, { recursive: true, mode: 0o700 });
  await touch();
  void removeUnused(dirname(conversations)).catch(() => undefined);
  return {
    storage: { ...storage, conversations },
    release: () =>
      touch()
        .catch(() => undefined)
        .finally(() => inUse.delete(conversations)),
  };
}

async function removeUnused(parent: string): Promise<void> {
  for (const folder of (await readdir(parent)).map((name) => join(parent, name)))
    if ((await stat(folder)).mtimeMs < Date.now() - KEEP_MS && !inUse.has(folder)) await removeTree(folder);
}
