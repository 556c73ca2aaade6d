// Where a site generator's Markdown differs from GitHub's in what is a link, a heading or code.
import type { StateBlock } from 'markdown-it';
import type { Dialect } from './page';

type Rule = (state: StateBlock, first: number, limit: number, silent: boolean) => boolean;

export const startOf = ({ bMarks, tShift }: StateBlock, line: number): number =>
  (bMarks[line] ?? 0) + (tShift[line] ?? 0);
const textAt = (state: StateBlock, line: number) => state.src.slice(startOf(state, line), state.eMarks[line]);

function readInside(state: StateBlock, first: number, end: number, indent: number): void {
  const { blkIndent, lineMax } = state;
  Object.assign(state, { blkIndent: indent, lineMax: end });
  state.push('admonition_open', '', 1);
  state.md.block.tokenize(state, first, end);
  state.push('admonition_close', '', -1);
  Object.assign(state, { blkIndent, lineMax, line: end });
}

/** The body of a note or a tab is indented, and is not code. */
const admonition: Rule = (state, first, limit) => {
  const indent = (state.sCount[first] ?? 0) + 4;
  if (indent - state.blkIndent >= 8 || !/^(!!!|\?\?\?\+?|===[+!]*) +\S/.test(textAt(state, first)))
    return false;
  let end = first + 1;
  while (end < limit && (state.isEmpty(end) || (state.sCount[end] ?? 0) >= indent)) end++;
  readInside(state, first + 1, end, indent);
  return true;
};

/** Python-Markdown needs no space after a heading's `#`. */
const crampedHeading: Rule = (state, first) => {
  const [, marks, content] =
    (state.sCount[first] === 0 && /^(#{1,6})([^#\s].*?)#*$/.exec(textAt(state, first))) || [];
  if (!marks) return false;
  state.push('heading_open', `h${marks.length}`, 1).map = [first, ++state.line];
  Object.assign(state.push('inline', '', 0), { content, map: [first, first + 1] });
  state.push('heading_close', `h${marks.length}`, -1);
  return true;
};

/** An HTML block ends at its closing tag, and not only at a blank line. */
const closedHtml: Rule = (state, first, limit) => {
  const [, tag] = /^<\/?(div|p|table|details|figure|section|ul|ol)[\s>]/.exec(textAt(state, first)) ?? [];
  if (!tag) return false;
  let last = first;
  const ends = () =>
    /<\/(div|p|table|details|figure|section|ul|ol)>\s*$/.test(textAt(state, last)) &&
    /^(```|~~~|#)/.test(textAt(state, last + 1));
  while (last + 1 < limit && !state.isEmpty(last) && !ends()) last++;
  if (last + 1 >= limit || state.isEmpty(last)) return false;
  state.line = last + 1;
  Object.assign(state.push('html_block', '', 0), {
    content: state.getLines(first, state.line, state.blkIndent, true),
    map: [first, state.line],
  });
  return true;
};

/** MDX is read with no indents, so a fence that opens on a list's marker is taken out of its item. */
const fenceOnMarker: Rule = (state, first, _, silent) => {
  const [marker] = /^(?:[-+*]|\d+[.)]) +(?=```[^`]*$|~~~)/.exec(textAt(state, first)) ?? [];
  if (marker && !silent) state.tShift[first] = (state.tShift[first] ?? 0) + marker.length;
  return marker !== undefined && silent;
};

const PROSE =
  /^(note|tip|hint|important|warning|caution|attention|danger|error|seealso|admonition|dropdown|card|grid[\w-]*|tab[\w-]*|sidebar|margin|topic|div|only|list-table|version\w+|deprecated|figure|image)$/;

/** A MyST directive is written as a fence. Some hold Markdown, and some name a file. */
const directive: Rule = (state, first, limit, silent) => {
  const [, fence = '', name = '', argument = ''] =
    /^(`{3,}|~{3,}|:{3,}) ?\{([\w-]+)\}\s*(.*?)\s*$/.exec(textAt(state, first)) ?? [];
  const namesFile = /^(figure|image|include|literalinclude)$/.test(name) && argument !== '';
  if (!namesFile && !PROSE.test(name)) return false;
  if (silent) return true;
  let end = first + 1;
  const closing = new RegExp(`^${fence}+\\s*$`);
  while (end < limit && !closing.test(textAt(state, end))) end++;
  if (namesFile)
    Object.assign(state.push('directive', '', 0), { content: argument, map: [first, first + 1] });
  readInside(state, first + 1, end, state.blkIndent);
  state.line = Math.min(end + 1, limit);
  return true;
};

export const blockRules: Record<Dialect, { rule: Rule; before: string; ends?: string[] }[]> = {
  github: [],
  hugo: [],
  mdx: [{ rule: fenceOnMarker, before: 'fence', ends: ['paragraph', 'list'] }],
  mkdocs: [
    { rule: admonition, before: 'table' },
    { rule: crampedHeading, before: 'heading' },
    { rule: closedHtml, before: 'html_block' },
  ],
  kramdown: [{ rule: closedHtml, before: 'html_block' }],
  myst: [{ rule: directive, before: 'fence', ends: ['paragraph'] }],
};

/** The first group is what opens the code, and the second is the code. */
const CODE: Partial<Record<Dialect, RegExp>> = {
  mdx: /((?:[=>]\{|^ *\{|^export const \w+ = )\s*`)((?:\\[^]|[^`\\])+)(?=`\s*(?:\}|;?$))/gm,
  kramdown:
    /(\{%-?\s*(?:highlight|comment)\b[^%]*%\})((?:(?!```)[^])*?)(?=\{%-?\s*end(?:highlight|comment))/g,
  hugo: /(\{\{[<%]\s*(?:highlight|code|comment|mermaid)\s[^}]*\}\})((?:(?!```|\{\{[<%])[^])*)(?=\{\{[<%]\s*\/\s*(?:highlight|code|comment|mermaid))/g,
  myst: /(^%)(.*)/gm,
};

/** Blanks the code and comments that are in a generator's own syntax. Every other character keeps its place. */
export function withoutCode(text: string, dialect: Dialect): string {
  const pattern = CODE[dialect];
  return pattern
    ? text.replace(pattern, (_, opening: string, code: string) => opening + code.replace(/[[\]<#]/g, ' '))
    : text;
}

/** Where MyST's `{doc}`, `{ref}` or `{download}` leads, given the text before a code span, and its code. */
export function roleTarget(before: string, code: string): { target: string; href: string } | undefined {
  const [, role] = /\{(doc|ref|download)\}$/.exec(before.slice(-12)) ?? [];
  const target = role && (/<([^<>]+)>$/.exec(code)?.[1] ?? code);
  // One with a colon is in another project's inventory.
  if (!target || (role === 'doc' && target.includes(':'))) return undefined;
  return { target, href: role === 'ref' ? `#${target}` : target };
}
