import { mkdir, open } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { InvalidInputError, NotFoundError, PermissionDeniedError, UnavailableError } from '@steward/api';
import { hasObject, isOid, objectPath, type Pointer } from '@steward/lfs';
import { z } from 'zod';
import { obtain, receive } from '../lfs/objects';
import { storeOf } from '../lfs/store';
import type { Origin } from '../origin/origin';
import { reasonAgainstRef, type PushRules } from './push';

export const LFS_TYPE = 'application/vnd.git-lfs+json';

/** What one caller may do with one project's objects. */
export interface LfsScope extends PushRules {
  origin: Origin;
  target: string;
}

const MOST_REQUEST_BYTES = 1024 * 1024;
// git-lfs gives up on a server that is silent for 30 seconds.
const KEEP_ALIVE_MS = 5000;

const batchRequest = z.object({
  operation: z.enum(['download', 'upload']),
  objects: z.array(z.object({ oid: z.string().refine(isOid, 'must be a SHA-256'), size: z.int().min(0) })),
  ref: z.object({ name: z.string() }).nullish(),
});

/** Serves Git LFS's batch API and its basic transfer. `name` is `batch` or an object's id. */
export async function serveLfs(
  scope: LfsScope,
  name: string,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const { method, headers, url = '' } = request;
  const site = `${/^https/.test(String(headers['x-forwarded-proto'])) ? 'https' : 'http'}://${headers.host ?? ''}`;
  if (!URL.canParse(site)) throw new InvalidInputError('the request names no valid host');
  const address = new URL(url, site);
  if (name === 'batch' && method === 'POST')
    return serveBatch(scope, await readBatch(request), address, response);
  if (isOid(name) && method === 'GET') return sendObject(scope, name, response);
  if (!isOid(name) || method !== 'PUT') throw new NotFoundError('Git LFS has no such request');

  const pointer = { oid: name, size: Number(address.searchParams.get('size') ?? NaN) };
  if (!Number.isSafeInteger(pointer.size)) throw new InvalidInputError('the upload has no size');
  await requireUpload(scope, address.searchParams.get('ref') ?? '', [pointer]);
  if (!(await receive(scope.origin.mirror, pointer, request)))
    throw new InvalidInputError(`the content does not have the SHA-256 ${name} and ${pointer.size} bytes`);
  response.end();
}

async function readBatch(request: AsyncIterable<Buffer>): Promise<z.output<typeof batchRequest>> {
  let body = Buffer.alloc(0);
  for await (const chunk of request) {
    body = Buffer.concat([body, chunk]);
    if (body.length > MOST_REQUEST_BYTES) throw new InvalidInputError('the batch names too many objects');
  }
  try {
    return batchRequest.parse(JSON.parse(body.toString()));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : 'it is not JSON';
    throw new InvalidInputError(`the request is no Git LFS batch: ${cause}`);
  }
}

async function serveBatch(
  scope: LfsScope,
  { operation, objects, ref }: z.output<typeof batchRequest>,
  address: URL,
  response: ServerResponse,
): Promise<void> {
  const store = storeOf(scope.origin.mirror);
  const hrefOf = (path: string) => ({ href: new URL(path, address).href });
  if (operation === 'upload') await requireUpload(scope, ref?.name ?? '', objects);
  await mkdir(store, { recursive: true });
  response.writeHead(200, { 'content-type': LFS_TYPE });
  const error = operation === 'download' ? await fetchFromOrigin(scope, objects, response) : undefined;

  const answers = objects.map((pointer) => {
    const isHere = hasObject(store, pointer);
    if (error)
      return { ...pointer, ...(isHere ? { actions: { download: hrefOf(pointer.oid) } } : { error }) };
    const query = new URLSearchParams({ size: String(pointer.size), ref: ref?.name ?? '' });
    return isHere
      ? pointer
      : { ...pointer, actions: { upload: hrefOf(`${pointer.oid}?${query.toString()}`) } };
  });
  response.end(JSON.stringify({ transfer: 'basic', objects: answers }));
}

/** Returns the error of each object that the mirror still lacks afterwards. */
async function fetchFromOrigin({ origin, target }: LfsScope, objects: Pointer[], response: ServerResponse) {
  const keepAlive = setInterval(() => response.write('\n'), KEEP_ALIVE_MS);
  try {
    await obtain(origin, target, objects);
    return { code: 404, message: 'Neither the origin nor the mirror has this object' };
  } catch (error) {
    if (!(error instanceof UnavailableError)) throw error;
    return { code: 503, message: error.message };
  } finally {
    clearInterval(keepAlive);
  }
}

async function requireUpload({ checkClaim, mostBytes }: LfsScope, ref: string, objects: Pointer[]) {
  const reason = await reasonAgainstRef(ref, checkClaim);
  if (reason) throw new PermissionDeniedError(reason);
  const large = objects.find(({ size }) => mostBytes > 0 && size > mostBytes);
  if (large)
    throw new InvalidInputError(
      `the object ${large.oid} has ${large.size} bytes, and STEWARD_MAX_PUSH_MB allows ${mostBytes}`,
    );
}

async function sendObject({ origin }: LfsScope, oid: string, response: ServerResponse): Promise<void> {
  const file = await open(objectPath(storeOf(origin.mirror), oid)).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    throw new NotFoundError(`the mirror has no object ${oid}`);
  });
  const { size } = await file.stat();
  response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': size });
  await pipeline(file.createReadStream(), response);
}
