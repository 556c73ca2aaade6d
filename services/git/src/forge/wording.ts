import { inert, type Wording } from '@steward/forge';
import type { Finder } from '@steward/secret-scan';
import { readCommits, type Commit } from '../chain/commits';
import { coAuthorTrailer } from '../chain/message';
import { addTrailers } from '../chain/trailers';
import type { Mirror } from '../mirror/mirror';

/** GitHub takes 256 characters. */
const TITLE_LENGTH = 250;
/** Gitea takes such a pull request for a draft. */
const draftTitle = /^(WIP:|\[WIP\])/i;

export interface Contents {
  /** Set if a squash would lose nothing. */
  lone?: Commit;
  isLinear: boolean;
}

export async function readContents(
  mirror: Mirror,
  { base, tip }: { base: string; tip: string },
): Promise<Contents> {
  const commits = [...(await readCommits(mirror, [tip, `^${base}`])).values()];
  return {
    lone: commits.length === 1 ? commits[0] : undefined,
    isLinear: commits.every(({ parents }) => parents.length < 2),
  };
}

/** A forge's checks may read the title as a commit's subject, and so does a person's squash. */
export function pullRequestWording({ title, body }: Wording, { lone }: Contents, finder: Finder): Wording {
  const [subject, fallback] = [lone?.subject ?? '', title].map((it) => inert(finder.mask(it), 'plain'));
  const fits = subject && subject.length <= TITLE_LENGTH && !draftTitle.test(subject);
  return {
    title: fits ? subject : (fallback ?? '').slice(0, TITLE_LENGTH).toWellFormed(),
    body: finder.mask(body),
  };
}

/** A forge makes whoever opened the pull request the author of its squash, so the real one is credited too. */
export function squashWording({ message, author, subject }: Commit): Wording {
  return {
    title: subject,
    body: addTrailers(message, [coAuthorTrailer(author)]).replace(/^.*?\n\s*\n/s, ''),
  };
}
