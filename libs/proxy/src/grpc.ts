import {
  constants,
  type ClientHttp2Stream,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';

interface Named {
  name: string;
}

const UNAVAILABLE = 14;

/** Passes a gRPC call on as an HTTP/2 stream, without decoding it. */
export function forwardCall(call: ServerHttp2Stream, request: ClientHttp2Stream, upstream: Named): void {
  let trailers: IncomingHttpHeaders | undefined;
  let fault: unknown;
  call.pipe(request);

  request.on('response', (headers, flags) => {
    if (call.closed || call.destroyed) return;
    if (flags & constants.NGHTTP2_FLAG_END_STREAM) {
      call.respond(headers, { endStream: true });
      request.resume();
      return;
    }
    call.respond(headers, { waitForTrailers: true });
    call.on('wantTrailers', () => call.sendTrailers(trailers ?? unreachable(upstream, fault)));
    request.pipe(call);
  });
  request.on('trailers', (received: IncomingHttpHeaders) => (trailers = received));
  request.on('error', (error: Error) => (fault = error));
  request.on('close', () => {
    if (!call.headersSent) refuse(call, unreachable(upstream, fault));
    else call.resume().end();
  });
  call.on('close', () => {
    if (!request.closed) request.close(constants.NGHTTP2_CANCEL);
  });
}

export function refuse(call: ServerHttp2Stream, outcome: OutgoingHttpHeaders): void {
  if (call.closed || call.destroyed) return;
  call.respond({ ':status': 200, 'content-type': 'application/grpc', ...outcome }, { endStream: true });
  call.resume();
}

export function unreachable({ name }: Named, cause: unknown): OutgoingHttpHeaders {
  const reason = cause instanceof Error ? cause.message : 'the connection was closed';
  return failure(UNAVAILABLE, `cannot reach the ${name} service: ${reason}`);
}

export function failure(code: number, message: string): OutgoingHttpHeaders {
  return { 'grpc-status': code, 'grpc-message': encodeURI(message) };
}
