import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Release } from './releases';

/** Saves the release's archive, and throws unless it matches the checksum that its maker published. */
export async function download({ url, checksumsUrl }: Release, path: string): Promise<void> {
  const name = posix.basename(url);
  const expected = (await get(checksumsUrl))
    .toString()
    .split('\n')
    .map((line) => /^([\da-f]{64})\s+\*?(\S+)/i.exec(line))
    .find((match) => match?.[2] === name)?.[1]
    ?.toLowerCase();
  if (!expected) throw new Error(`${checksumsUrl} has no checksum for ${name}`);

  const archive = await get(url);
  const actual = createHash('sha256').update(archive).digest('hex');
  if (actual !== expected) {
    throw new Error(
      `the download's checksum is ${actual}, but ${expected} was published, so it was discarded`,
    );
  }
  await writeFile(path, archive);
}

async function get(url: string): Promise<Buffer> {
  // Node's own fetch ignores the variables that name a proxy.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const response = await fetch(url, { dispatcher });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason as the cause.
    const { message, cause } = error as Error & { cause?: Partial<Error> };
    throw new Error(`cannot download ${url}: ${cause?.message || message}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}
