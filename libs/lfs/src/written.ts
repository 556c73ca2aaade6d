import type { GitOptions, GitResult } from '@steward/git';

/** Runs git in some repository. */
export type Git = (args: string[], options?: GitOptions) => Promise<GitResult>;

export interface TreeFile {
  /** One character for each byte, because a file name need not be UTF-8. */
  path: string;
  /** Its blob. */
  id: string;
}

/** A `TreeFile`'s path, for people. */
export function shown(path: string): string {
  return Buffer.from(path, 'latin1').toString();
}

/** Each version of a file that one of these commits has and none of its parents has. `^<commit>` leaves commits out. */
export async function filesWritten(git: Git, revisions: string[]): Promise<TreeFile[]> {
  const format = ['--format=', '--raw', '-z', '-c', '--root', '--no-renames', '--no-abbrev'];
  const { bytes } = await git(['log', ...format, '--stdin'], { input: `${revisions.join('\n')}\n` });
  const files: TreeFile[] = [];
  // A record has a colon for each parent, then the modes and the ids, the commit's own being the last of each.
  for (const [, colons = '', fields = '', path = ''] of bytes
    .toString('latin1')
    .matchAll(/(:+)([^\0]*)\0([^\0]*)\0/g)) {
    const parts = fields.split(' ');
    const [mode, id] = [parts[colons.length], parts.at(-2)];
    if (id && mode?.startsWith('100')) files.push({ path, id });
  }
  return files;
}
