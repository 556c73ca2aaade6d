import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll } from '@jest/globals';
import { clientsOf } from './clients';
import { startStack, type Stack, type StackOptions } from './stack';
import type { Lease } from './stack-pool';

export { isAlive, noteProcess, pidOf } from './pids';
export { cleanEnv, root, run, stewardBin } from './programs';
export { waitFor, type TestProject } from './project';
export { repository } from './repository';
export { sandboxFallback, sandboxFallbackFlags, sandboxModes } from './sandbox';
export { startStack, type Stack } from './stack';
export { until } from './until';

const SET_UP_TIMEOUT_MS = 400_000;

/** For `describe.each`. */
export const deployments: [string, StackOptions][] = [
  ['in one process', {}],
  ['with each service in its own process and two runners', { split: true }],
];

/** One stack for the tests of the enclosing file or `describe`. It is filled in before the first of them runs. */
export function useStack(options?: StackOptions) {
  const stack: Partial<Stack> = {};
  beforeAll(async () => {
    Object.assign(stack, await startStack(options));
  }, SET_UP_TIMEOUT_MS);
  afterAll(() => stack.stop?.());
  return stack as Stack;
}

/**
 * A cluster for the enclosing file, on a stack that other files use at the same time. It has the default
 * settings and gives no way to its processes. A file that needs more calls `useStack`.
 */
export function useCluster() {
  const stack = {} as Lease & ReturnType<typeof clientsOf>;
  let socket: Socket | undefined;
  beforeAll(async () => {
    socket = connect(process.env.STEWARD_TEST_POOL!);
    const [line] = await once(createInterface({ input: socket }), 'line');
    const { error, ...lease } = JSON.parse(line);
    if (error) throw new Error(error);
    Object.assign(stack, lease, clientsOf(lease));
  }, SET_UP_TIMEOUT_MS);
  afterAll(() => {
    if ('address' in stack) stack.closeClients();
    socket?.destroy();
  });
  return stack;
}
