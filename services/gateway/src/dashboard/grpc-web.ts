import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { constants } from 'node:http2';
import { status } from '@grpc/grpc-js';
import { InvalidInputError } from '@steward/api';
import { failure, unreachable } from '@steward/proxy';
import type { GrpcProxy } from '../grpc-proxy';
import type { Credentials } from './sign-in';

const TYPE = 'application/grpc-web+proto';
const TRAILER_FLAG = 0x80;

/** gRPC-Web has gRPC's own frames, with the trailers as one more, so nothing is decoded. */
export function bridge(
  grpc: GrpcProxy,
  credentialsOf: (request: IncomingMessage) => Credentials,
  path: string,
  incoming: IncomingMessage,
  response: ServerResponse,
): void {
  if (!/^application\/grpc-web(\+proto)?$/.test(incoming.headers['content-type'] ?? ''))
    throw new InvalidInputError(`over HTTP/1, the API takes only ${TYPE}`);
  const { token, cluster } = credentialsOf(incoming);
  const call = grpc.call({
    ':method': 'POST',
    ':path': path,
    'content-type': 'application/grpc',
    te: 'trailers',
    authorization: `Bearer ${token}`,
    ...(cluster && { 'steward-cluster': cluster }),
  });
  response.writeHead(200, { 'content-type': TYPE });
  if (!call) {
    response.end(trailerFrame(failure(status.UNIMPLEMENTED, "that is not part of Steward's API")));
    return;
  }

  const { request, upstream } = call;
  let outcome: OutgoingHttpHeaders | undefined;
  let fault: unknown;
  const note = (headers: OutgoingHttpHeaders) => (outcome = 'grpc-status' in headers ? headers : outcome);
  request.on('response', note).on('trailers', note);
  request.on('error', (error: Error) => (fault = error));
  request.on('close', () => response.end(trailerFrame(outcome ?? unreachable(upstream, fault))));
  response.on('close', () => request.close(constants.NGHTTP2_CANCEL));
  incoming.pipe(request).pipe(response, { end: false });
}

function trailerFrame(headers: OutgoingHttpHeaders): Buffer {
  const lines = Object.entries(headers).flatMap(([name, value]) =>
    name.startsWith('grpc-') ? `${name}: ${String(value)}\r\n` : [],
  );
  const frame = Buffer.from(`\0\0\0\0\0${lines.join('')}`);
  frame.writeUInt8(TRAILER_FLAG);
  frame.writeUInt32BE(frame.length - 5, 1);
  return frame;
}
