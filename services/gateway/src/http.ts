import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerResponse,
} from 'node:http';
import { forwardRequest, sendText } from '@steward/proxy';
import { splitAddress } from '@steward/service';
import type { Health } from './health';
import type { Mcp } from './mcp';
import type { Limit } from './rate-limit';

export interface Routes {
  gitAddress: () => string;
  health: () => Promise<Health>;
  mcp: Mcp;
  dashboard: RequestListener;
  limit: Limit;
}

// A large push may take longer than Node's default limit for a request. And its default of 5 s for an idle
// connection would close one just as an agent that calls every few seconds uses it again.
const timeouts = { requestTimeout: 0, keepAliveTimeout: 75_000 };

export function createHttpServer(routes: Routes): Server {
  return createServer(timeouts, (incoming, response) => {
    const path = incoming.url?.split('?')[0] ?? '';
    const refusal = path !== '/healthz' && routes.limit(incoming.headers, incoming.socket.remoteAddress);
    if (refusal) sendText(response.setHeader('retry-after', 1), 429, refusal.message);
    else if (/^\/(git|forge)\//.test(path)) forward(incoming, response, routes.gitAddress());
    else if (path === '/mcp' || path === '/mcp/') routes.mcp.serve(incoming, response);
    else if (path === '/healthz')
      void routes.health().then((health) => sendHealth(response, health, routes.mcp.warnings()));
    else routes.dashboard(incoming, response);
  });
}

function forward(incoming: IncomingMessage, response: ServerResponse, address: string): void {
  // Git LFS answers with whole URLs, so the git service must know how the client came in.
  const headers = {
    ...incoming.headers,
    ...('encrypted' in incoming.socket && { 'x-forwarded-proto': 'https' }),
  };
  forwardRequest(incoming, response, { name: 'git', ...splitAddress(address), headers });
}

function sendHealth(response: ServerResponse, health: Health, warnings: string[]): void {
  response
    .writeHead(health.healthy ? 200 : 503, { 'content-type': 'application/json' })
    .end(JSON.stringify({ ...health, warnings }));
}
