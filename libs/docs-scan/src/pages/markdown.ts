import markdownIt, { type MarkdownIt, type StateBlock, type StateInline } from 'markdown-it';
import { blockRules, startOf } from './dialects';
import type { Dialect } from './page';
import { findLinesQuickly } from './shortcuts';

export const MOST_NESTING = 200;

const TEMPLATED = /[^\s(){]{0,500}(?:(?:\{\{.{0,500}?\}\}|\{%.{0,500}?%\})[^\s(){]*)+/y;

const parsers = new Map<Dialect, MarkdownIt>();

/** Its `parse` reads only blocks, and the destination of each link is to be read with `destinationOf`. */
export function parserFor(dialect: Dialect): MarkdownIt {
  const known = parsers.get(dialect);
  if (known) return known;
  const markdown = markdownIt({ html: true, maxNesting: MOST_NESTING });
  markdown.core.ruler.enableOnly(['block']);
  markdown.validateLink = () => true;
  markdown.normalizeLink = markdown.normalizeLinkText = (url) => url;
  // Tokens have no columns, so each destination carries its own.
  const { parseLinkDestination } = markdown.helpers;
  markdown.helpers = {
    ...markdown.helpers,
    parseLinkDestination(text, start, max) {
      const result = parseLinkDestination(text, start, max);
      // A template's tag is filled in before the Markdown is read, so it may hold spaces.
      TEMPLATED.lastIndex = start;
      const [templated] = (!result.ok || result.str.includes('{') ? TEMPLATED.exec(text) : undefined) ?? [];
      if (templated) Object.assign(result, { ok: true, pos: start + templated.length, str: templated });
      const bracket = text[start] === '<' ? 1 : 0;
      result.str = `${start + bracket} ${result.pos - bracket} ${result.str}`;
      return result;
    },
  };
  // A footnote is no reference, and MkDocs and kramdown read Markdown inside a tag that asks for it.
  const prose =
    dialect === 'mkdocs' || dialect === 'kramdown'
      ? /\[\^[^\]\n]+\]:|<\w[^>\n]* markdown\b/y
      : /\[\^[^\]\n]+\]:/y;
  const paragraph = markdown.block.ruler.getRules('').at(-1);
  markdown.block.ruler.before('reference', 'prose', (state, first, ...rest) => {
    prose.lastIndex = startOf(state, first);
    return prose.test(state.src) && paragraph?.(state, first, ...rest) === true;
  });
  for (const { rule, before, ends = [] } of blockRules[dialect])
    markdown.block.ruler.before(before, rule.name, rule, { alt: ends });
  if (dialect === 'mdx') {
    markdown.disable('html_block');
    markdown.block.ruler.before('table', 'comment', commentBlock, { alt: ['paragraph'] });
    markdown.inline.ruler.before('text', 'comment', inlineComment);
  }
  // In MDX no indent makes code, nor keeps a heading or a fence from being one.
  findLinesQuickly(markdown, dialect === 'mdx' ? 3 : Infinity);
  parsers.set(dialect, markdown);
  return markdown;
}

/** Undefined for an empty destination. */
export function destinationOf(value: unknown): { start: number; end: number; href: string } | undefined {
  const [, start, end, href] = /^(\d+) (\d+) (.+)$/s.exec(String(value)) ?? [];
  return href === undefined ? undefined : { start: Number(start), end: Number(end), href };
}

function commentEnd(text: string, start: number): number {
  const closing = text.startsWith('{/*', start) ? '*/}' : text.startsWith('<!--', start) ? '-->' : undefined;
  const at = closing ? text.indexOf(closing, start) : -1;
  return at < 0 ? -1 : at + 3;
}

/** In MDX, a comment may hold blank lines. One that text follows on its line is left to the paragraph. */
function commentBlock(state: StateBlock, first: number, limit: number, silent: boolean): boolean {
  const start = startOf(state, first);
  const end = commentEnd(state.src, start);
  let last = first;
  while (last < limit && (state.eMarks[last] ?? 0) < end) last++;
  if (end < 0 || last === limit || state.src.slice(end, state.eMarks[last]).trim() !== '') return false;
  if (silent) return true;
  Object.assign(state.push('comment', '', 0), {
    content: state.src.slice(start, end),
    map: [first, last + 1],
  });
  state.line = last + 1;
  return true;
}

function inlineComment(state: StateInline, silent: boolean): boolean {
  const end = state.src[state.pos] === '{' ? commentEnd(state.src, state.pos) : -1;
  if (end < 0 || end > state.posMax) return false;
  if (!silent) state.push('comment', '', 0).content = state.src.slice(state.pos, end);
  state.pos = end;
  return true;
}
