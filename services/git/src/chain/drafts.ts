import type { Change } from '@steward/api/internal/git/v1/mirror';
import { inert, withoutCiSkips } from '@steward/forge';
import type { Person } from '@steward/git';
import type { Group } from './autosquash';
import type { Signing } from './commit-tree';
import type { Draft } from './importer';
import { commitMessage } from './message';

/** How a project wants its history. */
export interface Style {
  strategy: 'squash' | 'merge' | 'rebase';
  committer: Person;
  signing?: Signing;
  template?: string;
  /** A forge's checks must run on the commits, whatever their messages ask for. */
  needsChecks?: boolean;
}

export function strategyOf(style: Style, { mergeParent, strategy }: Change): string {
  return mergeParent ? 'merge' : (strategy ?? style.strategy);
}

/** The commit that a group of a change's commits becomes on `parent`. It stands for `source`. */
export function draftOf(
  style: Style,
  parent: { commit: string; time: number },
  change: Change,
  group: Group,
  source = change.commit,
): Draft {
  const { committer, template, needsChecks } = style;
  const [first] = group.commits;
  // Priorities reorder changes, and git's walks of history assume that dates do not go backwards.
  const committedAt = Math.max(Math.floor(change.timeMs / 1000), parent.time) + change.rebuilds;
  const isMerge = strategyOf(style, change) === 'merge';
  // The commits beneath a merge speak for themselves, and a release tool would list a repeated subject twice.
  const worded: Group = isMerge
    ? { commits: [first], messages: template ? group.messages : [`Merge branch '${change.branch}'`] }
    : group;
  const [title = ''] = change.message.split('\n', 1);
  const written = commitMessage(worded, { ...change, title, source, template });
  const message = change.inert ? inert(written, 'plain') : written;
  const tidy = (text: string) => text.replace(/[<>]/g, '').trim();
  return {
    parents: isMerge ? [parent.commit, change.mergeParent ?? change.commit] : [parent.commit],
    author: {
      name: /[^\s.,:;<>"'\\]/.test(first.author.name) ? tidy(first.author.name) : committer.name,
      email: tidy(first.author.email),
    },
    authorDate: isMerge || first.authorDate === '' ? `${committedAt} +0000` : first.authorDate,
    committer,
    committedAt,
    message: needsChecks ? withoutCiSkips(message) : message,
  };
}

/** For a commit that only serves to merge or compare trees, and never lands. */
export function throwaway(...parents: Draft['parents']): Draft {
  const nobody = { name: 'Steward', email: 'steward@localhost' };
  // Git walks history by date, and is quickest when a commit is not older than its parents.
  const now = Math.floor(Date.now() / 1000);
  return {
    parents,
    author: nobody,
    authorDate: `${now} +0000`,
    committer: nobody,
    committedAt: now,
    message: '',
  };
}
