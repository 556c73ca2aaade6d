import type { Page } from './page';

const END = Number.MAX_SAFE_INTEGER;
/** The bot that lists contributors writes placeholders for links, and writes them again if they are changed. */
export const DIRECTIVE =
  /^\s*(?:steward-ignore(?:-(file|start|end))?|ALL-CONTRIBUTORS-LIST:(START|END))(?![\w-])/;

export interface Comment {
  text: string;
  first: number;
  last: number;
  /** Nothing else is on its lines. */
  isAlone: boolean;
}

/** The lines that a page's comments ask to have ignored. `nextLine` gives the next that is not blank. */
export function ignoredBy(comments: Comment[], nextLine: (line: number) => number): Page['ignored'] {
  const ranges: Page['ignored'] = [];
  let open: [number, number] | undefined;
  for (const { text, first, last, isAlone } of comments) {
    const [directive, own, listed] = DIRECTIVE.exec(text) ?? [];
    const scope = own ?? listed?.toLowerCase();
    if (directive === undefined) continue;
    if (scope === 'file') ranges.push([0, END]);
    else if (scope === 'start') ranges.push((open ??= [first, END]));
    else if (scope === undefined) ranges.push([first, isAlone ? nextLine(last) : last]);
    else if (open) [open[1], open] = [last, undefined];
  }
  return ranges;
}
