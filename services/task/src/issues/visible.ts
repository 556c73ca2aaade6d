import { randomUUID } from 'node:crypto';
import markdownIt from 'markdown-it';

const markdown = markdownIt({ html: true });
const OPENING = /<!--/g;

/**
 * Markdown without its HTML comments, which whoever put the label on did not see. One in code goes too, since an
 * author can make anything look like code. One that is never closed hides the rest only where it is read as HTML.
 */
export function withoutComments(text: string): string {
  const closedUntil = text.lastIndexOf('-->') + 1;
  const unclosed = [...text.matchAll(OPENING)].flatMap(({ index }) => (index >= closedUntil ? index : []));
  const mark = randomUUID().replaceAll('-', '');
  const html =
    unclosed.length > 0 ? markdown.render(text.replace(OPENING, (_, at) => `<!--${mark}x${at}x`)) : '';
  const shown = new Set(
    [...html.matchAll(new RegExp(`&lt;!--${mark}x(\\d+)x`, 'g'))].map(([, at]) => Number(at)),
  );
  const end = unclosed.find((at) => !shown.has(at));
  const closed = text.slice(0, closedUntil === 0 ? 0 : closedUntil + 2);
  const seen = closed.replace(/<!--[^]*?(?:-->|$)/g, '') + text.slice(closed.length, end);
  return end === undefined ? seen : `${seen}\n(An unclosed HTML comment hides the rest on the forge.)`;
}
