import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin, type Mount } from './view';

export const SEATBELT = '/usr/bin/sandbox-exec';

/** What a command may connect to. macOS cannot give it a loopback of its own, so some ports are closed to it instead. */
export type SeatbeltNetwork = 'open' | 'none' | { closedPorts: number[] };

// Users and groups, logging, certificates, file events and the network's settings. Not the keychain or the launcher.
const SERVICES = [
  'system.opendirectoryd.libinfo',
  'system.opendirectoryd.membership',
  'system.logger',
  'system.notification_center',
  'logd',
  'bsd.dirhelper',
  'trustd.agent',
  'FSEvents',
  'PowerManagement.control',
  'SystemConfiguration.configd',
];
const NAME_SERVICES = ['SystemConfiguration.DNSConfiguration', 'networkd'];
const DEVICES = ['null', 'zero', 'random', 'urandom', 'tty', 'ptmx', 'dtracehelper'];

const quote = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;
const lookUp = (names: string[]) =>
  `(allow mach-lookup ${names.map((name) => `(global-name "com.apple.${name}")`).join(' ')})`;

const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork ipc-posix-shm ipc-posix-sem pseudo-tty system-socket file-read-metadata)',
  '(allow process-info* signal (target same-sandbox))',
  '(allow sysctl-read)',
  // It holds other processes' arguments and environment.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  lookUp(SERVICES),
  '(allow file-read* (literal "/"))',
  // The system's `mktemp` and the programs behind `xcrun` ignore TMPDIR.
  String.raw`(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/tmp\."))`,
  '(allow file-read* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db"))',
  `(allow file-read* file-write* file-ioctl (subpath "/dev/fd") ${DEVICES.map((name) => `(literal "/dev/${name}")`).join(' ')})`,
  '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))',
];

/** A profile for `sandbox-exec`, in which the last rule that matches decides. */
export function seatbeltProfile(view: Mount[], network: SeatbeltNetwork, cwd = '/'): string {
  // A mapped folder stays where it is, so its rule goes by that path.
  const placed = view.map((it) => ('from' in it ? { ...it, path: it.from } : it));
  const files = placed.sort((a, b) => a.path.length - b.path.length).flatMap(fileRules);
  // Some programs list each folder above their own.
  const above = ancestorsOf(cwd).map((path) => `(allow file-read-data (literal ${quote(path)}))`);
  return [...BASE, ...files, ...above, ...networkRules(network)].join('\n');
}

function ancestorsOf(path: string): string[] {
  return dirname(path) === '/' ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

function fileRules({ kind, path }: Mount): string[] {
  const within = `(subpath ${quote(path)})`;
  if (kind === 'link') return [];
  if (kind === 'hidden' || kind === 'private') return [`(deny file-read-data file-write* ${within})`];
  if (kind === 'readable')
    return [`(allow file-read* file-read-data ${within})`, `(deny file-write* ${within})`];
  return [
    `(allow file-read* file-read-data file-write* ${within})`,
    // As a mount point on Linux, it cannot be swapped for a link.
    `(deny file-write-unlink (literal ${quote(path)}))`,
    `(allow network-bind (local unix-socket ${within}))`,
    `(allow network-outbound (remote unix-socket ${within}))`,
  ];
}

function networkRules(network: SeatbeltNetwork): string[] {
  if (network === 'none') return [];
  const listen = '(allow network-bind network-inbound (local ip "*:*"))';
  if (network === 'open') {
    const anywhere = '(remote ip "*:*") (literal "/private/var/run/mDNSResponder")';
    return [listen, `(allow network-outbound ${anywhere})`, lookUp(NAME_SERVICES)];
  }
  return [
    listen,
    '(allow network-outbound (remote ip "localhost:*"))',
    ...network.closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ];
}

/** Nothing can be mounted, so the folder that stands for the home gets a link to each thing that is shown in the real one. */
export function linkIntoHome(folder: string, home: string, view: Mount[]): void {
  const shown = view.filter(({ kind, path }) => kind !== 'hidden' && path !== home && isWithin(path, home));
  for (const entry of shown) {
    const link = join(folder, relative(home, entry.path));
    const isBeneathAnother = shown.some(({ path }) => path !== entry.path && isWithin(entry.path, path));
    if (isBeneathAnother || lstatSync(link, { throwIfNoEntry: false })?.isDirectory()) continue;
    mkdirSync(dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync('from' in entry ? entry.from : entry.path, link);
  }
  // Likewise in a folder that stands for another, in place of an empty folder that would be the mount point.
  const standIns = view.flatMap((it) => ('from' in it && it.path !== home ? [it] : []));
  for (const { path, from } of standIns) {
    const around = standIns.findLast((it) => it.path !== path && isWithin(path, it.path));
    const link = around && join(around.from, relative(around.path, path));
    if (!link || !lstatSync(link, { throwIfNoEntry: false })?.isDirectory() || readdirSync(link).length > 0)
      continue;
    rmdirSync(link);
    symlinkSync(from, link);
  }
}
