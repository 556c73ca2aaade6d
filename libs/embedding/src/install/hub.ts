import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { HubFile, HubModel } from './catalog';
import { checksumOf, moveInto, withScratch } from './files';

const STALLED_MS = 120_000;

/** The model's files that the folder lacks, or has damaged. */
export async function missingFiles({ files }: HubModel, folder: string): Promise<HubFile[]> {
  const sums = await Promise.all(files.map(({ path }) => checksumOf(join(folder, path))));
  return files.filter(({ sha256 }, n) => sums[n] !== sha256);
}

/** Downloads the files from Hugging Face, or from the mirror that `HF_ENDPOINT` names. */
export async function downloadFiles(
  { repository, revision, files }: HubModel,
  folder: string,
  onBytes: (count: number) => void,
): Promise<void> {
  if (files.length === 0) return;
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
  if (!/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint))
    throw new Error('HF_ENDPOINT must start with http:// or https://');
  // Node's own fetch ignores the variables that name a proxy.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: STALLED_MS, bodyTimeout: STALLED_MS });

  async function save({ path, bytes, sha256 }: HubFile, partial: string): Promise<void> {
    const url = new URL(`${endpoint}/${repository}/resolve/${revision}/${path}`);
    const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
    const headers = url.username ? { authorization: `Basic ${login}` } : undefined;
    const response = await fetch(url.origin + url.pathname, { dispatcher, headers });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    const body = response.body as AsyncIterable<Uint8Array>;
    await pipeline(async function* () {
      let size = 0;
      for await (const piece of body) {
        if ((size += piece.length) > bytes) throw new Error('it is larger than it should be');
        onBytes(piece.length);
        yield piece;
      }
    }, createWriteStream(partial));
    if ((await checksumOf(partial)) !== sha256) throw new Error('its checksum is wrong');
  }

  await withScratch(folder, async (scratch) => {
    for (const file of files) {
      const partial = join(scratch, 'file');
      await save(file, partial).catch((error: unknown) => {
        // fetch says only "fetch failed", and keeps the reason as the cause.
        const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
        const reason = cause?.message || cause?.code || message;
        throw new Error(`cannot download ${file.path} from ${new URL(endpoint).host}: ${reason}`);
      });
      await moveInto(partial, join(folder, file.path));
    }
  }).finally(() => dispatcher.destroy());
}
