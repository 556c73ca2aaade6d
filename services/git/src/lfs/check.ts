import { hasGitLfs, usesLfs } from '@steward/lfs';
import type { Mirror } from '../mirror/mirror';
import { NO_GIT_LFS } from './transfer';

/** What keeps Git LFS from working for this commit on this machine, if anything does. */
export async function lfsProblem(mirror: Mirror, commit: string): Promise<string | undefined> {
  const isLacking = !hasGitLfs() && (await usesLfs((args, options) => mirror.git(args, options), commit));
  return isLacking ? NO_GIT_LFS : undefined;
}
