import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { getProxyForUrl } from 'proxy-from-env';
import {
  describeRefusal,
  destinationOf,
  formatHost,
  isHostName,
  isLoopback,
  parseHost,
  type Host,
} from './hosts';

export type Firewall = ReturnType<typeof createFirewall>;

const MOST_REFUSALS = 20;

/** Makes one command's connections for it, to the allowed hosts only. `tell` hears once of each that it does not make. */
export function createFirewall(
  allowed: string[],
  tell: (sentence: string) => void,
  unreported: string[] = [],
) {
  const hosts = allowed.flatMap((text) => parseHost(text) ?? []);
  const refused = new Set<string>();
  const unreached = new Set<string>();
  const closers = new Set<() => void>();
  let isClosed = false;

  function refuse({ name, port }: Host): void {
    const isWeb = (port === 80 || port === 443) && !isLoopback(name) && !destinationOf(hosts, name);
    const text = formatHost({ name, port: isWeb ? undefined : port });
    if (unreported.includes(text)) return;
    // The command chose the name, which people are offered to paste into a shell.
    if (refused.has(text) || refused.size >= MOST_REFUSALS || !isHostName(name.replaceAll(':', '0'))) return;
    refused.add(text);
    tell(describeRefusal([text]));
  }

  function onClose(close: () => void): void {
    if (isClosed) close();
    else closers.add(close);
  }

  function track<Stream extends Duplex>(socket: Stream): Stream {
    const close = () => void socket.destroy();
    onClose(close);
    return socket.on('error', close).once('close', () => closers.delete(close));
  }

  return {
    hosts,
    refused,
    refuse,
    onClose,
    /** Has the socket end with the firewall. */
    track,
    /** Undefined if the host is refused. Throws if it cannot be reached. */
    async connect(name: string, port: number): Promise<Socket | undefined> {
      const host = destinationOf(hosts, name, port);
      if (host === undefined) {
        refuse({ name, port });
        return undefined;
      }
      const giveUp = new AbortController();
      const abort = () => giveUp.abort();
      onClose(abort);
      try {
        return track(await dial(host, port, giveUp.signal));
      } catch (error) {
        // The command itself sees no more than a reset.
        const address = formatHost({ name, port });
        const { code, message } = error as NodeJS.ErrnoException;
        if (!isClosed && !unreached.has(address) && unreached.size < MOST_REFUSALS)
          tell(`The runner could not connect the sandbox to ${address}: ${code ?? message}.`);
        unreached.add(address);
        throw error;
      } finally {
        closers.delete(abort);
      }
    },
    close(): void {
      isClosed = true;
      for (const close of closers) close();
      closers.clear();
    },
  };
}

/** Passes bytes both ways. Each direction ends by itself, and a fault ends both. */
export function splice(one: Duplex, other: Duplex): void {
  if (one.destroyed || other.destroyed) {
    one.destroy();
    other.destroy();
    return;
  }
  one.on('error', () => other.destroy()).pipe(other);
  other.on('error', () => one.destroy()).pipe(one);
}

/** Through the proxy that this process's own environment names, if it does. */
async function dial(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const address = formatHost({ name: host, port });
  const proxy = !isLoopback(host) && getProxyForUrl(`${port === 80 ? 'http' : 'https'}://${address}`);
  if (!proxy) {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true, signal });
    await once(socket, 'connect');
    return socket;
  }
  const { protocol, origin, username, password } = new URL(proxy);
  if (!/^https?:$/.test(protocol))
    throw new Error(`its proxy must speak HTTP, and not ${protocol.slice(0, -1)}`);
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  const headers = { host: address, ...(username && { 'proxy-authorization': `Basic ${login}` }) };
  const request = protocol === 'https:' ? httpsRequest : httpRequest;
  const asked = request(origin, { method: 'CONNECT', path: address, headers, signal }).end();
  const [{ statusCode }, socket, head] = (await once(asked, 'connect')) as [
    { statusCode: number },
    Socket,
    Buffer,
  ];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`its proxy answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}
