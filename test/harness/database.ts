import { afterAll } from '@jest/globals';
import { MongoClient } from 'mongodb';
import type { Lease } from './stack-pool';

/** Returns what gives a collection of one service's database, for what the API cannot show or do. */
export function useDatabase(stack: Lease) {
  let client: MongoClient | undefined;
  afterAll(() => client?.close());
  return (service: string, name: string) => {
    client ??= new MongoClient(stack.servers.env.STEWARD_MONGODB_URL, { ignoreUndefined: true });
    return client
      .db(`steward_${service.replaceAll('-', '_')}`)
      .collection<{ _id: string; [field: string]: unknown }>(name);
  };
}
