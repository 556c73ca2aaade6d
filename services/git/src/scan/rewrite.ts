import { present } from '@steward/api';
import { commitTree } from '../chain/commit-tree';
import type { Commit } from '../chain/commits';
import { throwaway, type Style } from '../chain/drafts';
import { startImporter, type Draft } from '../chain/importer';
import type { Scanner } from './scanner';
import type { Taint } from './taint';

/**
 * Writes the commits again without their secrets, and returns what the last has become. A file that holds one stays as
 * it was before, and a message has `***` in its place. A commit that needs no change keeps its id.
 */
export async function rewrite(
  scanner: Scanner,
  { committer, signing }: Style,
  commits: Commit[],
  taints: Map<string, Taint>,
): Promise<string> {
  const trees = await cleanTrees(scanner, commits, taints);
  const rewritten = new Map<string, string>();
  const newIdOf = (id: string) => rewritten.get(id) ?? id;
  for (const { id, parents, tree, author, authorDate, time, message } of commits) {
    const ids = new Set(present(taints.get(id)).inMessage.map((match) => match.id));
    if (ids.size === 0 && !trees.has(id) && !parents.some((parent) => rewritten.has(parent))) continue;
    const [name, email] = [scanner.mask(author.name, ids), scanner.mask(author.email, ids)];
    const draft = {
      parents: parents.map(newIdOf) as Draft['parents'],
      author: { name: /[^\s.,:;<>"'\\]/.test(name) ? name : committer.name, email },
      authorDate: authorDate || `${time} +0000`,
      committer,
      committedAt: time,
      message: scanner.mask(message, ids),
    };
    rewritten.set(id, await commitTree(scanner.mirror, draft, trees.get(id) ?? tree, signing));
  }
  return newIdOf(present(commits.at(-1)).id);
}

async function cleanTrees({ mirror }: Scanner, commits: Commit[], taints: Map<string, Taint>) {
  const trees = new Map<string, string>();
  const importer = startImporter(mirror);
  try {
    for (const { id } of commits) {
      const edits = [...present(taints.get(id)).files].map(([path, { clean }]) => ({
        path,
        before: undefined,
        after: clean,
      }));
      if (edits.length > 0)
        trees.set(id, present(await importer.commitEdits(throwaway(id), edits, () => true)).tree);
    }
  } finally {
    await importer.close();
  }
  return trees;
}
