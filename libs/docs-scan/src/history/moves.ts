import { ancestorsOf, nameOf } from '@steward/folder';
import type { Change } from './changes';

const EMPTY_BLOB = /^e69de29/;

const LEAST_LIKENESS = 75;

/** A file's name, or an index's folder. */
const titleOf = (path: string) => nameOf(path.replace(/(\/(_?index|readme|page))?\.\w+$/i, '')).toLowerCase();

export interface Moves {
  /** Where a file that is gone, or all of a folder, went in the end. */
  destinationOf(path: string): string | undefined;
  /** Newest first. */
  formerPathsOf(path: string): string[];
  /** Whether a file was moved away from this path, or deleted. */
  has(path: string): boolean;
}

export function movesIn(changes: Change[]): Moves {
  // Filled newest first, so a move's own destination has been followed to its end already.
  const destinations = new Map<string, string | undefined>();
  const latest = new Map<string, string | undefined>();
  const formers = new Map<string, string[]>();
  for (const { from, to, blob, likeness = 100 } of changes) {
    if (from === to) continue;
    // Git pairs any two empty files, and pages that share little more than a template.
    const isChance =
      EMPTY_BLOB.test(blob) || (likeness < LEAST_LIKENESS && titleOf(from) !== titleOf(to ?? ''));
    const end = to === undefined || isChance ? undefined : destinations.has(to) ? destinations.get(to) : to;
    destinations.set(from, end);
    if (!latest.has(from)) latest.set(from, end);
    if (end !== undefined) formers.set(end, [...(formers.get(end) ?? []), from]);
  }

  let folders: Map<string, Set<string | undefined>> | undefined;
  return {
    has: (path) => latest.has(path),
    formerPathsOf: (path) => formers.get(path) ?? [],
    destinationOf(path) {
      if (latest.has(path)) return latest.get(path);
      const [place, ...others] = (folders ??= folderMoves(latest)).get(path) ?? [];
      return others.length === 0 ? place : undefined;
    },
  };
}

/** For each folder, the places that its files went to. Undefined stands for one whose own name changed too. */
function folderMoves(files: Map<string, string | undefined>): Map<string, Set<string | undefined>> {
  const folders = new Map<string, Set<string | undefined>>();
  for (const [from, to] of files) {
    for (const folder of to === undefined ? [] : ancestorsOf(from).filter(Boolean)) {
      const rest = from.slice(folder.length);
      folders.set(
        folder,
        (folders.get(folder) ?? new Set()).add(to?.endsWith(rest) ? to.slice(0, -rest.length) : undefined),
      );
    }
  }
  return folders;
}
