import type { HttpHandler } from '@steward/mcp-tools';
import { createMasker } from '@steward/process';
import { decode } from '@steward/text';
import { Refusal } from '../results';
import type { Outgoing } from './request';

/** Sends one request, once. No answer repeats a secret. */
export async function exchange(handler: HttpHandler, outgoing: Outgoing, left: AbortSignal): Promise<object> {
  const { method, timeout, max_response_bytes: limit } = handler;
  const { url, headers, body, secrets } = outgoing;
  const refuse = (reason: string, fault: string, more?: object) =>
    new Refusal({ reason, error: `the endpoint ${fault}`, ...more });
  const stop = new AbortController();
  const abort = () => stop.abort();
  const timer = setTimeout(abort, timeout);
  left.addEventListener('abort', abort, { signal: stop.signal });
  try {
    left.throwIfAborted();
    const response = await fetch(url, { method, headers, body, redirect: 'manual', signal: stop.signal });
    const { status } = response;
    if (status >= 300 && status < 400)
      return refuse('redirected', 'answered with a redirect, which is never followed', { status });
    const text = await readUpTo(response, limit);
    if (text === undefined)
      return refuse('response_too_large', `answered with more than ${limit} bytes. Ask for less.`, {
        status,
      });

    const answer = { status, body: withoutSecrets(parse(text, response.headers), secrets) };
    return response.ok ? answer : refuse('http_error', `answered with HTTP ${status}`, answer);
  } catch (error) {
    left.throwIfAborted();
    if (stop.signal.aborted) return refuse('timeout', `did not answer within ${timeout} ms`);
    // The code alone: a message may quote the request.
    const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
    return refuse('unreachable', `cannot be reached${code ? ` (${code})` : ''}`);
  } finally {
    clearTimeout(timer);
    abort();
  }
}

/** Counts bytes after decompression. */
async function readUpTo(response: Response, limit: number): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  const [, charset] =
    /charset="?(iso-8859-1|windows-1252)/i.exec(response.headers.get('content-type') ?? '') ?? [];
  return decode(Buffer.concat(chunks), charset);
}

function parse(text: string, headers: Headers): unknown {
  if (!headers.get('content-type')?.includes('json')) return text;
  // Parsing would round an id that a double cannot hold.
  if (/[:,[]\s*-?\d{16,}\s*[,\]}]/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function withoutSecrets(body: unknown, secrets: string[]): unknown {
  // A server may repeat only the token of `Bearer <token>`, or repeat it escaped.
  const spellings = secrets
    .flatMap((secret) => [secret, secret.replace(/^\w+ +/, '')])
    .flatMap((secret) => [secret, encodeURIComponent(secret), secret.replaceAll('/', '\\/')]);
  function mask(text: string): string {
    const masker = createMasker(spellings);
    return masker.write(text) + masker.end();
  }
  function clean(value: unknown): unknown {
    if (typeof value === 'string') return mask(value);
    if (typeof value === 'number') return spellings.includes(String(value)) ? mask(String(value)) : value;
    if (Array.isArray(value)) return value.map(clean);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [mask(key), clean(item)]));
  }
  return secrets.length > 0 ? clean(body) : body;
}
