/** A commit message, taken apart so that it can be put together with others. */
export interface Parts {
  subject: string;
  body: string;
  /** Its `BREAKING CHANGE:` notes. Git takes no name with a space for a trailer, but release tools read them. */
  breaking: string[];
  /** Each with its continuation lines. */
  trailers: string[];
}

const trailer = /^([A-Za-z0-9-]+[ \t]*:(?!\/\/)|\(cherry picked from commit )/;
const writtenByGit = /^(Signed-off-by: |\(cherry picked from commit )/;
const breakingNote = /^BREAKING CHANGE:/;
const blankLines = /\n\s*\n/;

/** Splits off the last paragraph, which the subject never is. */
function lastParagraph(message: string): [before: string, last: string] {
  const text = message.trimEnd();
  const gap = [...text.matchAll(/\n\s*\n/g)].at(-1);
  return gap ? [text.slice(0, gap.index), text.slice(gap.index + gap[0].length)] : [text, ''];
}

/** A line that begins with white space continues the one before it. */
const entriesOf = (paragraph: string) => paragraph.split(/\n(?![ \t])/).filter(Boolean);

/** The rule of git-interpret-trailers: all lines are trailers, or a quarter are and git wrote one of them. */
function isTrailerBlock(paragraph: string): boolean {
  const entries = entriesOf(paragraph).filter((entry) => !entry.startsWith('#'));
  const trailers = entries.filter((entry) => trailer.test(entry));
  const others = entries.filter((entry) => !trailer.test(entry)).flatMap((entry) => entry.split('\n'));
  if (trailers.length === 0) return false;
  return (
    others.length === 0 ||
    (trailers.some((it) => writtenByGit.test(it)) && 3 * trailers.length >= others.length)
  );
}

/** Git looks past closing lines that begin with "#", such as a list of conflicts. They move up, so that the trailers end it. */
function withTrailersLast(message: string): string {
  const lines = message.trimEnd().split('\n');
  const comments = lines
    .splice(lines.findLastIndex((line) => !/^(#|\s*$)/.test(line)) + 1)
    .join('\n')
    .trim();
  const [before, last] = lastParagraph(lines.join('\n'));
  return comments && isTrailerBlock(last) ? [before, comments, last].join('\n\n') : message.trimEnd();
}

export function partsOf(message: string): Parts {
  const [before, last] = lastParagraph(withTrailersLast(message));
  const entries = entriesOf(last);
  const hasTrailers = isTrailerBlock(last) || entries.some((entry) => breakingNote.test(entry));
  const trailers = hasTrailers ? entries.filter((entry) => trailer.test(entry)) : [];
  const text = `${before}\n\n${entries.filter((entry) => !trailers.includes(entry)).join('\n')}`;

  const [subject = ''] = text.split(blankLines, 1);
  const rest = text.slice(subject.length).replace(/^\s*\n/, '');
  // By the Conventional Commits specification, a note runs on until the next one.
  const [body = '', ...breaking] = `\n${rest}`.split(/\n(?=BREAKING CHANGE:)/).map((it) => it.trimEnd());
  return {
    subject: subject.trim(),
    body: body.slice(1),
    breaking,
    trailers: trailers.map((it) => it.trimEnd()),
  };
}

export function distinctTrailers(trailers: string[]): string[] {
  const seen = new Set<string>();
  return trailers.filter((it) => seen.size < seen.add(it.toLowerCase()).size);
}

/** Adds the trailers that a message lacks to its own, and leaves the rest of it as it is. */
export function addTrailers(message: string, added: string[]): string {
  const text = withTrailersLast(message);
  const [, last] = lastParagraph(text);
  const present = isTrailerBlock(last) ? distinctTrailers(partsOf(message).trailers) : [];
  const lacking = distinctTrailers([...present, ...added]).slice(present.length);
  if (lacking.length === 0) return `${text}\n`;
  return `${text}\n${present.length > 0 ? '' : '\n'}${lacking.join('\n')}\n`;
}
