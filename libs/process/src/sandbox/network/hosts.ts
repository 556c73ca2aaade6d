import { isIP } from 'node:net';

/** As a sandbox's host, it leaves the machine's network open. */
export const ANY_HOST = '*';

export interface Host {
  /** In lower case. It may start with `*.`, and an IPv6 address has no brackets. */
  name: string;
  /** Unset means 80 and 443. */
  port?: number;
}

const DEFAULT_PORTS: Record<string, number | undefined> = { 'http:': 80, 'https:': 443, 'ssh:': 22 };
const LOCALHOST = ['localhost', '127.0.0.1', '::1', '0.0.0.0', '::'];

/** Reads `host`, `host:port`, `*.domain` or a URL. */
export function parseHost(text: string): Host | undefined {
  const [, wildcard = '', rest = ''] = /^(\*\.)?(.*)$/s.exec(text.trim()) ?? [];
  const url = /\s/.test(rest) ? null : URL.parse(rest.includes('://') ? rest : `tcp://${rest}`);
  // Only the web's schemes have their hosts normalised.
  const name = url && URL.parse(`http://${url.hostname}`)?.hostname.replace(/^\[|[\].]$/g, '');
  if (!name || !(isHostName(name) || isIP(name)) || url.port === '0') return undefined;
  if (wildcard && (isIP(name) || !name.includes('.'))) return undefined;
  // An address with a path is a range of addresses.
  if (url.protocol === 'tcp:' && isIP(name) && url.pathname.length > 1) return undefined;
  return { name: wildcard + name, port: url.port ? Number(url.port) : DEFAULT_PORTS[url.protocol] };
}

export function formatHost({ name, port }: Host): string {
  return `${name.includes(':') ? `[${name}]` : name}${port === undefined ? '' : `:${port}`}`;
}

export function isHostName(name: string): boolean {
  return name.length <= 253 && /^(\w[\w-]*\.)*\w[\w-]*$/.test(name);
}

export function isLoopback(name: string): boolean {
  return LOCALHOST.includes(name) || name.endsWith('.localhost') || /^127(\.\d+){3}$/.test(name);
}

export function portsOf({ port }: Host): number[] {
  return port === undefined ? [80, 443] : [port];
}

/** Where a connection to this name goes, if one of the hosts allows it: on this port, or else on some port. */
export function destinationOf(hosts: Host[], name: string, port?: number): string | undefined {
  for (const host of hosts.filter((it) => port === undefined || portsOf(it).includes(port))) {
    if (host.name === name || (host.name.startsWith('*.') && name.endsWith(host.name.slice(1)))) return name;
    if (LOCALHOST.includes(host.name) && LOCALHOST.includes(name)) return host.name;
  }
  return undefined;
}

/** Whether a list of hosts now allows one that a sandbox refused. */
export function allowsHost(allowed: string[], refused: string): boolean {
  const [hosts, host] = [allowed.flatMap((text) => parseHost(text) ?? []), parseHost(refused)];
  return (
    allowed.includes(ANY_HOST) ||
    (host !== undefined && destinationOf(hosts, host.name, host.port) !== undefined)
  );
}

/** Names refused hosts, with the command that allows them. */
export function describeRefusal(hosts: string[]): string {
  const flags = hosts.map((host) => `--allow-host ${host.startsWith('[') ? `'${host}'` : host}`);
  const them = hosts.length > 1 ? 'them' : 'it';
  return `The sandbox refused ${hosts.join(', ')}. To allow ${them}: steward project set ${flags.join(' ')}`;
}
