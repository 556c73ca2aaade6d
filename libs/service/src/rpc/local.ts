import { AsyncResource } from 'node:async_hooks';
import { EventEmitter, once } from 'node:events';
import { Metadata, status, type StatusObject } from '@grpc/grpc-js';
import type { LocalServer } from '@steward/api';

/** What a handler needs of a call, whether it came over gRPC or from this process. */
export interface Incoming {
  request: object;
  metadata: Metadata;
  cancelled: boolean;
  /** Emitted when a call ends for any reason. */
  once(event: 'cancelled', listener: () => void): unknown;
}

export interface UnaryMethod {
  decode: (request: Buffer) => object;
  answer: (call: Incoming, reply: (fault: StatusObject | null, response?: Buffer) => void) => void;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const servers = new Map<string, LocalServer>();

/** The server at this address, if it is in this process. */
export const localServer = (address: string) => servers.get(address);

const ended = (code: status, details: string): StatusObject => ({ code, details, metadata: new Metadata() });

/**
 * Lets the services of this process call these methods, by their paths, without HTTP/2, which costs more than most
 * handlers do. Messages are still encoded, so the two sides share no object and see what they would over gRPC.
 * Returns what stops it, which waits for the calls that are under way until `force` is aborted.
 */
export function serveLocally(address: string, methods: ReadonlyMap<string, UnaryMethod>) {
  // A handler must not run in its caller's trace or Temporal activity.
  const scope = new AsyncResource('LocalServer');
  const running = new Set<(fault: StatusObject) => void>();
  const events = new EventEmitter();

  servers.set(address, (path, request, metadata, deadline, done) => {
    const method = methods.get(path);
    if (!method) return undefined;
    const call = Object.assign(new EventEmitter(), {
      request: method.decode(request),
      metadata,
      cancelled: false,
    });
    function end(fault: StatusObject | null, response?: Buffer): void {
      if (!running.delete(end)) return;
      clearTimeout(timer);
      call.cancelled = true;
      call.emit('cancelled');
      done(fault, response);
      if (running.size === 0) events.emit('idle');
    }
    const timer = setTimeout(
      () => end(ended(status.DEADLINE_EXCEEDED, 'the deadline has passed')),
      Math.min(Math.max(1, deadline - Date.now()), LONGEST_TIMER_MS),
    );
    running.add(end);
    // In a later turn, so that calls which need no server cannot starve the event loop.
    scope.runInAsyncScope(() => setImmediate(() => method.answer(call, end)));
    return { cancel: () => end(ended(status.CANCELLED, 'the call was cancelled')) };
  });

  return async (force: AbortSignal): Promise<void> => {
    servers.delete(address);
    if (running.size > 0) await once(events, 'idle', { signal: force }).catch(() => undefined);
    for (const end of running) end(ended(status.UNAVAILABLE, 'it has stopped'));
  };
}
