import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasGitLfs, shown, type TreeFile } from '@steward/lfs';
import { ATTRIBUTES, converts, LFS_FILTER, nulSeparated, readRules } from '../checkout/attributes';
import { splitNul } from '../../host';
import type { Shell } from '../shell';
import {
  cleanedByAgent,
  isFiltered,
  rawIds,
  targetIndex,
  withUnknownFilter,
  type Unfiltered,
} from './filters';
import type { Worktree } from './layout';

type Env = Record<string, string>;

/** Git's index entries, as `<mode> <id>` by path. A path is as in `TreeFile`. */
export type Entries = Map<string, string>;

export interface Origins {
  head: string;
  /** Other commits or trees from which a file may have come unchanged. */
  others: string[];
  /** The agent's index, from which the capture began. */
  staged: Entries;
  shell?: Shell;
}

/** The one filter that the runner's git runs. Its objects go where the agent's do. */
export function lfsConfig({ gitDir }: Worktree): Record<string, string> {
  if (!hasGitLfs()) return {};
  return {
    'filter.lfs.process': LFS_FILTER.process,
    'filter.lfs.required': 'true',
    'lfs.storage': join(gitDir, 'lfs'),
  };
}

/** From `git ls-files -z --stage`. A path that is in conflict is left out. */
export function entriesOf(listing: Buffer): Entries {
  const records = listing.toString('latin1').matchAll(/(\d+ \w+) (\d)\t([^\0]*)\0/g);
  return new Map(
    [...records].flatMap(([, entry = '', stage, path = '']) => (stage === '0' ? [[path, entry]] : [])),
  );
}

/** Whether any attribute, of the files in this index, of the target or of the setup, may convert a file. */
export async function mayConvert(worktree: Worktree, env: Env): Promise<boolean> {
  if ([targetIndex(worktree), join(worktree.privateDir, 'info/attributes')].some(existsSync)) return true;
  const { bytes } = await worktree.git(['ls-files', '-z', '--', `*${ATTRIBUTES}`], { env });
  return converts(await readRules(worktree, splitNul(bytes.toString('latin1'))));
}

/**
 * Corrects an index to which the runner's git has just added every file. It takes out what is only
 * renormalised, and what has a filter that did not run. Returns the paths of the second kind.
 */
export async function undoConversions(worktree: Worktree, env: Env, origins: Origins): Promise<Unfiltered[]> {
  const { head, staged } = origins;
  const { bytes } = await worktree.git(['diff-index', '--cached', '-z', '--no-renames', head], { env });
  const changes = [...bytes.toString('latin1').matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)]
    .map(([, oldMode = '', mode = '', oldId = '', id = '', path = '']) => ({
      path,
      id,
      mode,
      oldMode,
      oldId,
    }))
    .filter(({ mode, id, oldId }) => mode.startsWith('100') && id !== oldId);
  const raw = await rawIds(worktree, changes);
  const unknown = new Map((await withUnknownFilter(worktree, changes)).map((file) => [file.path, file]));

  const corrections: string[] = [];
  const unfiltered: Unfiltered[] = [];
  for (const [nth, { path, id, mode, oldMode, oldId }] of changes.entries()) {
    const [stagedId, rawId = ''] = [staged.get(path)?.split(' ')[1], raw[nth]];
    const file = unknown.get(path);
    const isUnedited =
      stagedId === oldId &&
      (rawId === oldId || (rawId !== id && rawId === (await checkedOutId(worktree, { path, id: oldId }))));
    if (isUnedited) corrections.push(`${mode} ${oldId}\t${path}`);
    else if (file && !(await isFrom(worktree, origins.others, file))) {
      // A file that has not been written since the agent staged it was not read again.
      const isStaged = id === stagedId && (id !== rawId || !file.isConfigured);
      const made = isStaged
        ? id
        : await cleanedByAgent(worktree, { path, id: rawId }, file.isConfigured ? origins.shell : undefined);
      if (made && (made === oldId || (await isFiltered(worktree, { ...file, id: made })))) {
        corrections.push(`${mode} ${made}\t${path}`);
      } else {
        corrections.push(`${oldMode} ${oldId}\t${path}`);
        unfiltered.push({ path, filter: file.filter });
      }
    }
  }
  if (corrections.length > 0)
    await worktree.git(['update-index', '-z', '--index-info'], { env, input: nulSeparated(corrections) });
  return unfiltered;
}

/** The id of a blob's content as git checks it out. */
async function checkedOutId(worktree: Worktree, { path, id }: TreeFile): Promise<string> {
  const { bytes } = await worktree.git(['cat-file', '--filters', `--path=${shown(path)}`, id]);
  return worktree.ask(['hash-object', '--stdin'], { input: bytes });
}

async function isFrom(worktree: Worktree, trees: string[], { path, id }: TreeFile): Promise<boolean> {
  for (const tree of trees) {
    const found = await worktree.ask(['rev-parse', '-q', '--verify', `${tree}:${shown(path)}`], {
      accept: [1],
    });
    if (found === id) return true;
  }
  return false;
}
