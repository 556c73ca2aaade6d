import type { IncomingMessage, ServerResponse } from 'node:http';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import {
  InvalidInputError,
  PermissionDeniedError,
  UnauthenticatedError,
  UnavailableError,
} from '@steward/api';
import type { Runtime } from '@steward/service';
import { doorkeeper } from './admit';
import { toolCaller } from './call';
import { isPlainPost, plainCall, readJson } from './plain-call';
import { createServer } from './server';
import type { Toolbox } from './toolbox';

export type Endpoint = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const transportOptions = { enableJsonResponse: true, maxRequestBodySize: 8 * 2 ** 20 };
const statuses = [
  [InvalidInputError, 400],
  [UnauthenticatedError, 401],
  [PermissionDeniedError, 403],
  [UnavailableError, 503],
] as const;

/** Streamable HTTP without sessions. A POST is answered with JSON, and a GET hears of changes to the tools. */
export function createEndpoint(runtime: Runtime, toolbox: Toolbox): Endpoint {
  const admit = doorkeeper(runtime);
  const call = toolCaller(runtime);
  const listening = new Set<McpServer>();
  toolbox.onChange(() => {
    for (const { server } of listening)
      server.sendToolListChanged().catch((err: unknown) => runtime.log.debug({ err }, 'a client has left'));
  });

  const serve: Endpoint = async (request, response) => {
    const visitor = await admit(request);
    if (request.method !== 'POST' && request.method !== 'GET') {
      refuse(response.setHeader('allow', 'GET, POST'), 405, 'use GET or POST: there are no sessions');
      return;
    }
    const isPlain = !request.destroyed && isPlainPost(request);
    const body = isPlain ? await readJson(request) : undefined;
    if (response.closed) return;
    if (isPlain && body === undefined) {
      refuse(response, 400, 'Parse error: Invalid JSON', ErrorCode.ParseError);
      return;
    }

    // Nearly every request is one call of a tool, and the SDK's server and transport would cost more than it does.
    const { data: plain } = plainCall.safeParse(body);
    const tool = plain && toolbox.tools().get(plain.params.name);
    if (tool) {
      const left = new AbortController();
      response.once('close', () => response.writableEnded || left.abort());
      const result = await call(tool, plain.params.arguments, visitor, left.signal);
      send(response, 200, { id: plain.id, result });
      return;
    }

    const server = createServer(visitor, toolbox.tools(), call);
    const transport = new StreamableHTTPServerTransport(transportOptions);
    if (request.method === 'GET') listening.add(server);
    response.once('close', () => {
      listening.delete(server);
      void server.close();
    });
    await server.connect(transport);
    await transport.handleRequest(request, response, body);
  };

  return (request, response) =>
    serve(request, response).catch((error: unknown) => {
      const status = statuses.find(([type]) => error instanceof type)?.[1];
      if (!status) throw error;
      if (status === 401) response.setHeader('www-authenticate', 'Bearer realm="steward"');
      refuse(response, status, (error as Error).message);
    });
}

function refuse(response: ServerResponse, status: number, message: string, code = -32000): void {
  send(response, status, { id: null, error: { code, message } });
}

function send(response: ServerResponse, status: number, message: object): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', ...message }));
}
