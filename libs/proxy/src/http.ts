import { request, type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';

export function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

/** Passes a request on with the given headers, and streams its answer back. */
export function forwardRequest(
  incoming: IncomingMessage,
  response: ServerResponse,
  { name, ...to }: { name: string; host: string; port: number; headers: OutgoingHttpHeaders },
): void {
  const outgoing = request({ ...to, method: incoming.method, path: incoming.url, agent: false }, (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.headers);
    pipeline(answer, response, () => outgoing.destroy());
  });
  outgoing.on('error', (error) => {
    if (!response.headersSent) sendText(response, 503, `cannot reach the ${name} service: ${error.message}`);
  });
  response.on('close', () => outgoing.destroy());
  incoming.pipe(outgoing);
}
