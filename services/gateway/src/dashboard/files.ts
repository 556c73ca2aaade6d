import { readdir, readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { sendText } from '@steward/proxy';

const FOLDER = new URL('./dashboard/', import.meta.url);
const types: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

async function load() {
  const files = (await readdir(FOLDER)).map(async (name) => {
    const plain = await readFile(new URL(name, FOLDER));
    return [name, { plain, zipped: await promisify(gzip)(plain) }] as const;
  });
  return new Map(await Promise.all(files));
}

/** Returns what sends the built page. Its files are read once, at the first request, and only they can be asked for. */
export function pageFiles() {
  let files: ReturnType<typeof load> | undefined;
  return async (path: string, { headers }: IncomingMessage, response: ServerResponse): Promise<void> => {
    const isView = path === '/' || path.startsWith('/projects/');
    const name = isView ? 'index.html' : (/^\/assets\/(.+)$/.exec(path)?.[1] ?? '');
    const file = (await (files ??= load())).get(name);
    if (!file) {
      sendText(response, 404, 'This is a Steward gateway. Its dashboard is at /.');
      return;
    }
    const takesZip = /\bgzip\b/.test(headers['accept-encoding'] ?? '');
    response.writeHead(200, {
      'content-type': types[extname(name)],
      vary: 'accept-encoding',
      // An asset's name has a hash of its content.
      ...(!name.endsWith('.html') && { 'cache-control': 'max-age=31536000, immutable' }),
      ...(takesZip && { 'content-encoding': 'gzip' }),
    });
    response.end(takesZip ? file.zipped : file.plain);
  };
}
