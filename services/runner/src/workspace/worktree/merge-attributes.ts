import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { canRunDriver, isAttributesFile, nulSeparated, withAttribute } from '../checkout/attributes';
import { readIndex, regularFiles } from '../checkout/index-file';
import { exactPattern, gitOnTheirs, writeRepository, type Checkout } from '../checkout/repository';
import { removeTree, splitNul } from '../../host';
import type { Worktree } from './layout';

/**
 * Gives `work` a git whose `HEAD` is `ours` and whose attributes are those of `theirs`. `git merge-tree`
 * reads them only from a work tree, so it gets one that holds nothing else.
 */
export async function withMergeAttributes<T>(
  worktree: Worktree,
  ours: string,
  theirs: string,
  work: (git: Checkout['git']) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(worktree.privateDir, 'merge-'));
  try {
    const [gitDir, path] = [join(folder, 'git'), join(folder, 'work')];
    writeRepository(gitDir, { head: ours, borrow: join(worktree.privateDir, 'objects') });
    await mkdir(path);
    const env = {
      GIT_DIR: gitDir,
      GIT_WORK_TREE: path,
      GIT_OBJECT_DIRECTORY: join(worktree.gitDir, 'objects'),
    };
    const git: Checkout['git'] = (args, options) => gitOnTheirs(worktree, path, args, { ...options, env });

    await git(['read-tree', theirs]);
    const index = await readIndex(worktree, join(gitDir, 'index'));
    const files = regularFiles(index).flatMap((file) => (isAttributesFile(file.path) ? file.path : []));
    if (files.length > 0) {
      await git(['checkout-index', '-z', '--stdin'], { input: nulSeparated(files) });
      const paths = await unmergeable(worktree, ours, theirs, index.file);
      const rules = paths.map((name) => `${quoted(exactPattern(name))} -merge\n`);
      await writeFile(join(gitDir, 'info/attributes'), rules.join(''), 'latin1');
    }
    return await work(git);
  } finally {
    await removeTree(folder);
  }
}

/** Git would merge these as text, though their blobs are a filter's output or their driver is not at hand. */
async function unmergeable(
  worktree: Worktree,
  ours: string,
  theirs: string,
  index: string,
): Promise<string[]> {
  const { bytes } = await worktree.git([
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--no-renames',
    ours,
    theirs,
  ]);
  const files = splitNul(bytes.toString('latin1')).map((path) => ({ path }));
  const [filtered, driven] = await Promise.all([
    withAttribute(worktree, 'filter', files, index),
    withAttribute(worktree, 'merge', files, index),
  ]);
  return [...filtered, ...driven.filter(({ value }) => !canRunDriver(value))].map(({ path }) => path);
}

function quoted(pattern: string): string {
  return `"${pattern.replace(/["\\]/g, '\\$&')}"`;
}
