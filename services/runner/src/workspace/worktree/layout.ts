import { join } from 'node:path';
import type { Person } from '@steward/git';
import { checkoutIn, type Checkout } from '../checkout/repository';

/**
 * A session's files. Its repository borrows a clone's objects but shares no refs, stash or configuration
 * with other sessions, and lies outside the files, so that its commits survive their removal.
 */
export interface Worktree extends Checkout {
  gitDir: string;
  branch: string;
  author: Person;
}

/** Whose worktree it is. The last two are the project's settings. */
export interface Owner {
  branch: string;
  agent: string;
  authorName?: string;
  authorEmail?: string;
}

export function worktreeIn(folder: string, { branch, agent, authorName, authorEmail }: Owner): Worktree {
  const gitDir = join(folder, 'git');
  const author = { name: authorName ?? agent, email: authorEmail ?? `${agent}@agents.steward.invalid` };
  return { ...checkoutIn(folder, join(gitDir, 'objects')), gitDir, branch, author };
}
