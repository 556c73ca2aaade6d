import { setImmediate } from 'node:timers/promises';
import { present } from '@steward/api';
import type { FileEdit, Gate, GateSettings, Reason } from '@steward/gate-guard';
import { decode } from '@steward/text';
import { LRUCache } from 'lru-cache';
import type { Mirror } from '../mirror/mirror';
import { readBlobs, readSizes } from './blobs';
import { nameOf, touchesFile, type Edit, type Entry } from './diffs';

interface Difference {
  /** The trees before and after it. */
  from: string;
  to: string;
  edits: Edit[];
}

type GuardGate = (settings: GateSettings, differences: Difference[]) => Promise<Reason[][]>;

const LARGEST_FILE = 2 * 2 ** 20;
/** For one change, and about as much for one read. */
const MOST_BYTES = 32 * 2 ** 20;
const SUBMODULE = '160000';

const idOf = (entry: Entry) =>
  entry && !entry.startsWith(SUBMODULE) ? entry.slice(entry.indexOf(' ') + 1) : undefined;

function toFileEdit(edit: Edit): FileEdit {
  const [before, after] = [idOf(edit.before), idOf(edit.after)].map((id) => (id ? { id } : undefined));
  return { path: nameOf(edit), before, after };
}

/** Judges each link of a chain against the gate of the tree beneath it, with a few git processes for them all. */
export function gateGuard(mirror: Mirror): GuardGate {
  const gates = new LRUCache<string, Gate>({ max: 1000 });

  async function readTexts(ids: string[]): Promise<Map<string, string>> {
    const blobs = await readBlobs(mirror, ids);
    return new Map(ids.map((id, index) => [id, decode(present(blobs[index]))]));
  }

  /** Those of each list that are within the bounds, with their sizes. */
  async function withinBounds(lists: string[][]): Promise<{ ids: string[]; bytes: number }[]> {
    const sizes = await readSizes(mirror, lists.flat());
    let at = 0;
    return lists.map((list) => {
      let bytes = 0;
      const ids = list.filter(() => {
        const size = present(sizes[at++]);
        const fits = size <= LARGEST_FILE && bytes + size <= MOST_BYTES;
        if (fits) bytes += size;
        return fits;
      });
      return { ids, bytes };
    });
  }

  async function treeAt(tree: string) {
    const { stdout } = await mirror.git(['ls-tree', '-r', '-z', tree]);
    const ids = new Map(
      [...stdout.matchAll(/\d+ blob (\w+)\t([^\0]*)\0/g)].map(([, id = '', path = '']) => [path, id]),
    );
    async function read(paths: string[]) {
      const wanted = paths.map((path) => present(ids.get(path)));
      const texts = await readTexts(present((await withinBounds([wanted]))[0]).ids);
      return wanted.map((id) => texts.get(id));
    }
    return { paths: [...ids.keys()], read };
  }

  return async (settings, differences) => {
    // Its parsers take a while to load, and the service starts without them.
    const { surveyGate, needsContent, judge } = await import('@steward/gate-guard');
    const keyOf = (tree: string) => JSON.stringify([tree, settings]);
    const changes = [];
    for (const { from, to, edits: all } of differences) {
      const gate = gates.get(keyOf(from)) ?? (await surveyGate(settings, await treeAt(from)));
      const edits = all.filter(touchesFile).map(toFileEdit);
      gates.set(keyOf(from), gate);
      if (!edits.some((edit) => gate.dependsOn(edit))) gates.set(keyOf(to), gate);
      const needed = edits.filter(({ path }) => needsContent(gate, path));
      const newFolders = all.filter((edit) => !touchesFile(edit) && !edit.before).map(nameOf);
      changes.push({
        gate,
        edits,
        newFolders,
        versions: needed.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()),
      });
    }

    const readable = await withinBounds(changes.map(({ versions }) => versions.map(({ id }) => id)));
    const reasons: Reason[][] = [];
    while (changes.length > 0) {
      let bytes = 0;
      const count = readable.filter((it, index) => (bytes += it.bytes) <= MOST_BYTES || index === 0).length;
      const texts = await readTexts([...new Set(readable.splice(0, count).flatMap(({ ids }) => ids))]);
      for (const { gate, versions, ...change } of changes.splice(0, count)) {
        for (const version of versions) version.text = texts.get(version.id);
        reasons.push(judge(gate, change));
        // Parsing holds up every other call of this process.
        if (versions.length > 0) await setImmediate();
      }
    }
    return reasons;
  };
}
