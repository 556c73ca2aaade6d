import { get } from 'node:http';
import { connect } from 'node:net';
import { LOOPBACK, type ServerPorts } from '../home/ports';
import type { ServerName } from '../install/catalog';

const ANSWER_WITHIN_MS = 2000;
/** The services wait for their own probes of the servers before they answer. */
const HEALTH_WITHIN_MS = 4000;

export interface ComponentHealth {
  name: string;
  healthy: boolean;
  problems: string[];
}

/**
 * Throws unless the server answers. Connecting proves nothing, since the kernel accepts connections
 * for a frozen process too.
 */
export async function probeServer(name: ServerName, ports: ServerPorts, token?: string): Promise<void> {
  switch (name) {
    case 'mongodb':
      // It answers HTTP with a note that this is the wrong protocol, which spares loading a driver.
      return expectReply(ports.mongodb, 'GET / HTTP/1.0\r\nAccept: */*\r\n\r\n');
    case 'nats':
      return expectReply(ports.nats, '');
    case 'temporal': {
      // The UI passes this on to the server.
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      const { status } = await httpGet(
        ports.temporalUi,
        '/api/v1/namespaces/default',
        ANSWER_WITHIN_MS,
        headers,
      );
      if (status !== 200) throw new Error(`answers with HTTP ${status}`);
    }
  }
}

/** Asks the gateway how each service is. Throws if there is no answer. */
export async function probeServices(
  port: number,
): Promise<{ healthy: boolean; services: ComponentHealth[]; warnings: string[] }> {
  const { status, body } = await httpGet(port, '/healthz', HEALTH_WITHIN_MS);
  if (status !== 200 && status !== 503) throw new Error(`answers /healthz with HTTP ${status}`);
  const { services, warnings = [] } = JSON.parse(body) as {
    services: ComponentHealth[];
    warnings?: string[];
  };
  return { healthy: status === 200, services, warnings };
}

function expectReply(port: number, request: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = connect({ port, host: LOOPBACK, timeout: ANSWER_WITHIN_MS });
    socket.write(request);
    socket.once('data', () => {
      resolve();
      socket.destroy();
    });
    socket.once('timeout', () => socket.destroy(silence(ANSWER_WITHIN_MS)));
    socket.on('error', reject).once('close', () => reject(new Error('closes connections without an answer')));
  });
}

function httpGet(
  port: number,
  path: string,
  timeout: number,
  headers = {},
): Promise<{ status: number; body: string }> {
  return new Promise((resolve, reject) => {
    const request = get({ host: LOOPBACK, port, path, headers, timeout, agent: false }, (response) => {
      let body = '';
      response.setEncoding('utf8').on('data', (chunk: string) => (body += chunk));
      response.on('error', reject).once('end', () => resolve({ status: response.statusCode ?? 0, body }));
    });
    request.on('error', reject).once('timeout', () => request.destroy(silence(timeout)));
  });
}

function silence(ms: number): Error {
  return new Error(`does not answer within ${ms / 1000}s`);
}
