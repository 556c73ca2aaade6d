import { parseDuration } from '@steward/duration';
import type { Token } from 'markdown-it';
import { startOf } from './outline';
import type { Remarks } from './playbook';

/** A `Wait:` or an `Ask:`. */
export interface Pause {
  /** Counted from 0. */
  line: number;
  /** What stands before the mark on its line, and what follows it. */
  lead: string;
  text: string;
  /** Set for a wait. */
  waitMs?: number;
}

const DAY_MS = 24 * 3600_000;
const MOST_DAYS = 365;
/** At the start of a line in any case, and anywhere with a capital. It may be in bold. */
const MARKS = [/^\s*[*_]*(wait|ask)[*_]*\s*:[*_]*\s*/i, /(?<![\p{L}\d])[*_]*(Wait|Ask)[*_]*:[*_]*\s*/u];

/** Whatever is quoted, or is code, is only shown. */
export function findPauses(tokens: Token[], remarks: Remarks): Pause[] {
  const pauses: Pause[] = [];
  let quotes = 0;
  for (const token of tokens) {
    if (token.tag === 'blockquote') quotes += token.nesting;
    if (quotes > 0 || token.type !== 'inline') continue;
    const lines = token.content.split('\n');
    const prose = token.content.replace(/(`+)[^]*?\1/g, (code) => code.replace(/./g, '`')).split('\n');
    for (const [offset, words] of prose.entries()) {
      const mark = MARKS.map((pattern) => pattern.exec(words)).find(Boolean);
      if (!mark) continue;
      const line = startOf(token) + offset;
      const text = lines[offset]?.slice(mark.index + mark[0].length).trim() ?? '';
      const pause = { line, lead: words.slice(0, mark.index), text };
      pauses.push(...(mark[1]?.toLowerCase() === 'ask' ? [pause] : toWait(pause, remarks)));
    }
  }
  return pauses;
}

function toWait(pause: Pause, { problems, warnings }: Remarks): Pause[] {
  const { line, text } = pause;
  const written = text.replace(/[`*_]|\.$/g, '').toLowerCase();
  const waitMs = parseDuration(
    written
      .replace(/([\d.]+)\s*w(?:eeks?)?(?![a-z])/g, (_, weeks: string) => `${Number(weeks) * 7}d`)
      .replace(/(?<![a-z])(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay)s?(?![a-z])/g, '$1$2$3$4')
      .replace(/(?<=[a-z])\s+|\s+(?=[a-z])/g, ''),
  );
  if (waitMs !== undefined && waitMs <= MOST_DAYS * DAY_MS) return [{ ...pause, waitMs }];
  const message = `"Wait:" takes a duration such as 30s, 2h or 7d, of at most ${MOST_DAYS}d, with nothing after it`;
  // Words such as "until the site is up" are an instruction for the agent.
  if (/^\p{L}/u.test(written)) warnings.push({ line: line + 1, message: `this is no timer. ${message}` });
  else problems.push({ line: line + 1, message });
  return [];
}
