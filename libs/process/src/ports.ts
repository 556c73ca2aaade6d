import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';

// Below the range from which systems give ports to outgoing connections, any of which could take one.
const [FIRST, COUNT] = [20_000, 10_000];
let offset = randomInt(COUNT);

/** A loopback port that was free a moment ago. Only a program that asks for that very port can take it first. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < COUNT; tries++) {
    const port = FIRST + (offset++ % COUNT);
    if (await isPortFree(port)) return port;
  }
  throw new Error(`no port from ${FIRST} to ${FIRST + COUNT - 1} is free`);
}

export function isPortFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' || error.code === 'EACCES' ? resolve(false) : reject(error),
    );
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

/** The TCP ports on which something on this machine listens. */
export function listeningPorts(): number[] {
  if (process.platform !== 'linux') {
    const table = execFileSync('/usr/sbin/netstat', ['-an', '-p', 'tcp'], { encoding: 'utf8' });
    return [...table.matchAll(/\.(\d+) +\S+ +LISTEN/g)].map(([, port]) => Number(port));
  }
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter((file) => existsSync(file));
  const rows = tables.flatMap((file) => [...readFileSync(file, 'utf8').matchAll(/:(\w{4}) \w+:0000 0A /g)]);
  return rows.map(([, port = '']) => parseInt(port, 16));
}
