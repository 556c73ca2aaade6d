import type { Person } from '@steward/git';
import type { Group } from './autosquash';
import { fillTemplate } from './template';
import { addTrailers, distinctTrailers, partsOf, type Parts } from './trailers';

/** What a landed commit's message is made from, besides its own commits. */
export interface Wording {
  taskId: string;
  title: string;
  /** The commit that it stands for. */
  source: string;
  /** The task's own message, which is used as it is. */
  commitMessage?: string;
  template?: string;
}

// They would say that another change had landed. A commit that was cherry-picked from a target has them.
const ownTrailer = /\nSteward-(Task|Source|Snapshot): .*/g;
const credit = /^[\w-]+-by:/i;
const breakingSubject = /^\w+(?:\(.*?\))?!: (.+)/s;

/** One message for a group of commits, whose author is the first one's. */
export function commitMessage({ commits, messages }: Group, wording: Wording): string {
  const { taskId, source, commitMessage: given, template } = wording;
  const texts = [
    ...new Set((given ? [given] : messages).map((text) => text.replace(ownTrailer, '').trimEnd())),
  ];
  // Sign-offs and credit outlast a new message.
  const credits = given
    ? messages.flatMap((text) => partsOf(text).trailers.filter((it) => credit.test(it)))
    : [];
  const named = [...credits, ...texts.flatMap((text) => partsOf(text).trailers)];
  const added = [
    ...credits,
    ...coAuthors(
      commits.map(({ author }) => author),
      named,
    ),
    `Steward-Task: ${taskId}`,
    `Steward-Source: ${source}`,
  ];
  const [only, another] = texts;
  if (only && !another && (given ?? !template)) return addTrailers(only, added);

  const { subject, body, breaking, trailers } = combine(texts.map(partsOf));
  const form = partsOf(template ?? '{subject}\n\n{body}');
  const fill = (text: string) => fillTemplate(text, { subject, body, title: wording.title, id: taskId });
  const paragraphs = [
    ...[form.subject, form.body, ...form.breaking].map(fill),
    ...breaking,
    distinctTrailers([...trailers, ...form.trailers.map(fill), ...added]).join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

/** Later subjects stay as paragraphs of the body, as in git's own squash. */
function combine(parts: Parts[]): Parts {
  const [first, ...later] = parts;
  // Release tools see a "!" only in the first line.
  const notesOf = ({ subject, breaking, trailers }: Parts) => {
    const what = breakingSubject.exec(subject)?.[1];
    const isNoted = breaking.length > 0 || trailers.some((it) => it.startsWith('BREAKING-CHANGE:'));
    return what && !isNoted ? [`BREAKING CHANGE: ${what}`] : breaking;
  };
  return {
    subject: first?.subject ?? '',
    body: [first?.body, ...later.flatMap(({ subject, body }) => [subject, body])]
      .filter(Boolean)
      .join('\n\n'),
    breaking: [...new Set([...(first?.breaking ?? []), ...later.flatMap(notesOf)])],
    trailers: parts.flatMap(({ trailers }) => trailers),
  };
}

export const coAuthorTrailer = ({ name, email }: Person) => `Co-authored-by: ${name} <${email}>`;

/** Everybody but the first, once for each address, unless a trailer names them already. */
function coAuthors(authors: Person[], trailers: string[]): string[] {
  const named = trailers.flatMap((it) => /^co-authored-by:.*<(.*)>/i.exec(it)?.[1] ?? []);
  const seen = new Set([authors[0]?.email ?? '', ...named].map((email) => email.toLowerCase()));
  return authors.filter(({ email }) => seen.size < seen.add(email.toLowerCase()).size).map(coAuthorTrailer);
}
