import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { splice, type Firewall } from './firewall';
import { parseHost } from './hosts';

const OWN_LOOPBACK = 'localhost,127.0.0.1,::1';

/** An HTTP proxy to the allowed hosts, for where a command cannot be led to them by their names. */
export function createProxy(firewall: Firewall): Server {
  /** A socket, or the status with which to answer. */
  async function open(address = '') {
    const { name, port = 0 } = parseHost(address) ?? {};
    if (name === undefined) return 400;
    return (await firewall.connect(name, port).catch(() => 502)) ?? 403;
  }

  async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers, url = '' } = incoming;
    const { pathname, search } = new URL(url);
    const socket = await open(url);
    if (typeof socket === 'number') return void response.writeHead(socket).end();
    response.once('close', () => socket.destroy());
    const outgoing = request({ createConnection: () => socket, method, headers, path: pathname + search });
    incoming.pipe(outgoing.on('error', () => response.destroy()));
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
    await pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
  }

  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    forward(incoming, response).catch(() => response.destroy());
  });
  server.on('connection', firewall.track).on('connect', ({ url }, client, head) => {
    void open(url).then((socket) => {
      if (typeof socket === 'number') return void client.end(`HTTP/1.1 ${socket} Not connected\r\n\r\n`);
      client.write('HTTP/1.1 200 Connected\r\n\r\n');
      socket.write(head);
      splice(client, socket);
    });
  });
  firewall.onClose(() => server.close());
  return server;
}

/** The variables by which programs find a proxy on this port of loopback. */
export function proxyVariables(port: number, { JAVA_TOOL_OPTIONS }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const url = `http://127.0.0.1:${port}`;
  const forJava = ['http', 'https'].map((it) => `-D${it}.proxyHost=127.0.0.1 -D${it}.proxyPort=${port}`);
  const forMaven = '-Daether.connector.http.useSystemProperties=true';
  return {
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url },
    ...{ NO_PROXY: OWN_LOOPBACK, no_proxy: OWN_LOOPBACK, NODE_USE_ENV_PROXY: '1' },
    JAVA_TOOL_OPTIONS: [...forJava, forMaven, JAVA_TOOL_OPTIONS ?? ''].join(' ').trim(),
  };
}
