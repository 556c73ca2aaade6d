import type { ChildProcess } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { EventEmitter, once } from 'node:events';
import { createServer, isIP, type Server, type Socket } from 'node:net';
import { getSystemErrorName } from 'node:util';
import { shellQuote } from '../../tools/run-tool';
import { splice, type Firewall } from './firewall';
import { destinationOf, isLoopback, portsOf } from './hosts';
import { createProxy, proxyVariables } from './proxy';
import { createResolver } from './resolver';

// A sandbox on Linux has a network namespace with loopback alone. Before its command starts, a script in it makes
// sockets and hands them to this process, which listens on them: as the name server, and on the allowed hosts' ports.
// So programs need no proxy settings, and no relay stays running. The sockets come unbound, since only the namespace's
// owner may bind a low port, and Node has no public way to make such a socket.
const HAND_OVER = `
const { TCP, constants } = process.binding('tcp_wrap');
const udp = new (process.binding('udp_wrap').UDP)();
udp.bind('192.0.2.1', 0, 0);
process.send({}, udp);
for (const port of process.argv.slice(1).map(Number)) {
  const tcp = new TCP(constants.SERVER);
  tcp.bind6('100::', 0, 0);
  const isDual = tcp.fd >= 0;
  if (!isDual) tcp.bind('192.0.2.1', 0);
  process.send({ port, isDual }, tcp);
}
process.on('disconnect', () => process.exit(1));
process.on('message', (problem) => (problem && console.error(problem), process.exit(problem ? 1 : 0)));`;

// No socket of this machine's network may enter the sandbox, which could connect it anywhere. So for a published port
// this script keeps a spare connection to us, and joins it to that port once we have written to it.
const PUBLISH = `
const { connect } = require('net');
const [tunnel, port] = process.argv.slice(1).map(Number);
(function offer() {
  const outer = connect(tunnel, '127.0.0.1').on('error', () => {});
  outer.once('data', (first) => {
    const inner = connect(port, '127.0.0.1').on('error', () => outer.destroy());
    inner.write(first);
    outer.on('close', () => inner.destroy()).pipe(inner).pipe(outer);
    offer();
  });
})();`;

// Ports that no service has been assigned, and that the command itself cannot take.
const [PROXY_PORT, TUNNEL_PORT] = [1001, 1002];

interface UnboundSocket {
  bind(address: string, port: number, flags: number): number;
  bind6(address: string, port: number, flags: number): number;
  close(): void;
}

/** Joins a new network namespace to the allowed hosts. `channel` is the descriptor of the child's IPC channel. */
export function namespaceNetwork(
  firewall: Firewall,
  env: NodeJS.ProcessEnv,
  channel: number,
  publish?: number,
) {
  const resolver = createResolver(firewall);
  const servers = new Map(firewall.hosts.flatMap(portsOf).map((port) => [port, relay(port)]));
  // An address is not looked up, and the namespace has no route to it.
  const needsProxy = firewall.hosts.some(({ name }) => isIP(name) && !isLoopback(name));
  if (needsProxy) servers.set(PROXY_PORT, createProxy(firewall));
  if (publish) servers.set(TUNNEL_PORT, tunnel(firewall, publish));

  function relay(port: number): Server {
    return createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      const address = firewall.track(client).localAddress?.replace(/^::ffff:/, '') ?? '';
      const name = resolver.names.get(address);
      const reset = () => {
        if (!client.destroyed) client.resetAndDestroy();
      };
      // The rest of loopback is the command's own.
      if (!name && !destinationOf(firewall.hosts, address, port)) return reset();
      firewall
        .connect(name ?? address, port)
        .then((server) => (server ? splice(client, server) : reset()), reset);
    });
  }

  /** Returns the system's error code, or 0. */
  function listen(socket: UnboundSocket, { port, isDual }: { port?: number; isDual?: boolean }): number {
    const server = servers.get(port ?? 0);
    const code = !port
      ? socket.bind('127.0.0.1', 53, 0)
      : isDual
        ? socket.bind6('::', port, 0)
        : socket.bind('0.0.0.0', port, 0);
    if (code !== 0) socket.close();
    else if (server) {
      server.on('error', () => undefined).listen(socket);
      firewall.onClose(() => server.close());
    } else {
      const udp = createSocket('udp4', (query, from) => {
        const answer = resolver.answer(query);
        if (answer && from.port > 0) udp.send(answer, from.port, from.address);
      });
      udp.on('error', () => undefined).bind(socket as object);
      firewall.onClose(() => udp.close());
    }
    return code;
  }

  // Reading the extra certificates would take most of the script's time.
  const node = `unset NODE_OPTIONS NODE_EXTRA_CA_CERTS; exec ${shellQuote(process.execPath)} --no-deprecation -e`;
  const prelude = [
    `(${node} ${shellQuote(HAND_OVER)} ${[...servers.keys()].join(' ')}) </dev/null || exit`,
    `exec ${channel}>&-; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE`,
    ...(publish
      ? [
          `until (${node} ${shellQuote(PUBLISH)} ${TUNNEL_PORT} ${publish}); do sleep 1; done >/dev/null 2>&1 &`,
        ]
      : []),
  ];
  return {
    names: resolver.names,
    /** Lines of shell to run in the sandbox before the command. */
    prelude,
    env: needsProxy ? proxyVariables(PROXY_PORT, env) : {},
    attach(child: ChildProcess): void {
      let [awaited, problem] = [servers.size + 1, ''];
      child.on('message', (message, socket) => {
        const code = listen(socket as unknown as UnboundSocket, message as object);
        if (code !== 0) problem = `its network could not be joined (${getSystemErrorName(code)})`;
        if (--awaited === 0) child.send(problem, () => undefined);
      });
    },
  };
}

/** Listens on a port of this machine's loopback, and returns the server for the sandbox's spare connections. */
function tunnel(firewall: Firewall, port: number): Server {
  const spares: Socket[] = [];
  const offers = new EventEmitter().setMaxListeners(0);
  async function join(client: Socket): Promise<void> {
    // A spare is replaced only once it has been written to.
    await once(client, 'readable');
    if (client.readableLength === 0) throw new Error('the client said nothing');
    while (spares.length === 0) await once(offers, 'spare');
    const [spare] = spares.splice(0, 1);
    if (spare) splice(client, spare);
  }
  const outside = createServer((client) => void join(firewall.track(client)).catch(() => client.destroy()));
  outside.on('error', () => undefined).listen(port, '127.0.0.1');
  firewall.onClose(() => outside.close());
  return createServer((spare) => {
    // There is one at a time, so an earlier one is that of a script that was killed.
    spares.pop()?.destroy();
    spares.push(firewall.track(spare));
    offers.emit('spare');
  });
}
