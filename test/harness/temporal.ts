import { afterAll } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import type { Stack } from './stack';

/** Returns what gives a client of the stack's Temporal, for what people see and do in its UI. */
export function useTemporal(stack: Stack) {
  let connection: Connection | undefined;
  afterAll(() => connection?.close());
  return () => {
    connection ??= Connection.lazy({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
    return new Client({ connection }).workflow;
  };
}
