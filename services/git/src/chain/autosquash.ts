import { RUNNER } from '@steward/git';
import type { Commit } from './commits';

/** A commit with those that only mend it, and what their authors wrote. */
export interface Group {
  commits: [Commit, ...Commit[]];
  /** A message that only adds to the one before it has no subject. */
  messages: string[];
}

const marked = /^(fixup|squash|amend)! (?:(?:fixup|squash|amend)! )*(.+)/;

const isWritten = ({ committerEmail, message }: Commit) =>
  committerEmail !== RUNNER.email && message.trim() !== '';

/**
 * Groups a change's commits, oldest first, as `git rebase --autosquash` would. Merges are left out. A
 * commit whose message nobody wrote mends the one before it, or has `fallback` if it is the first.
 */
export function autosquash(commits: Commit[], fallback: string): Group[] {
  const groups: Group[] = [];
  for (const commit of commits) {
    const { parents, author, subject, message } = commit;
    const last = groups.at(-1);
    if (parents.length > 1) {
      // A fix starts on the runner's merge with the target, so that is what `git commit --amend` rewords.
      if (last && author.email === RUNNER.email && isWritten(commit) && !subject.startsWith('Merge '))
        last.messages = [message];
      continue;
    }
    const [, mark, named = ''] = marked.exec(subject) ?? [];
    const mended = !isWritten(commit) ? last : mark ? findNamed(groups, named) : undefined;
    if (!mended) {
      groups.push({ commits: [commit], messages: [isWritten(commit) ? message : fallback] });
      continue;
    }
    mended.commits.push(commit);
    const body = isWritten(commit) ? (/\n\s*\n(.*\S)/s.exec(message)?.[1] ?? '') : '';
    if (body && mark === 'amend') mended.messages = [body];
    else if (body) mended.messages.push(`\n\n${body}`);
  }
  const tip = commits.at(-1);
  // All of its work is in merges.
  return groups.length === 0 && tip ? [{ commits: [tip], messages: [fallback] }] : groups;
}

function findNamed(groups: Group[], name: string): Group | undefined {
  const having = (matches: (commit: Commit) => boolean) =>
    groups.find(({ commits }) => commits.some(matches));
  return (
    having(({ subject }) => subject === name) ??
    having(({ id, subject }) => (name.length >= 4 && id.startsWith(name)) || subject.startsWith(name))
  );
}

export function squashed([first, ...rest]: [Group, ...Group[]]): Group {
  return {
    commits: [...first.commits, ...rest.flatMap(({ commits }) => commits)],
    messages: [first, ...rest].flatMap(({ messages }) => messages),
  };
}
