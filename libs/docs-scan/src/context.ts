import { isWithin, type CacheOptions } from '@steward/folder';
import { isPage, type Folder } from './folder/folder';
import { readIgnores, type Ignores } from './folder/ignores';
import { Tree } from './folder/tree';
import type { Dialect } from './pages/page';
import { Pages } from './pages/pages';
import type { Unchecked } from './report';
import { findSites, type Sites } from './sites/sites';

/** One look at the files. It does not see later changes. */
export interface Context {
  folder: Folder;
  tree: Tree;
  pages: Pages;
  sites: Sites;
  ignores: Ignores;
  /** The pages that are to be checked. */
  scanned: string[];
  unchecked: Unchecked[];
  cache?: CacheOptions;
  dialectOf(path: string): Dialect;
}

export function openContext(folder: Folder, ignore: string[], cache?: CacheOptions): Context {
  const tree = new Tree(folder);
  const dialectOf = (path: string): Dialect => (/\.mdx$/i.test(path) ? 'mdx' : sites.of(path).dialect);
  const pages = new Pages(folder.root, dialectOf, cache);
  const sites: Sites = findSites({
    folder,
    tree,
    outline: (path) => (tree.at(path) === 'file' ? pages.outline(path) : undefined),
  });
  const ignores = readIgnores(tree, folder.scanned, ignore);
  // A symbolic link's page is checked where it really is.
  const scanned = folder.files.filter(
    (path) =>
      isPage(path) &&
      isWithin(folder.scanned, path) &&
      !ignores.file(path) &&
      tree.at(path) === 'file' &&
      !tree.isLink(path),
  );
  return { folder, tree, pages, sites, ignores, scanned, unchecked: [], cache, dialectOf };
}
