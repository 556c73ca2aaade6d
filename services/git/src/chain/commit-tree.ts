import { RefusedError } from '@steward/api';
import { GitError } from '@steward/git';
import type { Mirror } from '../mirror/mirror';
import type { Draft } from './importer';

export interface Signing {
  key: string;
  format: string;
}

const SIGNING_MS = 30_000;

/** Writes one commit in a process of its own, which is the only way to have git sign it. */
export async function commitTree(
  mirror: Mirror,
  draft: Draft,
  tree: string,
  signing?: Signing,
): Promise<string> {
  const { author, committer } = draft;
  const parents = draft.parents.flatMap((parent) => ['-p', parent]);
  try {
    const { stdout } = await mirror.git(
      ['commit-tree', signing ? '--gpg-sign' : '--no-gpg-sign', ...parents, tree],
      {
        input: draft.message,
        timeoutMs: SIGNING_MS,
        config: {
          'i18n.commitEncoding': 'UTF-8',
          ...(signing && { 'user.signingKey': signing.key, 'gpg.format': signing.format }),
        },
        env: {
          GIT_AUTHOR_NAME: author.name,
          GIT_AUTHOR_EMAIL: author.email,
          GIT_AUTHOR_DATE: `@${draft.authorDate}`,
          GIT_COMMITTER_NAME: committer.name,
          GIT_COMMITTER_EMAIL: committer.email,
          GIT_COMMITTER_DATE: `@${draft.committedAt} +0000`,
        },
      },
    );
    return stdout.trim();
  } catch (error) {
    if (!signing || !(error instanceof GitError)) throw error;
    throw new RefusedError(
      `commits cannot be signed: ${error.detail}\nCheck the project's signing key and format, or turn signing off.`,
      { reason: 'cannot_sign', field: 'signingKey' },
    );
  }
}
