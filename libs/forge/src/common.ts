import { conversation } from './conversation';
import type { Check, Forge, ForgeKind, MergeResult } from './forge';
import { ForgeError, REPO, type Api } from './http';
import { people } from './people';

export { REPO };
export const PULL = `${REPO}/pulls/{number}`;

/** The calls in which Gitea follows GitHub exactly. */
export function commonCalls(api: Api, kind: ForgeKind) {
  const users = people(api, kind);
  return {
    kind,
    api,
    ...users,
    ...conversation(api, users.account),
    // An app's token is told of no permissions, so only a plain no counts.
    async mayWrite() {
      const { permissions } = await api.call<{ permissions?: { pull: boolean; push: boolean } }>(
        `GET ${REPO}`,
      );
      return !permissions?.pull || permissions.push;
    },
    reword: (number, { title, body }) => api.call(`PATCH ${PULL}`, { number, title, body }),
    async close(number, body) {
      await api.call(`PATCH ${PULL}`, { number, state: 'closed' });
      // Gitea asks for a scope of its own for comments, and nothing depends on this one.
      await api.call(`POST ${REPO}/issues/{number}/comments`, { number, body }).catch((error: unknown) => {
        if (!(error instanceof ForgeError && error.status === 403)) throw error;
      });
    },
  } satisfies Partial<Forge>;
}

export interface Status {
  context: string;
  description: string | null;
  target_url: string | null;
}

export function fromStatus({ context, description, target_url }: Status, state: string): Check {
  const states: Record<string, Check['state']> = {
    pending: 'pending',
    skipped: 'skipped',
    success: 'passed',
  };
  // A status has no state for this. These are the words of Gitea's and Forgejo's Actions.
  const isCancelled = /^(has been )?cancell?ed$/i.test(description ?? '');
  return {
    name: context,
    state: states[state] ?? (isCancelled ? 'cancelled' : 'failed'),
    description: description ?? '',
    url: target_url ?? undefined,
  };
}

/** 409 says that the head or the base has moved, which the next look shows, or that a hook of Gitea's refused. */
export async function attemptMerge(merging: Promise<unknown>): Promise<MergeResult> {
  try {
    await merging;
    return { merged: true };
  } catch (error) {
    if (!(error instanceof ForgeError) || ![403, 405, 409, 422].includes(error.status)) throw error;
    const { status, words } = error;
    const hasMoved = status === 409 && !words.includes('PushRejected');
    return { merged: false, reason: words, isTransient: hasMoved || /try .*again/i.test(words) };
  }
}
