import { attempt, isWithin } from '@steward/folder';
import type { Folder } from '../folder/folder';
import { readTree } from '../history/exports';
import { findPackages, type Package } from './packages';
import { snapshotReader, type Snapshot } from './snapshot';
import { surfaceReader, type Parsed, type Past, type Surface } from './surface';

/** Each takes the compiler a few tenths of a second. */
const MOST_VERSIONS = 40;

export function pastReader(
  folder: Folder,
  parsed: Parsed,
  imported: string[],
): (commit: string) => Promise<Past> {
  const snapshotOf = snapshotReader(folder);
  const pasts = new Map<string, Promise<Past>>();
  let versions = 0;

  async function open(commit: string): Promise<Past> {
    const tree = await readTree(folder, commit);
    const surfaces = new Map<string, Map<string, Surface> | undefined>();
    let snapshot: Snapshot | undefined;
    let packages: Package[] | undefined;
    return {
      hasFile: (path) => tree.has(path),
      async surfacesOf(id, word = '') {
        const code = (snapshot ??= await snapshotOf(tree));
        const all = (packages ??= findPackages(code, imported));
        const it = all.find((other) => other.id === id);
        const mayHave = (text = '') => text.includes(word) || /^export \* from ['"][^.]/m.test(text);
        const hasWord =
          it && [...code.files].some((path) => isWithin(it.folder, path) && mayHave(code.read(path)));
        if (hasWord && !surfaces.has(id) && versions++ < MOST_VERSIONS)
          surfaces.set(
            id,
            attempt(() => surfaceReader(code, all, parsed)(it)),
          );
        return surfaces.get(id) ?? new Map<string, Surface>();
      },
    };
  }

  return (commit) => {
    const past = pasts.get(commit) ?? open(commit);
    pasts.set(commit, past);
    return past;
  };
}
