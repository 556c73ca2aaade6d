import { NotFoundError } from '@steward/api';
import { GitError, type Person } from '@steward/git';
import type { Mirror } from '../mirror/mirror';

export interface Commit {
  id: string;
  parents: string[];
  tree: string;
  /** The committer's date, in seconds. */
  time: number;
  author: Person;
  /** Seconds and a time zone, as git stores them. Empty if git cannot read it. */
  authorDate: string;
  committerEmail: string;
  subject: string;
  message: string;
  /** Set on a candidate: its task, and the commit that it was made from. */
  taskId?: string;
  source?: string;
}

const FORMAT = ['%H', '%P', '%T', '%ct', '%an', '%ae', '%ad', '%ce', '%s', '%B', ''].join('%x00');
const FIELDS = 10;
// Only the very end of a message counts, since the text above it is a user's. A forge's squash may add credits.
const trailers =
  /\nSteward-Task: (\S+)\nSteward-Source: ([0-9a-f]{40}|[0-9a-f]{64})(?:\n+[\w-]+-by: .*)*\n*$/;

/** The commits that `git rev-list` gives for these revisions. */
export async function readCommits(
  mirror: Mirror,
  revisions: string[],
  flags: string[] = [],
): Promise<Map<string, Commit>> {
  const commits = new Map<string, Commit>();
  if (revisions.every((revision) => revision.startsWith('^'))) return commits;
  const args = [
    'rev-list',
    ...flags,
    '--no-commit-header',
    '--encoding=UTF-8',
    '--date=raw',
    `--format=${FORMAT}`,
    '--stdin',
  ];
  const { stdout } = await mirror
    .git(args, { input: `${revisions.join('\n')}\n` })
    .catch((error: unknown) => {
      const missing = error instanceof GitError && /bad object (\w+)/.exec(error.detail)?.[1];
      throw missing ? new NotFoundError(`the mirror has no commit ${missing}`) : error;
    });

  const fields = stdout.split('\0');
  for (let at = 0; at + FIELDS < fields.length; at += FIELDS) {
    const [line = '', parents = '', tree = '', time, name = '', email = '', ...rest] = fields.slice(
      at,
      at + FIELDS,
    );
    const [authorDate = '', committerEmail = '', subject = '', message = ''] = rest;
    const id = line.trim();
    const [, taskId, source] = trailers.exec(message) ?? [];
    commits.set(id, {
      id,
      parents: parents ? parents.split(' ') : [],
      tree,
      time: Number(time),
      author: { name, email },
      authorDate,
      committerEmail,
      subject,
      message,
      taskId,
      source,
    });
  }
  return commits;
}
