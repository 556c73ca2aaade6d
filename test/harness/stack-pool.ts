import { mkdir } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { StackAccess } from './clients';
import type { Servers } from './servers';
import { startStack, type Stack } from './stack';

/** Every project and cluster adds to a stack's sweeps for good, so a stack takes only so many files. */
const FILES_A_STACK = 6;

export type Lease = StackAccess & { servers: Pick<Servers, 'env'> };

interface Shared {
  starting: Promise<Stack>;
  stopping?: Promise<void>;
  given: number;
  inUse: number;
}

/** The stacks that a run's test files share. Each starts for its first file, and stops after its last. */
export function createStackPool() {
  const stacks: Shared[] = [];
  const stop = (shared: Shared) =>
    (shared.stopping ??= shared.starting.then(
      (stack) => stack.stop(),
      () => undefined,
    ));

  function withRoom(): Shared {
    const last = stacks.at(-1);
    if (last && !last.stopping && last.given < FILES_A_STACK) return last;
    stacks.push({ starting: startStack(), given: 0, inUse: 0 });
    return stacks.at(-1)!;
  }

  async function lease(shared: Shared): Promise<Lease> {
    const cluster = `file-${++shared.given}`;
    const { address, token, servers, ...stack } = await shared.starting;
    const dir = join(stack.dir, cluster);
    await mkdir(join(dir, 'home'), { recursive: true });
    return { dir, address, token, cluster, servers: { env: servers.env } };
  }

  return {
    /** Answers with a new cluster, as one line of JSON. It is in use until the socket closes. */
    serve(socket: Socket) {
      const shared = withRoom();
      shared.inUse++;
      socket.resume().on('close', () => {
        // A fault in stopping is thrown when the pool stops.
        if (--shared.inUse === 0) stop(shared).catch(() => undefined);
      });
      void lease(shared)
        .catch((error) => ({ error: String(error) }))
        .then((answer) => socket.write(`${JSON.stringify(answer)}\n`));
    },
    stop: () => Promise.all(stacks.map(stop)),
  };
}
