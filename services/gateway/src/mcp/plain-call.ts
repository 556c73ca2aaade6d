import type { IncomingMessage } from 'node:http';
import { isJsonContentType } from '@modelcontextprotocol/sdk/shared/mediaType.js';
import { RELATED_TASK_META_KEY, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

const MOST_BYTES = 2 ** 20;
const id = z.union([z.string(), z.int()]);

/** Anything more, such as a request to run as a task, is left to the SDK. */
export const plainCall = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id,
  method: z.literal('tools/call'),
  params: z.strictObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()).default({}),
    _meta: z
      .object({ progressToken: id.optional(), [RELATED_TASK_META_KEY]: z.never().optional() })
      .optional(),
  }),
});

/** Whether it is a small POST to whose headers the SDK's transport would have no objection. */
export function isPlainPost({ method, headers }: IncomingMessage): boolean {
  const { accept = '', 'mcp-protocol-version': version } = headers;
  return (
    method === 'POST' &&
    Number(headers['content-length']) <= MOST_BYTES &&
    accept.includes('application/json') &&
    accept.includes('text/event-stream') &&
    isJsonContentType(headers['content-type']) &&
    (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(version)))
  );
}

const decoder = new TextDecoder();

/** Undefined if the body is not JSON, or the client has left. */
export function readJson(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  return new Promise<void>((resolve, reject) =>
    request
      .on('data', (chunk: Buffer) => chunks.push(chunk))
      .on('end', resolve)
      .on('error', reject),
  )
    .then((): unknown => JSON.parse(decoder.decode(Buffer.concat(chunks))))
    .catch(() => undefined);
}
