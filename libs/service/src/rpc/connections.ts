import type { Channel } from '@grpc/grpc-js';
import { openChannel } from '@steward/api';
import type { Config } from '../config';

export interface Connections<Connection> {
  /** The connection for the next call. */
  to: (address: string) => Connection;
  close: () => void;
}

export interface ConnectionKind<Connection> {
  open: (address: string) => Connection;
  /** Lets the calls that are under way finish. */
  close: (connection: Connection) => void;
  /** For a kind that does not connect again by itself. */
  isBroken?: (connection: Connection) => boolean;
}

const MAX_AGE_MS = 60_000;

/**
 * A load balancer such as a Kubernetes Service picks a replica for each connection, and gRPC sends all calls
 * over one. So calls take turns on `size` connections, and these are replaced as they age to reach new replicas.
 */
export function connectionPool<Connection>(
  size: number,
  { open, close, isBroken }: ConnectionKind<Connection>,
): Connections<Connection> {
  const pools = new Map<string, { connection: Connection; openedAt: number }[]>();
  const retiring = new Set<Connection>();

  function retire(connection: Connection): void {
    retiring.add(connection);
    // A call that has just taken it may still be waiting to start.
    setTimeout(() => retiring.delete(connection) && close(connection), MAX_AGE_MS).unref();
  }

  return {
    to(address) {
      const pool = pools.get(address) ?? [];
      pools.set(address, pool);
      let next = pool.length < size ? undefined : pool.shift();
      if (next && isBroken?.(next.connection)) next = undefined;
      if (next && size > 1 && Date.now() - next.openedAt > MAX_AGE_MS) {
        retire(next.connection);
        next = undefined;
      }
      next ??= { connection: open(address), openedAt: Date.now() };
      pool.push(next);
      return next.connection;
    },
    close() {
      for (const { connection } of [...pools.values()].flat()) close(connection);
      for (const connection of retiring) close(connection);
      retiring.clear();
    },
  };
}

export function channelPool(config: Config): Connections<Channel> {
  return connectionPool(config.get('STEWARD_CONNECTIONS'), {
    open: openChannel,
    close: (channel) => channel.close(),
  });
}
