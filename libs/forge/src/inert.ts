/** It shows as nothing, and ends a name or a number for a forge's parser. */
const BREAK = '\u200b';

/** The first letter of a word that closes or reopens the issue named after it. */
const keyword =
  /(?<![a-z])[cfr](?=(?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?|eopen(?:s|ed)?)[\s:]*(?:[\w./-]{0,200}[#!]\d|gh-\d|[<[]?https?:))/gi;
/** Not the one in an app's address, which a trailer may have. */
const mention = /(?<![a-z\d])@(?=[\w.-])(?!(?<=\[bot\]@)users\.noreply\.\w)/gi;
const reference = /[#!](?=\d)|\bgh-(?=\d)/gi;

const broken = (text: string, pattern: RegExp) => text.replace(pattern, `$&${BREAK}`);

/** Longer than any run of backticks in the text. */
const ticksFor = (text: string, least: number) =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));

/**
 * Users' text as a forge may be given it: it mentions nobody, closes nothing, and is never read as our markup.
 * Cut it to length first, and expect a few characters more.
 *
 * - `block`: a fenced block, to begin a line of Markdown.
 * - `inline`: a code span on one line of Markdown, outside a table.
 * - `plain`: for a title or a commit message, which have no markup. Applying it twice changes nothing.
 */
export function inert(text: string, form: 'block' | 'inline' | 'plain'): string {
  // A squash may copy a description into a commit message, where a fence means nothing.
  const safe = broken(broken(text.toWellFormed().replaceAll('\0', ''), keyword), /<!(?=--)/g);
  if (form === 'plain') return broken(broken(safe, mention), reference);
  const ticks = ticksFor(safe, form === 'block' ? 3 : 1);
  if (form === 'block') return `${ticks}text\n${safe}\n${ticks}`;
  return `${ticks} ${broken(safe, mention).replace(/\s+/g, ' ').trim()} ${ticks}`;
}
