import type { Position } from '../report';

export type Dialect = 'github' | 'mdx' | 'mkdocs' | 'kramdown' | 'hugo' | 'myst';

/** The values in front matter that bear on addresses. A list has an item on each line. */
export type Matter = Partial<Record<string, string>>;

export interface Link extends Position {
  /** As it is written. */
  target: string;
  /** With escapes and entities undone, if that makes it differ. */
  href?: string;
  /** `embed` is an image or the like. `html` is either kind in a tag, which site generators do not rewrite. */
  embed?: true;
  html?: true;
}

export interface Heading {
  line: number;
  level: number;
  /** As it is shown on GitHub. */
  text: string;
  /** It is written as a tag. */
  html?: true;
}

/** All that checking links needs. It is cached as `Stored`. */
export interface Page {
  /** Those that name no scheme or host. */
  links: Link[];
  headings: Heading[];
  /** Those of HTML elements. */
  ids: string[];
  /** Those written as `{#id}`, which only site generators know. */
  explicitIds: string[];
  matter?: Matter;
  /** It says that a program wrote it. */
  isGenerated?: true;
  /** First and last lines. */
  ignored: [number, number][];
  /** It is in another encoding, so only what is ASCII in it can be relied on. */
  onlyAscii?: true;
}

export interface Fence {
  line: number;
  language: string;
  /** All that follows its opening marks. */
  info: string;
  code: string;
  isClosed: boolean;
}

export interface Span {
  line: number;
  code: string;
  /** The words that lead up to it. */
  before: string;
}

export interface FullPage extends Page {
  webLinks: Link[];
  fences: Fence[];
  spans: Span[];
}

export function isIgnored({ ignored }: Page, line: number): boolean {
  return ignored.some(([first, last]) => line >= first && line <= last);
}
