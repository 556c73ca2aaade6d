import type { Node } from 'web-tree-sitter';
import { isComment } from './syntax';

export type Removal = { text: string } | { problem: string };

/** Whether another file of its Go package imports this path. */
export type IsLoaded = (importPath: string) => boolean;

export interface Span {
  start: number;
  end: number;
}

const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1);

/** After the line break, if there is one. */
const lineEnd = (text: string, at: number) => text.indexOf('\n', at) + 1 || text.length;

/** Some grammars count the line break as part of a comment or a table. */
const endOf = ({ startIndex, text }: Node) => startIndex + text.trimEnd().length;

const startsLine = (text: string, { startIndex }: Node) =>
  text.slice(lineStart(text, startIndex), startIndex).trim() === '';

/** The whole lines from one node to another. Undefined if they hold more, but for a separator and a comment. */
export function linesOf(text: string, first: Node, last = first): Span | undefined {
  const end = lineEnd(text, endOf(last));
  const after = text.slice(endOf(last), end).trim();
  const rest = [',', ';'].includes(after.charAt(0)) ? after.slice(1).trim() : after;
  const isAlone = startsLine(text, first) && (rest === '' || rest.startsWith('#') || rest.startsWith('//'));
  return isAlone ? { start: lineStart(text, first.startIndex), end } : undefined;
}

/** What belongs to a declaration and stands above it, first to last: its comments, and whatever `isAttached`. */
export function above(text: string, node: Node, isAttached?: (node: Node) => boolean): Node[] {
  const previous = node.previousNamedSibling;
  if (!previous) return [];
  const isItsComment =
    isComment(previous) &&
    startsLine(text, previous) &&
    lineEnd(text, endOf(previous)) === lineStart(text, node.startIndex);
  return isAttached?.(previous) || isItsComment ? [...above(text, previous, isAttached), previous] : [];
}

/** Blank lines on both sides become one gap, the larger. At an end of the file or of a block no gap stays. */
export function cutLines(text: string, { start, end }: Span): string {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const gapAbove = before.slice(lineEnd(before, before.trimEnd().length));
  const gapBelow = after.slice(0, lineStart(after, after.length - after.trimStart().length));
  const isFirst = before === '' || ['(', '{'].includes(before.trimEnd().slice(-1));
  const isLast = ['', ')', '}'].includes(after.trimStart().charAt(0));
  const head = isLast || (!isFirst && gapAbove.length < gapBelow.length) ? start - gapAbove.length : start;
  return (
    before.slice(0, head) + (head === start && (isFirst || gapAbove) ? after.slice(gapBelow.length) : after)
  );
}

export function notOnce(symbol: string, count: number, place: string): Removal {
  return { problem: `${symbol} is ${count === 0 ? 'not declared' : 'declared more than once'} ${place}.` };
}

export function stillUsed(symbol: string): Removal {
  return { problem: `The rest of the file still mentions ${symbol}.` };
}

export function sharesLine(symbol: string): Removal {
  return { problem: `${symbol} shares its line with other code.` };
}
