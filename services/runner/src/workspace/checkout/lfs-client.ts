import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { request, type IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { UnavailableError } from '@steward/api';
import { hasObject, objectPath, storeObject, type Pointer } from '@steward/lfs';
import pLimit from 'p-limit';
import { messageOf } from '../../host';
import { headersOf, type Remote } from './clone';

// The runner does this itself, since git-lfs would need the service token in a folder that commands can write.

interface Answer extends Pointer {
  actions?: Partial<Record<'download' | 'upload', { href: string }>>;
  error?: { code: number; message: string };
}

const OBJECTS_PER_BATCH = 1000;
const SILENCE_MS = 60_000;
const transfers = pLimit(8);
const downloading = new Map<string, Promise<void>>();

/** Copies objects from the mirror into a store, but for those that exist nowhere. Throws `UnavailableError` in an outage. */
export async function downloadObjects(remote: Remote, store: string, pointers: Pointer[]): Promise<void> {
  const lacking = pointers.filter((pointer) => !hasObject(store, pointer));
  const answers = await locate(remote, lacking);

  async function download(pointer: Pointer, href: string): Promise<void> {
    if (hasObject(store, pointer)) return;
    const isWhole = await storeObject(store, pointer, await send(remote, 'GET', href)).catch(
      (error: unknown) => {
        throw (error as NodeJS.ErrnoException).code === 'ECONNRESET' ? unreachable(error) : error;
      },
    );
    if (!isWhole) throw new Error(`the mirror's copy of the Git LFS object ${pointer.oid} is damaged`);
  }

  await Promise.all(
    answers.flatMap(({ actions, ...pointer }) => {
      if (!actions?.download) return [];
      const [key, { href }] = [objectPath(store, pointer.oid), actions.download];
      const running =
        downloading.get(key) ??
        transfers(() => download(pointer, href)).finally(() => downloading.delete(key));
      downloading.set(key, running);
      return running;
    }),
  );
}

/** Those of these objects that exist neither in the mirror nor on the origin, whatever this runner holds. */
export async function findLost<P extends Pointer>(remote: Remote, pointers: P[]): Promise<P[]> {
  const lost = (await locate(remote, pointers)).filter(({ error }) => error);
  return pointers.filter(({ oid, size }) => lost.some((it) => it.oid === oid && it.size === size));
}

async function locate(remote: Remote, pointers: Pointer[]): Promise<Answer[]> {
  const answers = await batch(remote, { operation: 'download' }, pointers);
  const failure = answers.find(({ error }) => error && error.code !== 404)?.error;
  if (failure) throw new UnavailableError(failure.message);
  return answers;
}

/** Gives the mirror those of these objects that the store has and the mirror lacks. */
export async function uploadObjects(remote: Remote, store: string, pointers: Pointer[], ref: string) {
  const own = pointers.filter((pointer) => hasObject(store, pointer));
  async function upload(oid: string, href: string): Promise<void> {
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
    const file = await open(objectPath(store, oid), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    await text(await send(remote, 'PUT', href, file.createReadStream()));
  }
  const answers = await batch(remote, { operation: 'upload', ref: { name: ref } }, own);
  await Promise.all(
    answers.flatMap(({ oid, actions }) =>
      actions?.upload ? transfers(upload, oid, actions.upload.href) : [],
    ),
  );
}

async function batch(remote: Remote, fields: object, pointers: Pointer[]): Promise<Answer[]> {
  const all = [...new Map(pointers.map(({ oid, size }) => [`${oid} ${size}`, { oid, size }])).values()];
  const answers: Answer[] = [];
  for (let at = 0; at < all.length; at += OBJECTS_PER_BATCH) {
    const body = JSON.stringify({ ...fields, objects: all.slice(at, at + OBJECTS_PER_BATCH) });
    const response = await send(
      remote,
      'POST',
      `${remote.url}/info/lfs/objects/batch`,
      Readable.from([body]),
    );
    const answer = await json(response).catch((error: unknown) => Promise.reject(unreachable(error)));
    answers.push(...(answer as { objects: Answer[] }).objects);
  }
  return answers;
}

async function send(remote: Remote, method: string, url: string, body = Readable.from([])) {
  const headers = headersOf(remote);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = request(url, { method, headers, timeout: SILENCE_MS }, resolve);
    outgoing.on('timeout', () => outgoing.destroy(new Error('it did not answer'))).on('error', reject);
    pipeline(body, outgoing).catch(reject);
  }).catch((error: unknown) => Promise.reject(unreachable(error)));
  if (response.statusCode === 200) return response;
  const message = `the git service refused a Git LFS request: ${await text(response)}`;
  throw response.statusCode === 503 ? new UnavailableError(message) : new Error(message);
}

function unreachable(error: unknown): UnavailableError {
  return new UnavailableError(`the git service cannot be reached for Git LFS objects: ${messageOf(error)}`);
}
