import { fileName, readText, writeText } from '../text';
import { Conflict, mapSides, type Sides } from '../three-way';
import { mergeGoMod } from './go-mod';
import { mergePackageJson } from './package-json';
import { mergeToml } from './toml';

const LARGEST_BYTES = 256 * 1024;

const mergers = new Map([
  ['package.json', mergePackageJson],
  ['pyproject.toml', mergeToml],
  ['Cargo.toml', mergeToml],
  ['go.mod', mergeGoMod],
]);

export const isManifest = (path: string) => mergers.has(fileName(path));

/** Merges a manifest by key. Undefined if the sides edit one value, or if one of them cannot be read. */
export function mergeManifest(path: string, sides: Sides<Uint8Array>): Buffer | undefined {
  const merge = mergers.get(fileName(path));
  const { base, ours, theirs } = sides;
  if (!merge || [base, ours, theirs].some(({ length }) => length > LARGEST_BYTES)) return undefined;
  try {
    return writeText(sides, merge(mapSides(sides, readText)));
  } catch (error) {
    // A file that is nested too deeply overflows the stack.
    if (error instanceof Conflict || error instanceof RangeError) return undefined;
    throw error;
  }
}
