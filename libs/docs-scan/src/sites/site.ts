import { pathOf } from '@steward/folder';
import type { Folder } from '../folder/folder';
import type { Tree } from '../folder/tree';
import type { Dialect, Link, Matter, Page } from '../pages/page';
import type { Doubt } from '../report';

/** A link without its query and its fragment, and with its percent signs undone. */
export interface Route extends Pick<Link, 'embed' | 'html'> {
  path: string;
  /** The generator's own tag that holds it: one that names a source file, or one that adds the site's base. */
  tag?: 'source' | 'base';
}

/** A folder whose files are published under an address. */
export interface Mount {
  folder: string;
  at?: string;
  /** The files that become pages. */
  pages?: RegExp;
  /** Its other files are published as they are. */
  copies?: true;
  locale?: string;
  /** It serves only the addresses that no other mount does. */
  isFallback?: true;
  /**
   * A page's addresses, from its path in the folder without the extension. They start at `at`, or with `/` at the
   * site's top. `a/` is a folder, `a.html` a file, and `a` either. A page that is only included by others has none.
   */
  addresses?(stem: string, matter: Matter, file: string): string[];
}

/** Where a generator looks for the file that a link names, the likeliest place first. */
export interface Sources {
  files: string[];
  /** If none is there, the link is left as it is, and may work as an address. */
  orAddress?: boolean;
  orFolder?: boolean;
  /** It takes a file from anywhere in the repository, and not only from the site's folders. */
  anywhere?: boolean;
}

/** The rules by which pages are shown. */
export interface Site {
  dialect: Dialect;
  mounts: Mount[];
  /** The paths at which it may be served. Unset if only the host knows. */
  bases?: string[];
  /** It puts its base before links that start with `/`. */
  addsBase?: boolean;
  /** Addresses that have no file of their own. */
  extraAddresses?(): string[];
  /** The key in front matter that lists a page's former addresses. */
  aliasKey?: string;
  /** Reads a link that is in a syntax of the site's own. */
  rewrite?(href: string): { href: string; tag?: Route['tag'] };
  /** Undefined for a link that is an address. */
  sources?(from: string, route: Route): Sources | undefined;
  /** Why a link that leads to nothing may work all the same. `address` is unset if it names a file. */
  doubt?(link: Route & { from: string; address?: string }): Doubt | false | undefined;

  /** Each heading's anchor, in order. Undefined if they cannot be worked out. */
  headingIds(page: Page): string[] | undefined;
  /** `{#id}` is plain text there. */
  lacksIdSyntax?: boolean;
  /** Anchors that a page has besides those of its headings and its HTML. */
  otherIds?(page: Page): string[];
  /** The file that has a label which any page can link to. */
  labelled?(name: string): string | undefined;
  /** Those of a page's `macros` that may give it anchors. */
  expands?: RegExp;
  /** Why an anchor that a page lacks may be there all the same. */
  anchorDoubt?(page: Page, isOwn: boolean): Doubt | false | undefined;
  /** Whether a page is commonly read on GitHub too, so that what works there is sound. */
  isOnGithub?(page: string): boolean;
}

export interface Surroundings {
  folder: Folder;
  tree: Tree;
  outline: (path: string) => Page | undefined;
  /** With those behind symbolic links. */
  filesIn: (folder: string) => string[];
}

/** How to recognise a generator, and to read its configuration. None is ever run. */
export interface Generator {
  config: RegExp;
  /** `root` is the configuration's path without what `config` matches. */
  open(
    config: { path: string; root: string; text: string },
    surroundings: Surroundings,
  ): Site | undefined | Promise<Site | undefined>;
}

export const MARKDOWN = /\.(md|mdx|markdown)$/i;

/** `a/index` is `a/`, and `a/b` gets the ending. */
export const withEnding = (stem: string, ending: string, index = /(^|\/)index$/): string =>
  index.test(stem) ? stem.replace(index, '$1') : stem + ending;

/** An address with just this ending. */
export const addressOf = (path: string, ending: string): string => (pathOf(path) || '.') + ending;

/** The path of a site's web address. */
export const baseOf = (url: string): string => url.replace(/^(\w+:)?\/\/[^/]*/, '');

export const hasExtension = (path: string): boolean => /\.(?!html?$)[a-z]\w{0,7}$/i.test(path);
