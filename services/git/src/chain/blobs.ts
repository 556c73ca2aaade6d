import type { Mirror } from '../mirror/mirror';

const linesOf = (ids: string[]) => ids.map((id) => `${id}\n`).join('');

export async function readSizes(mirror: Mirror, ids: string[]): Promise<number[]> {
  if (ids.length === 0) return [];
  const { stdout } = await mirror.git(['cat-file', '--batch-check=%(objectsize)'], { input: linesOf(ids) });
  return stdout.trimEnd().split('\n').map(sizeIn);
}

export async function readBlobs(mirror: Mirror, ids: string[]): Promise<Buffer[]> {
  if (ids.length === 0) return [];
  const { bytes } = await mirror.git(['cat-file', '--batch=%(objectsize)'], { input: linesOf(ids) });
  let at = 0;
  return ids.map(() => {
    const start = bytes.indexOf('\n', at) + 1;
    const end = start + sizeIn(bytes.toString('latin1', at, start - 1));
    at = end + 1;
    return bytes.subarray(start, end);
  });
}

function sizeIn(line: string): number {
  if (!/^\d+$/.test(line)) throw new Error(`the mirror cannot read an object: ${line}`);
  return Number(line);
}
