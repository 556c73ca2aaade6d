import type { Position } from '../report';

export type Dialect = 'github' | 'mdx' | 'mkdocs';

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
}

/** All that checking links needs. It is cached as JSON. */
export interface Page {
  /** Those that name no scheme or host. */
  links: Link[];
  headings: Heading[];
  /** Those of HTML elements. */
  ids: string[];
  /** Those written as `{#id}`, which only site generators know. */
  explicitIds: string[];
  /** It pulls in other text, so it may have any anchor. */
  includes?: true;
  /** Its front matter's simple values. */
  matter?: Record<string, string>;
  /** First and last lines. */
  ignored: [number, number][];
  /** It is in another encoding, so only what is ASCII in it can be relied on. */
  onlyAscii?: true;
}

export interface Fence {
  line: number;
  language: string;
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
