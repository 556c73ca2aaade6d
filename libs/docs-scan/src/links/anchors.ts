import { attempt, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';
import { essenceOf } from '../folder/tree';
import { readHtml } from '../pages/html';
import { macrosIn } from '../pages/macros';
import type { Page } from '../pages/page';
import type { Doubt } from '../report';
import { computed, madeBy } from '../sites/doubts';
import type { Site } from '../sites/site';

export interface Anchors {
  /** The file that has them. */
  file: string;
  ids: Set<string>;
  /** For each heading's anchor, its text. */
  titles?: () => Map<string, string>;
  has(fragment: string): boolean;
  /** Why one that it lacks may be there all the same. */
  doubt(fragment: string, isOwn: boolean): Doubt | false | undefined;
}

/** What browsers, GitHub and themes give a page: its top, its lines, its footnotes, its tabs and text to search for. */
export const ALWAYS =
  /^(top|readme|L\d+(C\d+)?(-L?\d+(C\d+)?)?|(user-content-)?fn(ref)?[-:].+|:~:.*|__(tabbed|codelineno).*|(page|t)=\d.*)$/i;
/** Generators differ, also between versions, in what they make of these in a heading. */
const MARKUP = /[<[{$\\]|&#?\w+;|:[\w+-]+:|--|\.\.\.|\b_\w|\p{Extended_Pictographic}/u;

const unread = (file: string, reason: string): Anchors => ({
  file,
  ids: new Set(),
  has: () => false,
  doubt: () => ({ code: 'unreadable', reason }),
});

/** Returns what gives the anchors that a link finds at a path, on its site or on GitHub too. */
export function anchorFinder({
  sites,
  pages,
  tree,
}: Context): (path: string, isOnGithub: boolean) => Anchors {
  const known = [new Map<string, Anchors>(), new Map<string, Anchors>()] as const;

  function doubter(file: string, page: Page, site: Site): Anchors['doubt'] {
    let read: { macro?: string; marked: string[] } | undefined;
    function look() {
      const text = attempt(() => pages.text(file).text) ?? '';
      const lines = text.split(/\r\n?|\n/);
      const marked = page.headings.filter(({ line }) =>
        MARKUP.test((lines[line - 1] ?? '').replace(/`[^`]*`|\{:? *[#.][^{}]*\}|\[#[^\]]*\]/g, '')),
      );
      return {
        macro: macrosIn(text).find((it) => site.expands?.test(it)),
        marked: marked.map((it) => essenceOf(it.text)),
      };
    }
    return (fragment, isOwn) => {
      if (page.onlyAscii && /[^ -~]/.test(fragment))
        return { code: 'unreadable', reason: `${file} is not UTF-8` };
      const doubt = site.anchorDoubt?.(page, isOwn);
      if (doubt || site === sites.github) return doubt;
      const [{ macro, marked }, wanted] = [(read ??= look()), essenceOf(fragment)];
      if (macro !== undefined) return madeBy(`${macro.trim().slice(0, 40)} in ${file}`);
      const isAkin = marked.some(
        (it) => it !== '' && wanted !== '' && (it.includes(wanted) || wanted.includes(it)),
      );
      return isAkin && madeBy('a heading with markup in it');
    };
  }

  function ofPage(file: string, isOnGithub: boolean): Anchors {
    const [page, site] = [pages.outline(file), sites.of(file)];
    if (!page) return unread(file, `${file} cannot be read`);
    const ownIds = site.headingIds(page);
    const githubIds =
      (isOnGithub && (sites.generatorOf(file) === undefined ? ownIds : sites.github.headingIds(page))) || [];
    const ofSite =
      site === sites.github
        ? []
        : [...(site.lacksIdSyntax ? [] : page.explicitIds), ...(site.otherIds?.(page) ?? [])];
    const ids = new Set([...(ownIds ?? []), ...githubIds, ...page.ids, ...ofSite]);
    // The anchor of a heading that could not be read is not known, so no link is mended to point at it.
    const isUnread = (index: number) => page.onlyAscii && page.headings[index]?.text.includes('\uFFFD');
    for (const each of [ownIds ?? [], githubIds])
      each.forEach((id, index) => isUnread(index) && ids.delete(id));
    // GitHub also tries a fragment in lower case. What is around a heading's text may or may not leave a hyphen.
    const loosely = (id: string) => id.toLowerCase().replace(/^user-content-/, '');
    let loose: Set<string> | undefined;
    const looseIds = () =>
      (loose ??= new Set([
        ...[...ids].map(loosely),
        ...githubIds
          .filter((_, index) => /^\s|\s$/.test(page.headings[index]?.text ?? ''))
          .map((id) => id.replace(/^-+|-+$/g, '')),
      ]));
    return {
      file,
      ids,
      has: (fragment) => ids.has(fragment) || (isOnGithub && looseIds().has(loosely(fragment))),
      doubt: ownIds ? doubter(file, page, site) : () => computed("the site's own rule for anchors"),
      titles: () => new Map(ownIds?.map((id, index) => [id, page.headings[index]?.text ?? id])),
    };
  }

  function ofHtml(file: string): Anchors {
    const html = tree.read(file);
    if (html === undefined) return unread(file, `${file} cannot be read`);
    const [ids, ignore] = [new Set<string>(), () => undefined];
    readHtml(html, { id: (id) => ids.add(id), link: ignore, comment: ignore, heading: ignore });
    return {
      file,
      ids,
      has: (fragment) => ids.has(fragment),
      doubt: () => /<script|\{[{%]|^---/i.test(html) && madeBy(`a script or a template in ${file}`),
    };
  }

  function read(path: string, isOnGithub: boolean): Anchors {
    const readme = tree.names(path).find((name) => /^readme\.(md|markdown)$/i.test(name));
    const file = readme ? pathOf(path, readme) : path;
    if (tree.at(file) === 'file' && isPage(file)) return ofPage(file, isOnGithub);
    return /\.html?$/i.test(file)
      ? ofHtml(file)
      : unread(file, 'only the anchors of Markdown and HTML are read');
  }

  return (path, isOnGithub) => {
    const byPath = known[isOnGithub ? 1 : 0];
    let anchors = byPath.get(path);
    if (!anchors) byPath.set(path, (anchors = read(path, isOnGithub)));
    return anchors;
  };
}
