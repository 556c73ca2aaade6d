import {
  connect,
  createServer,
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type Http2Server,
  type OutgoingHttpHeaders,
} from 'node:http2';
import { status } from '@grpc/grpc-js';
import { statusOf } from '@steward/api';
import { failure, forwardCall, refuse, unreachable } from '@steward/proxy';
import { connectionPool } from '@steward/service';
import type { Limit } from './rate-limit';

export interface Upstream {
  name: string;
  address: string;
}

const PING_MS = 20_000;
// In megabytes. Node's default of 10 would refuse new calls while one large message is under way.
const options = { maxSessionMemory: 1024 };

/** Forwards gRPC calls as HTTP/2 streams, without decoding them. `route` gets a call's path. */
export function createGrpcProxy(
  limit: Limit,
  connections: number,
  route: (path: string) => Upstream | undefined,
): {
  server: Http2Server;
  /** Starts a call for a client that does not speak HTTP/2. Undefined if the path is not part of the API. */
  call: (
    headers: OutgoingHttpHeaders & { ':path': string },
  ) => { request: ClientHttp2Stream; upstream: Upstream } | undefined;
  close: () => void;
} {
  const sessions = connectionPool(connections, {
    open: openSession,
    close: (session) => session.close(),
    isBroken: (session) => session.closed || session.destroyed,
  });

  const server = createServer(options).on('stream', (call, headers) => {
    call.on('error', () => call.destroy());
    const path = headers[':path'] ?? '';
    const refusal = !path.startsWith('/grpc.health.') && limit(headers, call.session?.socket.remoteAddress);
    if (refusal) {
      const { details, metadata } = statusOf(refusal);
      return refuse(call, { ...failure(status.RESOURCE_EXHAUSTED, details), ...metadata.toHttp2Headers() });
    }
    const upstream = route(path);
    if (!upstream)
      return refuse(
        call,
        failure(status.UNIMPLEMENTED, `${path.slice(0, 200)} is not part of Steward's API`),
      );
    try {
      forwardCall(call, sessions.to(upstream.address).request(headers), upstream);
    } catch (error) {
      refuse(call, unreachable(upstream, error));
    }
  });
  return {
    server,
    call(headers) {
      const upstream = route(headers[':path']);
      return upstream && { upstream, request: sessions.to(upstream.address).request(headers) };
    },
    close: sessions.close,
  };
}

export type GrpcProxy = ReturnType<typeof createGrpcProxy>;

function openSession(address: string): ClientHttp2Session {
  const session = connect(`http://${address}`, options);
  // Each of its streams reports the failure to its own caller.
  session.on('error', () => session.destroy());
  keepAlive(session);
  return session;
}

/** A service whose machine has gone closes nothing, and its successor is reached only by a new connection. */
function keepAlive(session: ClientHttp2Session): void {
  let isAnswered = true;
  const timer = setInterval(() => {
    if (!isAnswered || session.destroyed) {
      session.destroy(new Error('it does not answer'));
      return;
    }
    // One that is only finishing its calls can send no ping.
    if (session.closed) return;
    isAnswered = false;
    session.ping((error) => (isAnswered = !error));
  }, PING_MS).unref();
  session.once('close', () => clearInterval(timer));
}
