import { openTemporalFront } from '@steward/proxy';
import { adminTokenOf } from '../home/keys';
import { LOOPBACK, type ServerPorts } from '../home/ports';

/**
 * Serves Temporal and its UI to the admin at the ports that the home shows. The runner calls the server's own
 * port, so its calls take no longer and do not depend on the supervisor.
 */
export function frontTemporal(home: string, shown: ServerPorts, own: ServerPorts): Promise<() => void> {
  const route = (name: 'temporal' | 'temporalUi') => ({
    listen: { host: LOOPBACK, port: shown[name] },
    target: () => ({ host: LOOPBACK, port: own[name] }),
    tokens: [adminTokenOf(home)],
  });
  return openTemporalFront({ grpc: route('temporal'), ui: route('temporalUi') });
}
