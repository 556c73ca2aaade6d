import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client as GrpcClient,
  credentials,
  Metadata,
  status,
  type Channel,
  type ServiceError,
  type StatusObject,
} from '@grpc/grpc-js';
import type { Init, MethodDefinition, RequestOf, ResponseOf, ServiceDefinition } from './definition';
import { limits } from './limits';
import { present } from './present';
import { errorFromCall } from './status';

/** Starts a call with one response, on a server in this process. Undefined if it has no such method. */
export type LocalServer = (
  path: string,
  request: Buffer,
  metadata: Metadata,
  deadline: number,
  done: (error: StatusObject | null, response?: Buffer) => void,
) => { cancel(): void } | undefined;

export interface ClientOptions {
  token: string;
  /** Honoured for an admin's token. */
  cluster?: string;
  /** What errors call the other end when it cannot be reached, such as `the git service`. */
  name?: string;
  /** Further metadata, read at each call. */
  headers?: () => Record<string, string>;
  /** Asked at each attempt, for a way round the channel. */
  local?: () => LocalServer | undefined;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Defaults to 30 s for a single response, and to none for a stream. */
  timeoutMs?: number;
}

export type Client<S extends ServiceDefinition> = {
  [M in keyof S['methods']]: (
    request: Init<RequestOf<S['methods'][M]>>,
    options?: CallOptions,
  ) => S['methods'][M]['responseStream'] extends true
    ? AsyncIterable<ResponseOf<S['methods'][M]>>
    : Promise<ResponseOf<S['methods'][M]>>;
};

const DEFAULT_TIMEOUT_MS = 30_000;
const RETRY_DELAYS_MS = [50, 200, 500];

const grpcClients = new WeakMap<Channel, GrpcClient>();

function grpcOn(channel: Channel): GrpcClient {
  let grpc = grpcClients.get(channel);
  if (!grpc) {
    // The channel brings its own credentials.
    grpc = new GrpcClient(channel.getTarget(), credentials.createInsecure(), { channelOverride: channel });
    grpcClients.set(channel, grpc);
  }
  return grpc;
}

/**
 * A client whose failures are `StewardError`s. It fills in `requestId`, which makes every call safe
 * to repeat, and repeats a call briefly while the service is unavailable.
 */
export function createClient<S extends ServiceDefinition>(
  service: S,
  /** A function is asked at each attempt. */
  channels: Channel | (() => Channel),
  { token, cluster, name, headers, local }: ClientOptions,
): Client<S> {
  const nextChannel = typeof channels === 'function' ? channels : () => channels;

  function metadata(): Metadata {
    const result = new Metadata();
    result.set('authorization', `Bearer ${token}`);
    if (cluster) result.set('steward-cluster', cluster);
    for (const [key, value] of Object.entries(headers?.() ?? {})) result.set(key, value);
    return result;
  }

  function bind(method: MethodDefinition) {
    const path = `/${service.fullName}/${method.name}`;
    const encode = (message: object) => Buffer.from(method.requestType.encode(message).finish());
    const decode = (bytes: Buffer) => method.responseType.decode(bytes);

    function prepare(init: object): object {
      const request = method.requestType.fromPartial(init);
      if ('requestId' in request) request.requestId ||= randomUUID();
      return request;
    }

    /** A request that cannot be sent is left to gRPC, which says why. */
    function sendable(request: object): Buffer | undefined {
      try {
        const bytes = encode(request);
        return bytes.length <= limits.messageBytes ? bytes : undefined;
      } catch {
        return undefined;
      }
    }

    function attempt(channel: Channel, request: object, deadline: number, signal?: AbortSignal) {
      return new Promise<{ error: StatusObject | null; response?: Buffer }>((resolve) => {
        const cancel = () => call.cancel();
        const done = (error: StatusObject | null, response?: Buffer) => {
          signal?.removeEventListener('abort', cancel);
          resolve({ error, response });
        };
        const server = local?.();
        const bytes = server && sendable(request);
        const call =
          (bytes && server(path, bytes, metadata(), deadline, done)) ??
          grpcOn(channel).makeUnaryRequest(path, encode, (it) => it, request, metadata(), { deadline }, done);
        signal?.addEventListener('abort', cancel);
      });
    }

    async function unary(init: object, { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: CallOptions = {}) {
      const request = prepare(init);
      const deadline = Date.now() + timeoutMs;
      for (let retries = 0; ; retries++) {
        signal?.throwIfAborted();
        const channel = nextChannel();
        const { error, response } = await attempt(channel, request, deadline, signal);
        if (!error) return decode(present(response));
        signal?.throwIfAborted();
        const delay = RETRY_DELAYS_MS[retries];
        const failure = errorFromCall(error, channel, name);
        const mayPass = error.code === status.UNAVAILABLE || failure.reason === 'rate_limited';
        if (!mayPass || delay === undefined) throw failure;
        await sleep(delay);
      }
    }

    async function* stream(init: object, { signal, timeoutMs = Infinity }: CallOptions = {}) {
      signal?.throwIfAborted();
      const deadline = Date.now() + timeoutMs;
      const channel = nextChannel();
      const call = grpcOn(channel).makeServerStreamRequest(path, encode, decode, prepare(init), metadata(), {
        deadline,
      });
      const cancel = () => call.cancel();
      signal?.addEventListener('abort', cancel);
      try {
        yield* call;
      } catch (error) {
        signal?.throwIfAborted();
        throw errorFromCall(error as ServiceError, channel, name);
      } finally {
        signal?.removeEventListener('abort', cancel);
        // Cancelling a call that the reader left early emits one last error, which nobody awaits.
        call.on('error', () => undefined);
        cancel();
      }
    }

    return method.responseStream ? stream : unary;
  }

  const methods: object = Object.fromEntries(
    Object.entries(service.methods).map(([key, method]) => [key, bind(method)]),
  );
  return methods as Client<S>;
}
