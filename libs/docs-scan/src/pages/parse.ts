import type { Env, Token } from 'markdown-it';
import { roleTarget, withoutCode } from './dialects';
import { DIRECTIVE, ignoredBy, type Comment } from './directives';
import { splitFrontMatter } from './front-matter';
import { saysGenerated } from './generated';
import { readHtml } from './html';
import { locator, type Locate } from './locate';
import { destinationOf, MOST_NESTING, parserFor } from './markdown';
import type { Dialect, FullPage, Link } from './page';
import { simpleHeading, simpleLinks } from './shortcuts';

const WEB_ADDRESS = /(?<![\w/@.=-])https?:\/\/[^\s<>"`]+/g;
/** Only a paragraph that matches can hold a local link, an anchor or a comment. */
const MAY_MATTER = /\]\((?!https?:)|<(?!https?:)|\{/;

/** Without `full` it leaves out web links and code, and is several times faster. */
export function parsePage(text: string, siteDialect: Dialect, full: boolean): FullPage {
  const source = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  const { body: written, matter } = splitFrontMatter(source);
  // Without front matter, Jekyll leaves a page to GitHub.
  const dialect = siteDialect === 'kramdown' && !matter ? 'github' : siteDialect;
  const body = withoutCode(written, dialect);
  const markdown = parserFor(dialect);
  const env: Env = {};
  const tokens = markdown.parse(body, env);
  const where = locator(body);
  const page: FullPage = {
    links: [],
    headings: [],
    ids: [],
    explicitIds: [],
    matter,
    ignored: [],
    webLinks: [],
    fences: [],
    spans: [],
  };
  const comments: Comment[] = [];
  const usedLabels = new Set<string>();
  const hasLocalLabels = Object.values(env.references ?? {}).some(
    ({ href }) => !/^\d+ \d+ https?:/.test(href),
  );

  function addLink(
    content: string,
    locate: Locate,
    start: number,
    end: number,
    href: string,
    kind?: Partial<Link>,
  ): void {
    const isWeb = /^(https?:)?\/\//i.test(href);
    const isMyst = dialect === 'myst' && /^(project|path):/.test(href);
    if (isWeb ? !full : /^[a-z][a-z\d+.-]*:/i.test(href) && !isMyst) return;
    const { line, column } = locate(start);
    const link: Link = { line, column, target: content.slice(start, end) };
    if (href !== link.target) link.href = href;
    (isWeb ? page.webLinks : page.links).push(Object.assign(link, kind));
  }

  function addComment(comment: string, first: number, last: number): void {
    page.explicitIds.push(...(/^\s*#([\w-]+)\s*$/.exec(comment)?.slice(1) ?? []));
    if (!DIRECTIVE.test(comment)) return;
    const isAlone =
      /^[\s>]*(<!--|\{\/\*)/.test(where.lineOf(first - 1)) && /(-->|\*\/\})\s*$/.test(where.lineOf(last - 1));
    comments.push({ text: comment, first, last, isAlone });
  }

  function addHtml(html: string, locate: Locate): void {
    readHtml(html, {
      link: (start, end, href, embed) =>
        addLink(html, locate, start, end, href, { html: true, ...(embed && { embed }) }),
      id: (id) => page.ids.push(id),
      comment: (start, end, comment) => addComment(comment, locate(start).line, locate(end).line),
      heading: (start, level, title) =>
        page.headings.push({ line: locate(start).line, level, text: title, html: true }),
    });
  }

  /** Returns the text that it shows. */
  function addInline(content: string, locate: Locate, isHeading: boolean): string {
    const simple = full || isHeading ? undefined : simpleLinks(content);
    for (const { start, end, embed } of simple ?? [])
      addLink(content, locate, start, end, content.slice(start, end), embed ? { embed } : undefined);
    if (simple) return '';
    const children: Token[] = [];
    markdown.inline.parse(content, markdown, env, children);
    let [shown, cursor] = ['', 0];
    let linkEnd: number | undefined;
    // Tokens come in order, so each is the next place where its text is.
    const seek = (part: string) => {
      const at = content.indexOf(part, cursor);
      if (at >= 0) cursor = at + part.length;
      return at < 0 ? cursor : at;
    };
    for (const [index, token] of children.entries()) {
      const { type, content: part } = token;
      if (type === 'link_open' || type === 'image') {
        const label = token.meta?.label as string | undefined;
        const destination = label || token.info === 'auto' ? undefined : destinationOf(token.attrs?.[0]?.[1]);
        const { start = 0, end = 0, href } = destination ?? {};
        if (label) usedLabels.add(label);
        if (href) addLink(content, locate, start, end, href, type === 'image' ? { embed: true } : undefined);
        if (type === 'image') cursor = Math.max(cursor, end);
        else if (token.info !== 'auto') linkEnd = end;
      } else if (type === 'link_close') {
        [cursor, linkEnd] = [Math.max(cursor, linkEnd ?? 0), undefined];
      } else if (type === 'html_inline') {
        const at = seek(part);
        if (/=|^<!/.test(part)) addHtml(part, (offset) => locate(at + offset));
      } else if (type === 'comment') {
        addComment(part.slice(3, -3), locate(seek(part)).line, locate(cursor).line);
      } else if (type === 'code_inline') {
        const at = seek(part);
        const role = dialect === 'myst' ? roleTarget(shown, part) : undefined;
        if (role)
          addLink(
            role.target,
            () => locate(at + part.lastIndexOf(role.target)),
            0,
            role.target.length,
            role.href,
          );
        if (full) page.spans.push({ line: locate(at).line, code: part, before: shown.slice(-40) });
        shown += part;
      } else if (type.endsWith('break')) {
        shown += '\n';
      } else {
        shown += part;
        if (!full || linkEnd !== undefined) continue;
        for (const [found] of part.matchAll(WEB_ADDRESS)) {
          // An escape or an entity splits an address, whose first part would be taken for all of it.
          if (part.endsWith(found) && children[index + 1]?.type === 'text_special') continue;
          const url = children[index - 1]?.info === 'auto' ? found : withoutPunctuation(found);
          addLink(content, locate, seek(url), cursor, url);
        }
      }
    }
    if (shown.includes('{'))
      for (const [, id = ''] of shown.matchAll(/\{:?(?: *\.[\w-]+)* *#([^\s{}]+)[^{}\n]*\}/g))
        page.explicitIds.push(id);
    return shown;
  }

  let [line, column] = [0, 0];
  let opening: Token | undefined;
  for (const token of tokens) {
    const { type, content, map, level } = token;
    if (token.nesting > 0) opening = token;
    if (level >= MOST_NESTING - 1) throw new Error(`it is nested too deeply, from line ${line + 1} on`);
    if (map) [line, column] = [map[0], 0];
    if (type === 'html_block') addHtml(content, where.inBlock(content, line));
    else if (type === 'comment') addComment(content.slice(3, -3), line + 1, map?.[1] ?? 0);
    else if (type === 'directive')
      addLink(content, where.inBlock(content, line), 0, content.length, content, { embed: true });
    else if (type === 'fence' && full) page.fences.push(fenceOf(token));
    if (type !== 'inline' || (dialect === 'mdx' && level === 1 && /^(import|export) /.test(content)))
      continue;
    const isHeading = opening?.type === 'heading_open';
    const matters =
      isHeading || full || MAY_MATTER.test(content) || (hasLocalLabels && content.includes(']'));
    const plain = isHeading && !full ? simpleHeading(content) : undefined;
    const shown =
      plain ?? (matters ? addInline(content, where.inBlock(content, line, column), isHeading) : '');
    if (isHeading) page.headings.push({ line: line + 1, level: Number(opening?.tag[1]), text: shown });
    // A table's cells have no lines of their own.
    if (!map && matters)
      column = Math.max(column, where.lineOf(line).indexOf(content, column) + content.length);
  }

  // A reference is reported where it is defined, since that is what has to change.
  for (const label of usedLabels) {
    const destination = destinationOf(env.references?.[label]?.href);
    if (destination)
      addLink(body, (offset) => where.inPage(offset), destination.start, destination.end, destination.href);
  }
  if (saysGenerated(source, matter !== undefined)) page.isGenerated = true;
  page.ignored = ignoredBy(comments, (after) => {
    let next = after;
    while (/^[ \t>]*\n/.test(where.lineOf(next))) next++;
    return next + 1;
  });
  return page;
}

function fenceOf({ map, info, content, markup }: Token) {
  const [first = 0, end = 0] = map ?? [];
  const lines = content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
  const language = /^[\w+#-]*/.exec(info.trim())?.[0].toLowerCase() ?? '';
  // One whose end was forgotten runs on to the end of the next.
  const opensAnother =
    !/^(md|mdx|markdown)$/.test(language) && new RegExp(`^${markup}\\w`, 'm').test(content);
  return {
    line: first + 1,
    language,
    info,
    code: content,
    isClosed: end === first + lines + 2 && !opensAnother,
  };
}

/** What ends a sentence, or closes a bracket that it did not open, is no part of a bare address. */
function withoutPunctuation(url: string): string {
  let end = url.length;
  let unopened = url.split(')').length - url.split('(').length;
  while (/[?!.,:;*_~'\]]/.test(url.charAt(end - 1)) || (url[end - 1] === ')' && unopened-- > 0)) end--;
  return url.slice(0, end);
}
