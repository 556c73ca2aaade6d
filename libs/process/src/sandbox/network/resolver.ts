import { mkdirSync, readFileSync, renameSync, writeFileSync, existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { decode, encode, RECURSION_AVAILABLE, RECURSION_DESIRED, type Packet } from 'dns-packet';
import type { Firewall } from './firewall';
import { destinationOf, isLoopback } from './hosts';

const NO_SUCH_NAME = 3;
const MOST_NAMES = 0xffff;
const written = new Set<string>();

/** A sandbox's name server. Each allowed name gets a loopback address of its own, by which its connections are known. */
export function createResolver(firewall: Firewall) {
  const addresses = new Map<string, string>();
  const names = new Map<string, string>();

  function addressOf(name: string): string | undefined {
    if (destinationOf(firewall.hosts, name) === undefined) return isOwn(name) ? '127.0.0.1' : undefined;
    if (!addresses.has(name) && addresses.size < MOST_NAMES) {
      const number = addresses.size + 1;
      const address = `127.128.${number >> 8}.${number & 0xff}`;
      addresses.set(name, address);
      names.set(address, name);
    }
    return addresses.get(name);
  }

  function answer({ id, questions = [] }: Packet): Buffer {
    const { name, type } = questions[0] ?? { name: '', type: 'TXT' };
    const data = addressOf(name.toLowerCase());
    // Tests look up such a name to see it fail, as it does everywhere.
    if (!data && (type === 'A' || type === 'AAAA') && !/\.invalid$/i.test(name))
      firewall.refuse({ name: name.toLowerCase() });
    const flags = RECURSION_DESIRED | RECURSION_AVAILABLE | (data ? 0 : NO_SUCH_NAME);
    const answers = data && type === 'A' ? [{ type, name, data, ttl: 3600 }] : [];
    return encode({ type: 'response', id, flags, questions, answers });
  }

  return {
    /** The allowed names that have been looked up, by the addresses that they were given. */
    names,
    /** Undefined for what is no query. */
    answer(query: Buffer): Buffer | undefined {
      try {
        return answer(decode(query));
      } catch {
        return undefined;
      }
    },
  };
}

/** Whether the name stands for loopback on this machine, as it then does in a sandbox. */
function isOwn(name: string): boolean {
  const lines = existsSync('/etc/hosts') ? readFileSync('/etc/hosts', 'utf8').toLowerCase().split('\n') : [];
  const entries = lines.map((line) => line.replace(/#.*/, '').trim().split(/\s+/));
  return (
    isLoopback(name) || entries.some(([at = '', ...all]) => /^(127\.|::1$)/.test(at) && all.includes(name))
  );
}

/** Writes the files that send a sandbox's look-ups to its name server, and gives them by the paths that they stand for. */
export function resolverFiles(folder: string): Record<string, string> {
  const texts = {
    'resolv.conf': 'nameserver 127.0.0.1\nsearch .\n',
    hosts: `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`,
  };
  const files = Object.entries(texts).map(([name, text]) => {
    const file = join(folder, name);
    if (!written.has(file) || !existsSync(file)) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(`${file}.partial`, text);
      renameSync(`${file}.partial`, file);
      written.add(file);
    }
    return [`/etc/${name}`, file] as const;
  });
  return Object.fromEntries(files);
}
