import type { Page } from '../pages/page';

/** `{#id}`, `{: .class #id }` and `{id="id"}`. */
const ATTRIBUTE_ID = /\{[^{}#]*(?:#|\bid=["']?)([^\s{}"']+)[^{}]*\}\s*$/;

interface Numbering {
  separator?: string;
  /** Finds the anchor that a heading gives itself. `null` where there is no syntax for that. */
  explicit?: RegExp | null;
  /** Headings that are written in HTML get anchors too. */
  inHtml?: boolean;
}

/** Gives each heading its explicit id or its slug, which is numbered if it has been used. */
export function numbered(
  { headings }: Page,
  slug: (text: string) => string,
  { separator = '-', explicit = ATTRIBUTE_ID, inHtml }: Numbering = {},
): string[] {
  const counts = new Map<string, number>();
  return headings.map(({ text, html }) => {
    const own = explicit?.exec(text)?.[1];
    if (own !== undefined || (html && !inHtml)) return own ?? '';
    const base = slug(
      explicit === ATTRIBUTE_ID ? text.replace(/\s*\{:?\s*(\.[\w-]|[\w-]+=)[^{}]*\}\s*$/, '') : text,
    );
    const count = counts.get(base) ?? 0;
    counts.set(base, count + 1);
    return count === 0 ? base : `${base}${separator}${count}`;
  });
}

/** An emoji's or an icon's name, such as `:rocket:`, leaves nothing in an anchor. */
export const withoutIcons = (text: string): string => text.replace(/(?<!\w):[a-z][\w+-]*:(?!\w)/g, '');

/** Keeps letters, digits, `_` and `-`, and makes a hyphen of each space. */
export const wordSlug = (text: string): string =>
  text
    .trim()
    .replace(/[^\p{L}\p{N}_\s-]/gu, '')
    .replace(/\s/g, '-');

/** A component may give a page any anchors, but for these, which only wrap or decorate text. */
export const COMPONENT =
  /^<(?!(Tabs?|TabItem|Admonition|Aside|Callout|Cards?|CardGrid|Link\w*|Badge|Icon|Image|Steps|FileTree|Code|CodeBlock|CodeGroup|Details|DocCardList|TOCInline|ThemedImage)\b)[A-Z]/;
