import { isWithin, type CacheOptions } from '@steward/folder';
import { isPage, type Folder } from './folder/folder';
import { readIgnores, type Ignores } from './folder/ignores';
import { leftOutFinder } from './folder/left-out';
import { Tree } from './folder/tree';
import type { Dialect } from './pages/page';
import { Pages, type Drafts } from './pages/pages';
import type { LeftOut, Unchecked } from './report';
import { findSites, type Sites } from './sites/sites';

/** One look at the files. It does not see later changes. */
export interface Context {
  folder: Folder;
  tree: Tree;
  pages: Pages;
  sites: Sites;
  ignores: Ignores;
  /** The pages that are to be checked. Only reading one tells whether it says that it is generated. */
  scanned: string[];
  leftOut: Record<LeftOut, number>;
  unchecked: Unchecked[];
  cache?: CacheOptions;
  dialectOf(path: string): Dialect;
  /** Whether a page says that a program wrote it, and no pattern asks for it all the same. */
  isGenerated: (path: string) => boolean;
}

export async function openContext(
  folder: Folder,
  ignore: string[],
  cache?: CacheOptions,
  drafts?: Drafts,
): Promise<Context> {
  const tree = new Tree(folder);
  const dialectOf = (path: string): Dialect =>
    /\.mdx$/i.test(path) ? 'mdx' : (sites.generatorOf(path)?.dialect ?? 'github');
  const pages = new Pages(folder.root, dialectOf, cache, drafts);
  const ignores = readIgnores(tree, folder.scanned, ignore);
  const whyLeftOut = leftOutFinder(folder, tree);
  const sites: Sites = await findSites(folder, tree, (path) =>
    tree.at(path) === 'file' ? pages.outline(path) : undefined,
  );
  const leftOut = { tests: 0, vendored: 0, generated: 0 };
  const scanned = folder.files.filter((path) => {
    // A symbolic link's page is checked where it really is.
    if (
      !isPage(path) ||
      !isWithin(folder.scanned, path) ||
      ignores.file(path) ||
      tree.at(path) !== 'file' ||
      tree.isLink(path)
    )
      return false;
    const why = ignores.isWanted(path) ? undefined : whyLeftOut(path);
    if (why) leftOut[why]++;
    return !why;
  });
  const isGenerated = (path: string) =>
    isPage(path) && pages.outline(path)?.isGenerated === true && !ignores.isWanted(path);
  return {
    folder,
    tree,
    pages,
    sites,
    ignores,
    scanned,
    leftOut,
    unchecked: [],
    cache,
    dialectOf,
    isGenerated,
  };
}
