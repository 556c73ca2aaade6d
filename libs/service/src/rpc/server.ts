import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import {
  Server,
  ServerCredentials,
  status,
  type Metadata,
  type ServerWritableStream,
  type StatusObject,
} from '@grpc/grpc-js';
import { SpanKind } from '@opentelemetry/api';
import {
  limits,
  statusOf,
  UnauthenticatedError,
  UnavailableError,
  type MethodDefinition,
} from '@steward/api';
import type { NoteActivity } from '../access/activity';
import type { Authenticate } from '../access/authenticate';
import { AGENT_HEADER, agentNamedBy } from '../access/names';
import { coalesce } from '../lifecycle/coalesce';
import type { Logger } from '../log';
import { buckets, histogram } from '../telemetry/metrics';
import { inSpan } from '../telemetry/tracing';
import { admit, type Call, type Endpoint, type Handler } from './endpoint';
import { reportable } from './faults';
import { serveLocally, type Incoming, type UnaryMethod } from './local';

export interface ServerContext {
  authenticate: Authenticate;
  noteActivity: NoteActivity;
  log: Logger;
  stopping: AbortSignal;
}

/** Like reads, these show that an agent is alive, and not that it gets anywhere. */
const HEARTBEATS = ['RenewClaim', 'SetPresence'];

const DRAIN_MS = 3000;
const RECHECK_TOKEN_MS = 2000;
/** While the registry is down nothing can be revoked, so a stream waits no longer for it. */
const RECHECK_WAIT_MS = 250;
const callDuration = histogram('steward_rpc_seconds', 'gRPC calls with one response', buckets.calls);

export interface RpcServer {
  grpc: Server;
  /** Returns the address that was bound, which differs from the one given if its port is 0. */
  listen(address: string): Promise<string>;
  /** Takes no more calls, and gives those that are under way a moment to end. */
  drain(): Promise<void>;
}

/** A server on which every call is authenticated, authorised, traced and answered with a typed error. */
export function createServer(endpoints: Endpoint[], context: ServerContext): RpcServer {
  const server = new Server({
    'grpc.max_receive_message_length': limits.messageBytes,
    'grpc.enable_channelz': 0,
  });
  const unaries = new Map<string, UnaryMethod>();
  for (const { service, handlers } of endpoints) {
    for (const [key, method] of Object.entries(service.methods)) {
      const handler = handlers[key];
      if (!handler) throw new Error(`${service.fullName} has no handler for ${method.name}`);
      const name = `${service.fullName}/${method.name}`;
      const unary = register(server, name, method, handler, context);
      if (unary) unaries.set(`/${name}`, unary);
    }
  }

  let drainLocal: ReturnType<typeof serveLocally> | undefined;
  return {
    grpc: server,
    async listen(address) {
      const port = await promisify(server.bindAsync.bind(server))(
        address,
        ServerCredentials.createInsecure(),
      );
      const bound = address.replace(/\d+$/, String(port));
      drainLocal = serveLocally(bound, unaries);
      return bound;
    },
    async drain() {
      const force = new AbortController();
      const timer = setTimeout(() => {
        force.abort();
        server.forceShutdown();
      }, DRAIN_MS);
      await Promise.all([new Promise((resolve) => server.tryShutdown(resolve)), drainLocal?.(force.signal)]);
      clearTimeout(timer);
    },
  };
}

function register(
  server: Server,
  name: string,
  method: MethodDefinition,
  handler: Handler<object, unknown>,
  { authenticate, noteActivity, log, stopping }: ServerContext,
): UnaryMethod | undefined {
  const encode = (message: object) =>
    Buffer.from(method.responseType.encode(method.responseType.fromPartial(message)).finish());
  const decode = (bytes: Buffer) => method.requestType.decode(bytes);

  function holderOf({ metadata }: Incoming) {
    const token = /^Bearer (.+)$/i.exec(header(metadata, 'authorization') ?? '')?.[1];
    return authenticate(token, header(metadata, 'steward-cluster'));
  }

  function handle<T>(
    grpc: Incoming,
    respond: (result: unknown, call: Call) => Promise<T>,
    revoked?: AbortSignal,
  ): Promise<T> {
    const parent = header(grpc.metadata, 'traceparent');
    const attributes = { 'rpc.system': 'grpc', 'rpc.method': name };
    const work = async () => {
      const caller = admit(await holderOf(grpc), handler, method.name);
      const named = header(grpc.metadata, AGENT_HEADER);
      const agent = agentNamedBy(caller, named);
      noteActivity(caller, named, handler.allow !== 'reader' && !HEARTBEATS.includes(method.name));
      // Few handlers use the signal, and making one costs as much as a small call.
      let signal: AbortSignal | undefined;
      const call = {
        ...caller,
        agent,
        get signal() {
          return (signal ??= signalOf(grpc, stopping, revoked));
        },
      };
      return respond(handler.run(grpc.request, call), call);
    };
    // Our own services' background calls would otherwise start thousands of traces of one span.
    if (!parent && name.startsWith('steward.internal.')) return work();
    return inSpan(name, { parent, kind: SpanKind.SERVER, attributes }, work);
  }

  function failure(error: unknown, grpc: Incoming) {
    const interrupted =
      error instanceof Error && error.name === 'AbortError' && (grpc.cancelled || stopping.aborted);
    return statusOf(
      interrupted
        ? new UnavailableError('the service is stopping')
        : reportable(error, log.child({ rpc: name })),
    );
  }

  function unary(grpc: Incoming, reply: Parameters<UnaryMethod['answer']>[1]): void {
    const started = performance.now();
    function answer(fault: StatusObject | null, response?: Buffer): void {
      reply(fault, response);
      callDuration((performance.now() - started) / 1000, {
        method: name,
        code: status[fault?.code ?? status.OK],
      });
    }
    handle(grpc, (result) => (result as Promise<object>).then(encode)).then(
      (response) => answer(null, response),
      (error: unknown) => answer(failure(error, grpc)),
    );
  }

  /** A stream lasts only as long as its token does. */
  function stream(grpc: ServerWritableStream<object, object>): void {
    const revoked = new AbortController();
    const recheck = coalesce(() =>
      holderOf(grpc).catch((error: unknown) => error instanceof UnauthenticatedError && revoked.abort(error)),
    );
    const timer = setInterval(() => void recheck(), RECHECK_TOKEN_MS);
    async function send(responses: unknown, { signal }: Call): Promise<void> {
      for await (const response of responses as AsyncIterable<object>) {
        await Promise.race([recheck(), sleep(RECHECK_WAIT_MS, undefined, { ref: false })]);
        signal.throwIfAborted();
        if (!grpc.write(response)) await once(grpc, 'drain', { signal });
      }
    }
    handle(grpc, send, revoked.signal)
      .finally(() => clearInterval(timer))
      .then(
        () => grpc.end(),
        (error: unknown) => grpc.emit('error', failure(revoked.signal.reason ?? error, grpc)),
      );
  }

  if (method.responseStream) server.register(`/${name}`, stream, encode, decode, 'serverStream');
  else server.register(`/${name}`, unary, (bytes: Buffer) => bytes, decode, 'unary');
  return method.responseStream ? undefined : { decode, answer: unary };
}

function header(metadata: Metadata, key: string): string | undefined {
  return metadata.get(key)[0]?.toString();
}

function signalOf(grpc: Incoming, stopping: AbortSignal, revoked?: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort();
  if (grpc.cancelled || stopping.aborted) abort();
  grpc.once('cancelled', abort);
  stopping.addEventListener('abort', abort, { signal: controller.signal });
  revoked?.addEventListener('abort', abort);
  return controller.signal;
}
