import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { run } from '../harness/programs';

const DOMAINS = ['anthropic.com', 'claude.com', 'openai.com', 'opencode.ai', 'services.ai.azure.com'];
const NAMES = ['chatgpt.com', 'opencode.ai', ...DOMAINS.map((domain) => `*.${domain}`)];

const jwt = (claims: object) =>
  [{ alg: 'none' }, claims, 'unsigned']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');

export const openaiToken = (expiresAt: number) =>
  jwt({
    exp: Math.floor(expiresAt / 1000),
    'https://api.openai.com/auth': { chatgpt_account_id: 'account', chatgpt_plan_type: 'plus' },
  });

/**
 * Stands in for the providers' own servers, on loopback, as the proxy through which a sandbox makes its connections.
 * It refreshes a token once, as they do, and finds every other request malformed.
 */
export async function startInternet(dir: string) {
  const openssl = (words: string) => run('openssl', words.split(' '), { cwd: dir });
  const newKey = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
  writeFileSync(join(dir, 'names'), `subjectAltName=${NAMES.map((name) => `DNS:${name}`).join()}`);
  await openssl(`req -x509 ${newKey} -keyout ca.key -out ca.pem -subj /CN=authority`);
  await openssl(`req ${newKey} -keyout key.pem -out request -subj /CN=server`);
  await openssl('x509 -req -in request -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem');

  const fresh = openaiToken(Date.now() + 86_400_000);
  const state = {
    /** Every host that a sandbox let through. */
    hosts: new Set<string>(),
    /** The hosts that were shown the refreshed token. */
    authorized: new Set<string>(),
    refreshes: 0,
  };
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(dir, name)));
  async function respond(request, response) {
    const body = await text(request).catch(() => '');
    const answer = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    if (request.headers.authorization === `Bearer ${fresh}`) state.authorized.add(request.headers.host);
    const workspace = {
      workspace_backend_origin: 'https://chatgpt.com',
      account_routing_override: 'NO_CONSTRAINT',
    };
    if (request.url.endsWith('/accounts/check'))
      return answer(200, { accounts: [{ id: 'account', ...workspace }] });
    if (!request.url.endsWith('/oauth/token'))
      return answer(400, { error: { type: 'invalid_request_error', message: 'The request is malformed' } });
    if (!body.includes('refresh-first') || state.refreshes++ > 0)
      return answer(400, { error: 'invalid_grant' });
    const tokens = { id_token: fresh, access_token: fresh, refresh_token: 'refresh-second' };
    return answer(200, { ...tokens, expires_in: 86_400, scope: 'user:inference user:profile' });
  }
  const server = createServer({ key, cert }, (request, response) => void respond(request, response));
  const proxy = createProxy().on('connect', (request, socket) => {
    state.hosts.add(request.url!.replace(/:443$/, ''));
    socket.on('error', () => undefined).write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const ca = join(dir, 'ca.pem');
  return Object.assign(state, {
    proxy: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    env: { NODE_EXTRA_CA_CERTS: ca, SSL_CERT_FILE: ca },
    stop: () => void proxy.close(),
  });
}
