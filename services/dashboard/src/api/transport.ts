import type { Init, MethodDefinition, RequestOf, ResponseOf, ServiceDefinition } from '@steward/api';
import { ErrorInfo, Status } from '@steward/api/internal/status/v1/status';

const PASS = 'steward.pass';
/** A change may have to fetch from the origin first. */
const [READ_MS, CHANGE_MS] = [15_000, 130_000];
const [DEADLINE_EXCEEDED, UNAVAILABLE, UNAUTHENTICATED] = [4, 14, 16];

/** An error that a form shows at the field of this name. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
  }
}

class CallError extends FieldError {
  readonly reason: string | undefined;

  constructor(
    message: string,
    /** As in gRPC. */
    readonly code: number,
    info?: ErrorInfo,
  ) {
    super(info?.metadata.field ?? '', message);
    this.reason = info?.reason;
  }
}

function errorInfoOf(base64: string): ErrorInfo | undefined {
  const { details } = Status.decode(Uint8Array.from(atob(base64), (it) => it.charCodeAt(0)));
  const info = details.find(({ typeUrl }) => typeUrl.endsWith('/google.rpc.ErrorInfo'));
  return info && ErrorInfo.decode(info.value);
}

// randomUUID is missing on a page that is served without TLS.
export const newRequestId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

export const isUnreachable = (error: unknown): error is CallError =>
  error instanceof CallError && (error.code === UNAVAILABLE || error.code === DEADLINE_EXCEEDED);
export const isSignedOut = (error: unknown): boolean =>
  error instanceof CallError && error.code === UNAUTHENTICATED;

// Not a cookie: those are sent to every port of a host, and agents run servers of their own on this one.
export const storedPass = (): string | null => localStorage.getItem(PASS);

export function storePass(pass: string | undefined): void {
  if (pass) localStorage.setItem(PASS, pass);
  else localStorage.removeItem(PASS);
}

/** All tabs share the pass, so one that is left behind would show one person and act as another. */
export function reloadWithOtherTabs(): void {
  addEventListener('storage', ({ key }) => key === PASS && location.reload());
}

export async function post(
  path: string,
  secret: string,
  { headers, body, signal }: { headers?: object; body?: BodyInit; signal?: AbortSignal } = {},
) {
  try {
    const response = await fetch(path, {
      method: 'POST',
      headers: { ...headers, authorization: `Bearer ${secret}` },
      body,
      signal: signal
        ? AbortSignal.any([AbortSignal.timeout(READ_MS), signal])
        : AbortSignal.timeout(CHANGE_MS),
    });
    if (response.ok) return new Uint8Array(await response.arrayBuffer());
    const code =
      response.status === 401
        ? UNAUTHENTICATED
        : response.status >= 500 || response.status === 429
          ? UNAVAILABLE
          : 0;
    throw new CallError(
      response.status > 500 && response.status !== 503
        ? 'the gateway cannot be reached'
        : await response.text(),
      code,
    );
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof CallError ? error : new CallError('the gateway cannot be reached', UNAVAILABLE);
  }
}

/** One call in gRPC-Web: frames of a flag, a length and a message, of which the last holds the status. */
async function call(
  path: string,
  method: MethodDefinition,
  init: object,
  signal?: AbortSignal,
): Promise<object[]> {
  const request = method.requestType.fromPartial(init);
  if ('requestId' in request) request.requestId ||= newRequestId();
  const message = method.requestType.encode(request).finish();
  const body = new Uint8Array(message.length + 5);
  new DataView(body.buffer).setUint32(1, message.length);
  body.set(message, 5);

  const bytes = await post(`/web${path}`, storedPass() ?? '', {
    headers: { 'content-type': 'application/grpc-web+proto' },
    body,
    signal,
  });
  const responses: object[] = [];
  for (let at = 0, end; at + 5 <= bytes.length; at = end) {
    end = at + 5 + new DataView(bytes.buffer).getUint32(at + 1);
    if (end > bytes.length) break;
    const frame = bytes.subarray(at + 5, end);
    if (bytes[at] === 0) responses.push(method.responseType.decode(frame));
    else {
      const trailer = (name: string) =>
        new RegExp(`^grpc-${name}: (.*)`, 'm').exec(new TextDecoder().decode(frame))?.[1] ?? '';
      if (trailer('status') === '0') return responses;
      throw new CallError(
        decodeURIComponent(trailer('message')),
        Number(trailer('status')),
        errorInfoOf(trailer('status-details-bin')),
      );
    }
  }
  throw new CallError('the answer was cut short', UNAVAILABLE);
}

export interface Method<Request, Response> {
  (request: Request, signal?: AbortSignal): Promise<Response>;
  path: string;
}

/** A stream is read to its end, and given as a list. */
type Client<S extends ServiceDefinition> = {
  [M in keyof S['methods']]: Method<
    Init<RequestOf<S['methods'][M]>>,
    S['methods'][M]['responseStream'] extends true
      ? ResponseOf<S['methods'][M]>[]
      : ResponseOf<S['methods'][M]>
  >;
};

export function clientOf<S extends ServiceDefinition>({ fullName, methods }: S): Client<S> {
  const bound = Object.entries(methods).map(([name, method]) => {
    const path = `/${fullName}/${method.name}`;
    const run = async (request: object, signal?: AbortSignal) => {
      const responses = await call(path, method, request, signal);
      return method.responseStream ? responses : responses[0];
    };
    return [name, Object.assign(run, { path })];
  });
  return Object.fromEntries(bound) as Client<S>;
}
