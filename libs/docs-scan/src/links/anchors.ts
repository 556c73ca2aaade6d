import { pathOf } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';
import { readHtml } from '../pages/html';
import type { Site } from '../sites/site';

export interface Anchors {
  /** The file that has them. */
  file: string;
  ids: Set<string>;
  /** For each heading's anchor, its text. */
  titles?: () => Map<string, string>;
  has(fragment: string): boolean;
}

/** What browsers, GitHub and themes give a page: its top, its lines, its footnotes, its tabs and text to search for. */
const ALWAYS =
  /^(top|readme|L\d+(C\d+)?(-L\d+(C\d+)?)?|(user-content-)?fn(ref)?[-:].+|:~:.*|__(tabbed|codelineno).*)$/i;

/** Returns what gives the anchors that a link from one page finds at a path. Undefined if they are not known. */
export function anchorFinder({
  sites,
  pages,
  tree,
}: Context): (from: string, path: string) => Anchors | undefined {
  const known = new Map<Site, Map<string, Anchors | undefined>>();

  function ofPage(file: string, viewer: Site): Anchors | undefined {
    const [page, own] = [pages.outline(file), sites.of(file)];
    const ownIds = page && own.headingIds(page);
    if (!page || !ownIds || (page.includes && (own !== sites.github || /x$/i.test(file)))) return undefined;
    const isForeign = own.isForeign?.(file) === true;
    const isSite = own !== sites.github || isForeign || /x$/i.test(file);
    const isOnGithub = viewer.isOnGithub ?? own.isOnGithub ?? false;
    const githubIds = !isOnGithub
      ? []
      : own === sites.github
        ? ownIds
        : (sites.github.headingIds(page) ?? []);
    const ids = new Set([...ownIds, ...githubIds, ...page.ids, ...(isSite ? page.explicitIds : [])]);
    // The anchor of a heading that could not be read is not known, so no link is mended to point at it.
    const isUnread = (index: number) => page.onlyAscii && page.headings[index]?.text.includes('\uFFFD');
    for (const each of [ownIds, githubIds]) each.forEach((id, index) => isUnread(index) && ids.delete(id));
    // GitHub also tries a fragment in lower case. What is around a heading's text may or may not leave a hyphen.
    const loosely = (id: string) =>
      isForeign
        ? id.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
        : id.toLowerCase().replace(/^user-content-/, '');
    let loose: Set<string> | undefined;
    const looseIds = () =>
      (loose ??= new Set([
        ...[...ids].map(loosely),
        ...githubIds
          .filter((_, index) => /^\s|\s$/.test(page.headings[index]?.text ?? ''))
          .map((id) => id.replace(/^-+|-+$/g, '')),
      ]));
    const has = (fragment: string) =>
      ids.has(fragment) ||
      (isOnGithub && looseIds().has(loosely(fragment))) ||
      (page.onlyAscii === true && /[^ -~]/.test(fragment));
    return {
      file,
      ids,
      has,
      titles: () => new Map(ownIds.map((id, index) => [id, page.headings[index]?.text ?? id])),
    };
  }

  function ofHtml(file: string): Anchors | undefined {
    const html = tree.read(file);
    if (html === undefined || /<script/i.test(html)) return undefined;
    const [ids, ignore] = [new Set<string>(), () => undefined];
    readHtml(html, { id: (id) => ids.add(id), link: ignore, comment: ignore, heading: ignore });
    return { file, ids, has: (fragment) => ids.has(fragment) };
  }

  function read(path: string, viewer: Site): Anchors | undefined {
    const readme = tree.names(path).find((name) => /^readme\.(md|markdown)$/i.test(name));
    const file = readme ? pathOf(path, readme) : path;
    if (tree.at(file) !== 'file') return undefined;
    const anchors = isPage(file) ? ofPage(file, viewer) : /\.html?$/i.test(file) ? ofHtml(file) : undefined;
    return anchors && { ...anchors, has: (fragment) => anchors.has(fragment) || ALWAYS.test(fragment) };
  }

  return (from, path) => {
    const viewer = sites.of(from);
    const byPath = known.get(viewer) ?? new Map<string, Anchors | undefined>();
    if (!byPath.has(path)) known.set(viewer, byPath.set(path, read(path, viewer)));
    return byPath.get(path);
  };
}
