import { attemptMerge, commonCalls, PULL, REPO } from './common';
import type { Forge, PullRequest } from './forge';
import { githubChecks } from './github-checks';
import { githubReviews } from './github-reviews';
import { githubRules, rulesetsOf } from './github-rules';
import type { Api } from './http';

interface Pull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged: boolean;
  draft?: boolean;
  mergeable: boolean | null;
  mergeable_state: string;
  merge_commit_sha: string | null;
  head: { sha: string };
  base: { ref: string };
}

interface Listed {
  number: number;
  head: { ref: string; repo: { id: number } | null };
  base: { repo: { id: number } };
}

const allowedBy = { rebase: 'allow_rebase_merge', merge: 'allow_merge_commit', squash: 'allow_squash_merge' };
const REFUSAL_MS = 3600_000;

export function github(api: Api, owner: string): Forge {
  const common = commonCalls(api, 'github');
  /** Until when a merge method is not tried again on a branch. */
  const refused = new Map<string, number>();
  const read = async (number: number) => toPullRequest(await api.call<Pull>(`GET ${PULL}`, { number }));

  async function meetsRequiredReviews(number: number): Promise<boolean> {
    const { target, mergeability } = await read(number);
    return mergeability === 'mergeable' && ((await githubRules(api, target))?.approvals ?? 0) > 0;
  }

  return {
    ...common,
    read,
    rules: (name) => githubRules(api, name),
    ...githubChecks(api),
    ...githubReviews(api, common.hasWriteAccess, meetsRequiredReviews),

    async find(branch) {
      const query = { head: `${owner}:${branch}`, state: 'all', direction: 'asc' };
      // GitHub ignores a filter that it cannot read, such as one with an owner's old name, and then lists all.
      const first = (await api.list<Listed>(`GET ${REPO}/pulls`, query)).find(
        ({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id,
      );
      return first && read(first.number);
    },

    open: async (head, base, { title, body }) =>
      toPullRequest(await api.call<Pull>(`POST ${REPO}/pulls`, { head, base, title, body })),

    // GitHub cannot fast-forward. A rebase comes closest, as it keeps one commit for each change.
    async mergeMethods(target, isLinear) {
      const settings = await api.call<Record<string, unknown>>(`GET ${REPO}`);
      const rules = await rulesetsOf(api, target);
      return Object.entries(allowedBy).flatMap(([method, setting]) => {
        const isRuledOut = rules.some(
          ({ type, parameters }) =>
            (type === 'required_linear_history' && method === 'merge') ||
            (type === 'required_signatures' && method === 'rebase') ||
            parameters?.allowed_merge_methods?.includes(method) === false,
        );
        const wasRefused = (refused.get(`${target} ${method}`) ?? 0) > Date.now();
        return settings[setting] === false || isRuledOut || wasRefused || (method === 'rebase' && !isLinear)
          ? []
          : method;
      });
    },

    async merge({ number, head: sha, target }, method, wording) {
      const message = { commit_title: wording?.title, commit_message: wording?.body };
      const result = await attemptMerge(
        api.call(`PUT ${PULL}/merge`, { number, sha, merge_method: method, ...message }),
      );
      // Classic protection may rule a method out, as signed commits do a rebase, without saying so before.
      if (result.merged || method === 'squash' || !/rebase|merge commit/i.test(result.reason)) return result;
      refused.set(`${target} ${method}`, Date.now() + REFUSAL_MS);
      return { ...result, isTransient: true };
    },
  };
}

function toPullRequest(pull: Pull): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? 'merged' : pull.state,
    head: pull.head.sha,
    target: pull.base.ref,
    mergeCommit: pull.merged ? (pull.merge_commit_sha ?? undefined) : undefined,
    mergeability: mergeabilityOf(pull),
  };
}

/** `behind` and `dirty` are unknown too: the pull request stands on the target's tip, so they are old news. */
function mergeabilityOf({ draft, mergeable, mergeable_state: state }: Pull): PullRequest['mergeability'] {
  if (draft) return 'draft';
  if (mergeable && state === 'blocked') return state;
  return mergeable && ['clean', 'unstable', 'has_hooks'].includes(state) ? 'mergeable' : 'unknown';
}
