import { afterAll } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import type { Lease } from './stack-pool';

/** Returns what gives a client of the stack's Temporal, for what people see and do in its UI. */
export function useTemporal(stack: Lease) {
  let connection: Connection | undefined;
  afterAll(() => connection?.close());
  return () => {
    connection ??= Connection.lazy({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
    return new Client({ connection }).workflow;
  };
}
