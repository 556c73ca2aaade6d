import { onPath } from '@steward/process';
import type { Git } from './written';

export function hasGitLfs(): boolean {
  return onPath('git-lfs').length > 0;
}

/** Whether any `.gitattributes` of a commit gives paths to Git LFS. */
export async function usesLfs(git: Git, commit: string): Promise<boolean> {
  const rule = '^[^#].*[[:space:]]filter=lfs([[:space:]]|$)';
  const args = ['grep', '-qE', rule, commit, '--', ':(top,glob)**/.gitattributes'];
  return (await git(args, { accept: [1] })).exitCode === 0;
}
