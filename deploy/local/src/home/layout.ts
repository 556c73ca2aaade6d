import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

export function layout(home: string) {
  const at = (...parts: string[]) => join(resolve(home), ...parts);
  return {
    root: at(),
    address: at('address'),
    ports: at('ports.json'),
    adminToken: at('token'),
    version: at('version'),
    service: at('service.json'),
    keys: at('keys'),
    serviceToken: at('keys', 'service-token'),
    natsPassword: at('keys', 'nats-password'),
    secretKey: at('keys', 'secret-key'),
    data: at('data'),
    tools: at('tools'),
    servers: at('servers'),
    logs: at('logs'),
    run: at('run'),
    lock: at('run', 'lock'),
    state: at('run', 'state.json'),
    records: at('run', 'processes'),
  };
}

/** The log of the supervisor and the services, in JSON lines. When full it is renamed and begun anew. */
export function logPath(home: string): string {
  return join(layout(home).logs, 'steward.log');
}

export function privateFolders(home: string): string[] {
  const { keys, data, tools, servers, logs, run } = layout(home);
  return [keys, data, tools, servers, logs, run];
}

export function createHome(home: string): void {
  try {
    for (const folder of privateFolders(home)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    const advice = 'Set STEWARD_HOME to a folder that you can write to.';
    throw new Error(`cannot use ${home} as the home: ${(cause as Error).message}. ${advice}`, { cause });
  }
}
