import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

/** Git may delete a ref, or its folder, at any time. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes((error as NodeJS.ErrnoException).code!)) return undefined;
    throw error;
  }
}

const textOf = (path: string) => unlessGone(() => readFileSync(path, 'utf8')) ?? '';
const filesIn = (folder: string): string[] =>
  (unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((it) =>
    it.isDirectory() ? filesIn(join(folder, it.name)) : join(folder, it.name),
  );

/** A bare repository's refs. Nearly every request needs them, and starting git would be most of its cost. */
export function readRefs(dir: string): Map<string, string> {
  // In git's own order, so that a ref which is being packed is in one of the two.
  const loose = filesIn(join(dir, 'refs'))
    .filter((path) => !path.endsWith('.lock'))
    .map((path) => `${textOf(path).trim()} ${relative(dir, path)}\n`);
  const lines = `${textOf(join(dir, 'packed-refs'))}${loose.join('')}`.matchAll(/^(\w+) (refs\/.*)$/gm);
  return new Map([...lines].map(([, commit, name]) => [name!, commit!]));
}
