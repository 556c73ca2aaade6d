import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer, json } from 'node:stream/consumers';

/** Git LFS's batch API and basic transfers. `objects` says who uploaded each. */
export function lfsServer() {
  const objects = new Map<string, { content: Buffer; user: string }>();

  async function serve(user: string, request: IncomingMessage, response: ServerResponse) {
    const [, base, oid = ''] = /(.*)\/(\w+)$/.exec(request.url!)!;
    if (request.method === 'PUT') objects.set(oid, { content: await buffer(request), user });
    if (oid !== 'batch') return void response.end(request.method === 'GET' ? objects.get(oid)!.content : '');

    const { operation, objects: asked } = (await json(request)) as {
      operation: string;
      objects: { oid: string }[];
    };
    const header = { Authorization: request.headers.authorization };
    const answers = asked.map((it) => {
      const actions = { [operation]: { href: `http://${request.headers.host}${base}/${it.oid}`, header } };
      if (operation === 'upload') return objects.has(it.oid) ? it : { ...it, actions };
      return objects.has(it.oid) ? { ...it, actions } : { ...it, error: { code: 404, message: 'Not found' } };
    });
    response
      .writeHead(200, { 'content-type': 'application/vnd.git-lfs+json' })
      .end(JSON.stringify({ objects: answers }));
  }
  return { objects, serve };
}
