import { shown, type Git, type TreeFile } from './written';

export interface Pointer {
  /** The SHA-256 of the content. */
  oid: string;
  size: number;
}

export type PointerFile = TreeFile & Pointer;

// The specification's limit.
const LONGEST_POINTER = 1023;
const LISTED = 20;
const pointer =
  /^\s*version https?:\/\/(?:git-lfs\.github\.com\/spec\/v1|hawser\.github\.com\/spec\/v1|git-media\.io\/v\/2)\r?\n(?:ext-.*\r?\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*$/;

export function parsePointer(blob: Buffer): Pointer | undefined {
  const [, oid, size] = (blob.length <= LONGEST_POINTER && pointer.exec(blob.toString('latin1'))) || [];
  // An empty file needs no object.
  return oid && Number(size) > 0 ? { oid, size: Number(size) } : undefined;
}

/** Those of these files whose blobs are Git LFS pointers. */
export async function readPointers<File extends TreeFile>(
  git: Git,
  files: File[],
): Promise<(File & Pointer)[]> {
  if (files.length === 0) return [];
  const batch = (flag: string, ids: Iterable<string>) =>
    git(['cat-file', flag], { input: [...ids].join('\n') });
  const sizes = await batch('--batch-check', new Set(files.map(({ id }) => id)));
  const small = [...sizes.stdout.matchAll(/^(\w+) blob (\d+)$/gm)].flatMap(([, id = '', size]) =>
    Number(size) <= LONGEST_POINTER ? { id, size: Number(size) } : [],
  );
  if (small.length === 0) return [];

  const { bytes } = await batch(
    '--batch',
    small.map(({ id }) => id),
  );
  const found = new Map<string, Pointer>();
  let at = 0;
  for (const { id, size } of small) {
    const start = bytes.indexOf('\n', at) + 1;
    const parsed = parsePointer(bytes.subarray(start, start + size));
    if (parsed) found.set(id, parsed);
    at = start + size + 1;
  }
  return files.flatMap((file) => {
    const known = found.get(file.id);
    return known ? { ...file, ...known } : [];
  });
}

/** Why a change with these pointers cannot land, and the way out. */
export function describeMissing(files: PointerFile[]): string {
  return [
    'Neither the origin nor the mirror has the Git LFS objects of these files:',
    ...new Set(files.slice(0, LISTED).map(({ path, oid }) => `  ${shown(path)} (${oid})`)),
    'Push them with "git lfs push --all origin <branch>" from a clone that has them, or take them out of the commits.',
  ].join('\n');
}
