import { finished } from 'node:stream/promises';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  ErrorCode,
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
} from '@modelcontextprotocol/sdk/types.js';
import type { Invocation } from '../invocation';
import { note } from '../output/text';
import { defaultProject, findGateway, mcpUrl, relayToken } from './gateway';
import { retryingFetch, wasNotDelivered } from './retry';

const reconnectionOptions = {
  initialReconnectionDelay: 100,
  reconnectionDelayGrowFactor: 2,
  maxReconnectionDelay: 30_000,
  maxRetries: Infinity,
};

/** Passes messages between standard input and output and the gateway, until the input ends. */
export async function relay(cli: Invocation): Promise<void> {
  const [token, project] = await Promise.all([relayToken(cli), defaultProject(cli)]);
  cli.close();
  if (process.stdin.isTTY) note('Waiting for an MCP client on standard input. See `steward mcp --help`.');

  const client = new StdioServerTransport();
  const headers: Record<string, string> = { authorization: `Bearer ${token}` };
  const locate = () => mcpUrl(findGateway(), project);
  // The tools may have changed while the gateway could not be reached.
  const announce = () => void client.send({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
  const fetch = retryingFetch(locate, announce);
  const gateway = new StreamableHTTPClientTransport(locate(), {
    fetch,
    requestInit: { headers },
    reconnectionOptions,
  });
  const underWay = new Map<JSONRPCMessage, Promise<void>>();
  const names = new Set<string>();

  // Relays share a token, and a call that names no agent would renew the claims of them all, dead or alive.
  function learnName({ params }: JSONRPCRequest): void {
    const name = (params?.arguments as { agent_id?: unknown } | undefined)?.agent_id;
    if (typeof name !== 'string' || !/^[\w.-]+$/.test(name)) return;
    if (names.add(name).size === 1) headers['steward-agent'] = name;
    else delete headers['steward-agent'];
  }

  gateway.onmessage = (message) => {
    if (isJSONRPCResultResponse(message)) {
      const { protocolVersion, isError } = message.result;
      if (typeof protocolVersion === 'string') gateway.setProtocolVersion(protocolVersion);
      const request = [...underWay.keys()].filter(isJSONRPCRequest).find(({ id }) => id === message.id);
      if (request && !isError) learnName(request);
    }
    void client.send(message);
  };
  client.onmessage = (message) => {
    const sent = gateway.send(message).catch((error: unknown) => {
      if (isJSONRPCRequest(message)) void client.send(failure(message, error));
    });
    underWay.set(message, sent);
    void sent.then(() => underWay.delete(message));
  };
  client.onerror = gateway.onerror = ({ message }) => note(`steward mcp: ${message}`);

  const closed = new Promise<void>((resolve) => (client.onclose = resolve));
  await Promise.all([gateway.start(), client.start()]);
  await Promise.race([finished(process.stdin), closed]);
  await Promise.all(underWay.values());
  gateway.onerror = undefined;
  await gateway.close();
}

function failure({ id, method }: JSONRPCRequest, cause: unknown): JSONRPCMessage {
  const { message } = cause as Error;
  if (cause instanceof StreamableHTTPError)
    return { jsonrpc: '2.0', id, error: { code: ErrorCode.InternalError, message } };
  const error = wasNotDelivered(cause)
    ? 'Steward cannot be reached. Try again later, or ask a person to run `steward status`.'
    : 'The connection to Steward broke, so the call may or may not have taken effect.';
  if (method !== 'tools/call')
    return { jsonrpc: '2.0', id, error: { code: ErrorCode.InternalError, message: error } };
  const structuredContent = { reason: 'unavailable', error };
  const content = [{ type: 'text', text: JSON.stringify(structuredContent) }];
  return { jsonrpc: '2.0', id, result: { isError: true, structuredContent, content } };
}
