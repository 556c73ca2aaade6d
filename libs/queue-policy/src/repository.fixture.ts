import { createHash } from 'node:crypto';
import type { Link } from './index';

/** A change, described by how it behaves. A tree is the set of the changes in it. */
export interface Patch {
  id: string;
  priority?: number;
  needsApproval?: boolean;
  untrusted?: boolean;
  /** Fails every gate, unless its repair is there too. */
  bad?: boolean;
  repairs?: string;
  failsWith?: string;
  conflictsWith?: string;
  /** Fails without this change, though it holds none of its commits. */
  needs?: string;
  /** Holds this change's commits. */
  stackedOn?: string;
  /** Has the same content as this change. */
  duplicates?: string;
  /** Takes this change's content out again. */
  undoes?: string;
}

/** What git and the gate would say of such changes. */
export class Repository {
  target: string[] = [];
  linksBuilt = 0;
  protected readonly patches = new Map<string, Patch>();
  private readonly contents = new Map<string, number>();
  private readonly everBuilt = new Set<string>();

  /** Moves the target from outside the queue. */
  push(patch: Patch): this {
    this.patches.set(patch.id, patch);
    this.target = [...this.target, patch.id];
    return this;
  }

  isGreen(ids: readonly string[]): boolean {
    return this.culprits(ids).length === 0;
  }

  protected culprits(ids: readonly string[]): string[] {
    const patches = ids.flatMap((id) => this.patches.get(id) ?? []);
    const repaired = new Set(patches.map(({ repairs }) => repairs));
    return patches.flatMap(({ id, bad, failsWith, needs }) =>
      (bad && !repaired.has(id)) || (failsWith && ids.includes(failsWith)) || (needs && !ids.includes(needs))
        ? id
        : [],
    );
  }

  protected treeOf(ids: readonly string[]): string {
    const contents = new Set(ids.map((id) => this.content(id)));
    return `tree-${[...contents].reduce((sum, content) => sum + content, 0)}`;
  }

  protected stack(lineup: readonly string[]): { tree: string; ids: string[]; links: Link[] } {
    const ids = [...this.target];
    const has = new Set(ids.map((id) => this.content(id)));
    const onTarget = new Set(has);
    // The sum of random contents names a set whatever its order, as a git tree does.
    let sum = [...has].reduce((total, content) => total + content, 0);
    const links = lineup.map((id): Link => {
      const content = this.content(id);
      if (has.has(content)) return { id, outcome: 'empty', onTarget: onTarget.has(content) };
      if (this.conflicts(id, ids))
        return { id, outcome: 'conflict', onTarget: this.conflicts(id, this.target) };
      ids.push(this.patch(id).duplicates ?? id);
      has.add(content);
      sum += content;
      const tree = `tree-${sum}`;
      this.linksBuilt = this.everBuilt.add(tree).size;
      return { id, outcome: 'built', tree };
    });
    return { tree: `tree-${sum}`, ids, links };
  }

  protected conflicts(id: string, ids: readonly string[]): boolean {
    const { conflictsWith } = this.patch(id);
    return !!conflictsWith && ids.includes(conflictsWith);
  }

  private content(id: string): number {
    const undone = this.patches.get(id)?.undoes;
    if (undone) return -this.content(undone);
    const name = this.patches.get(id)?.duplicates ?? id;
    const content = this.contents.get(name) ?? Math.floor(seeded(this.contents.size)() * 2 ** 40);
    this.contents.set(name, content);
    return content;
  }

  protected patch(id: string): Patch {
    const patch = this.patches.get(id);
    if (!patch) throw new Error(`Nobody submitted ${id}`);
    return patch;
  }
}

/** Numbers in [0, 1) that depend on the seed alone. */
export function seeded(seed: number): () => number {
  let count = 0;
  return () => createHash('sha1').update(`${seed}/${count++}`).digest().readUIntBE(0, 6) / 2 ** 48;
}

/** `count` changes named c0, c1, …, of which `bad` are bad, at indexes that the seed picks. */
export function patches(count: number, bad = 0, seed = 0): Patch[] {
  const random = seeded(seed);
  const indexes = new Set<number>();
  while (indexes.size < bad) indexes.add(Math.floor(random() * count));
  return Array.from({ length: count }, (_, index) => ({ id: `c${index}`, bad: indexes.has(index) }));
}
