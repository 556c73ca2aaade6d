import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export type Release = () => Promise<void>;

const POLL_MS = 25;
const BSD_O_EXLOCK = 0x20;

/** Takes a lock that all processes of this machine share. The kernel frees it if its holder dies. */
export async function tryLock(name: string): Promise<Release | undefined> {
  try {
    return await (process.platform === 'linux' ? bindName(name) : lockFile(name));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' || code === 'EAGAIN') return undefined;
    throw error;
  }
}

const waiting = new Map<string, Set<object>>();

/** Waiters of one process get the lock in the order in which they came. */
export async function waitForLock(name: string, signal: AbortSignal, onWait?: () => void): Promise<Release> {
  const line = waiting.get(name) ?? new Set();
  const turn = {};
  waiting.set(name, line.add(turn));
  try {
    for (let tries = 1; ; tries++) {
      const [first] = line;
      const release = first === turn && (await tryLock(name));
      if (release) return release;
      if (tries === 1) onWait?.();
      await sleep(POLL_MS, undefined, { signal });
    }
  } finally {
    line.delete(turn);
  }
}

function bindName(name: string): Promise<Release> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy()).once('error', reject);
    server.listen(`\0steward-${name}`, () =>
      resolve(() => new Promise((closed) => server.close(() => closed()))),
    );
  });
}

async function lockFile(name: string): Promise<Release> {
  const { O_CREAT, O_RDONLY, O_NONBLOCK } = constants;
  const file = await open(`/tmp/steward-${name}.lock`, O_CREAT | O_RDONLY | O_NONBLOCK | BSD_O_EXLOCK);
  return () => file.close();
}
