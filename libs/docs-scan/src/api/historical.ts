import type { FullPage } from '../pages/page';

const PAGES =
  /(^|\/)(change-?logs?([-_.][^/]*)?|changes|history|news|releases?|release[-_]?notes([-_.][^/]*)?|([^/]*[-_.])?(migrat(e|ing|ions?)|upgrading|breaking|whats[-_]?new)([-_.][^/]*)?|upgrade([-_](guide|to|from|v?\d)[^/]*)?|deprecat(ed|ions?)|blogs?|_?posts|adrs?|decisions|rfcs?|proposals|archived?|legacy|old|versioned_docs|\.changeset)(\/|\.\w+$)/i;
const VERSIONED =
  /(?:^|[/_.-])(?:v|version[-_]?)(\d+)(?:\.[\dx]+)*(?=[/_-]|\.\w+$)|(?:^|\/)(\d+)(?:\.[\dx]+)+\//i;
const RECORDS =
  /(^|[/_. -])(done|todos?|notes|plans?|planning|roadmap|reports?|audits?|reviews?|research|journal|worklog|post-?mortems?|retros?|meetings?|progress|summary|analysis|specs|designs?|\d{4}-\d\d(-\d\d)?)(?=[/_. -])/i;
const HEADINGS =
  /\b(migrat|upgrad|breaking|change ?log|release notes|what.s new|deprecat|removed|legacy|before\b|old\b|history|v\d|version \d|\d+\.[\dx]+\b)/i;
const WORDS =
  /\b(removed|dropped|deprecat\w+|obsolete|renamed|replace[ds]|superseded|moved|gone|no longer|any ?more|former(ly)?|previous(ly)?|used to|legacy|old(er)?|earlier|prior to|instead of|migrat\w+|upgrad\w+|(v|version )\d+(?!\w*\/))\b|^\W*before\W*$|(\/\/|\/\*) *before\b|❌|~~|废弃|弃用|移除/im;

/** Whether a page tells of the past on purpose, or of another version than any of these. */
export function isHistorical(path: string, versions: string[]): boolean {
  const [, ...numbers] = VERSIONED.exec(path) ?? [];
  const major = numbers.find(Boolean);
  return PAGES.test(path) || (major !== undefined && !versions.some((it) => it.startsWith(`${major}.`)));
}

/** Whether a page is a note of work, which names the code as it was on that day. */
export const isRecord = (path: string): boolean => RECORDS.test(path);

/** The words of the paragraph at a line, or a code block's comments with the paragraph that leads up to it. */
export function passageAt(lines: string[], { fences }: FullPage, line: number): string {
  const fence = fences.find((it) => it.line < line && line <= it.line + it.code.split('\n').length);
  const isBlank = (at: number) => !lines[at - 1]?.trim();
  // The rows of a table and the items of a list each speak for themselves.
  const startsItem = (at: number) => /^\s*([|*+-]|\d+\.)\s/.test(lines[at - 1] ?? '');
  let [first, last] = fence ? [fence.line - 1, fence.line] : [line, line];
  if (fence && isBlank(first)) first--;
  while (!isBlank(first - 1) && !startsItem(first)) first--;
  // A heading's section begins with what there is to say of it.
  if (!fence && lines[line - 1]?.startsWith('#') && isBlank(last + 1)) last++;
  while (!fence && !isBlank(last + 1) && !startsItem(last + 1)) last++;
  const comments = fence?.code.match(/(?<!:)\/[/*].*/g) ?? [];
  const words = lines.slice(Math.max(0, first - 1), last).map((it) => it.replace(/`[^`]+`|\]\([^)]*\)/g, ''));
  return [...words, ...comments].join('\n');
}

/** Whether the words or the headings around a line say that it is about another version. */
export function tellsOfThePast(lines: string[], page: FullPage, line: number): boolean {
  const titles = [page.matter?.title ?? ''];
  let level = Infinity;
  for (const heading of page.headings.filter((it) => it.line <= line).reverse()) {
    if (heading.level < level) titles.push(heading.text);
    level = Math.min(level, heading.level);
  }
  return titles.some((title) => HEADINGS.test(title)) || WORDS.test(passageAt(lines, page, line));
}
