import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer as createHttp2Server, type ClientHttp2Session } from 'node:http2';
import type { Server, Socket } from 'node:net';
import { failure, forwardCall, refuse, unreachable } from './grpc';
import { forwardRequest, sendText } from './http';

interface Address {
  host: string;
  port: number;
}

interface Route {
  listen: Address;
  /** Asked for each time, since a server whose port is taken moves. */
  target: () => Address;
  /** Any of these is a login. */
  tokens: string[];
}

const UNAUTHENTICATED = 16;
const temporal = { name: 'Temporal' };
// In megabytes. Node's default of 10 would refuse new calls while one large message is under way.
const options = { maxSessionMemory: 1024 };

/** Puts a login before Temporal's development server and its UI, which can have none. Returns what closes it. */
export async function openTemporalFront({ grpc, ui }: { grpc: Route; ui: Route }): Promise<() => void> {
  const servers: [Server, Address][] = [
    [grpcFront(grpc), grpc.listen],
    [uiFront(ui), ui.listen],
  ];
  const sockets = new Set<Socket>();
  function close(): void {
    for (const [server] of servers) server.close();
    for (const socket of sockets) socket.destroy();
  }
  try {
    for (const [server, address] of servers) {
      server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
      await once(server.listen(address), 'listening');
    }
  } catch (error) {
    close();
    throw error;
  }
  return close;
}

function grpcFront({ target, tokens }: Route): Server {
  const isLogin = loginCheck(tokens);
  return createHttp2Server(options).on('session', (client) => {
    // One connection for each client, so that the server notices when a worker has gone.
    let onward: ClientHttp2Session | undefined;
    client.once('close', () => onward?.destroy());
    client.on('stream', (call, { authorization, ...headers }) => {
      call.on('error', () => call.destroy());
      if (!isLogin(authorization))
        return refuse(call, failure(UNAUTHENTICATED, "give Steward's admin token as the API key"));
      try {
        const { host, port } = target();
        if (!onward || onward.closed || onward.destroyed)
          // Each of its streams reports a failure to its own caller.
          onward = connect(`http://${host}:${port}`, options).on('error', () => undefined);
        forwardCall(call, onward.request(headers), temporal);
      } catch (error) {
        refuse(call, unreachable(temporal, error));
      }
    });
  });
}

/** A browser sends a Basic login only to this port, where a cookie would go to every port of the host. */
function uiFront({ target, tokens }: Route): Server {
  const isLogin = loginCheck(tokens);
  return createHttpServer((request, response) => {
    const { authorization, ...headers } = request.headers;
    if (headers.origin !== undefined && URL.parse(headers.origin)?.host !== headers.host) {
      sendText(response, 403, 'web pages of other origins may not call the Temporal UI');
    } else if (isLogin(authorization)) {
      forwardRequest(request, response, { ...temporal, ...target(), headers });
    } else {
      response.setHeader('www-authenticate', 'Basic realm="Any name, and the admin token of Steward"');
      sendText(
        response,
        401,
        "Log in with any name, and Steward's admin token as the password. A local stack's is in the file `token` of the home that `steward status` names.",
      );
    }
  });
}

/** Takes a token as a bearer's or as a password. Hashes are compared, which leaks nothing. */
function loginCheck(tokens: string[]): (authorization: string | undefined) => boolean {
  const hash = (token: string) => createHash('sha256').update(token).digest('hex');
  const hashes = tokens.map(hash);
  return (authorization = '') => {
    const [, scheme = '', value = ''] = /^(Bearer|Basic) +(.+)$/i.exec(authorization) ?? [];
    const given = /basic/i.test(scheme)
      ? Buffer.from(value, 'base64')
          .toString()
          .replace(/^[^:]*:/, '')
      : value;
    return hashes.includes(hash(given.trim()));
  };
}
