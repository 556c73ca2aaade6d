import { attemptMerge, commonCalls, fromStatus, PULL, REPO, type Status } from './common';
import { OWN_STATUS } from './conversation';
import type { Check, Forge, PullRequest, Review } from './forge';
import { ForgeError, type Api } from './http';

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

interface Branch {
  commit: { sha: string };
  protected: boolean;
  protection: { required_status_checks?: { enforcement_level?: string; contexts: string[] } };
}

interface Rule {
  type: string;
  parameters?: {
    required_status_checks?: { context: string }[];
    strict_required_status_checks_policy?: boolean;
    required_approving_review_count?: number;
    allowed_merge_methods?: string[];
  };
}

interface CheckRun {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
  output: { title: string | null; summary: string | null };
}

interface RawReview {
  id: number;
  user: { login: string } | null;
  state: string;
  body: string;
  author_association: string;
}

const verdicts: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  DISMISSED: 'dismissed',
  COMMENTED: 'commented',
};
const states: Record<string, Check['state']> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'skipped',
  action_required: 'needs_person',
};
const allowedBy = { rebase: 'allow_rebase_merge', merge: 'allow_merge_commit', squash: 'allow_squash_merge' };
const REFUSAL_MS = 3600_000;

export function github(api: Api, owner: string): Forge {
  const common = commonCalls(api, 'github');
  /** Until when a merge method is not tried again on a branch. */
  const refused = new Map<string, number>();
  const read = async (number: number) => toPullRequest(await api.call<Pull>(`GET ${PULL}`, { number }));

  // Private repositories on the free plan, and older servers, have no rulesets.
  const rulesets = (branch: string) =>
    api.list<Rule>(`GET ${REPO}/rules/branches/{branch}`, { branch }).catch((error: unknown) => {
      if (error instanceof ForgeError && (error.status === 404 || /upgrade to github/i.test(error.words)))
        return [];
      throw error;
    });

  /** Anyone may review a public repository, and a member or collaborator may have no right to write. */
  const counts = async ({ user, author_association: association }: RawReview) =>
    association === 'OWNER' || common.hasWriteAccess(user?.login ?? '');

  return {
    ...common,
    read,

    async rules(name) {
      const branch = await api.find<Branch>(`GET ${REPO}/branches/{branch}`, { branch: name });
      if (!branch) return undefined;
      const rules = await rulesets(name);
      const given = rules.map(({ parameters = {} }) => parameters);
      const classic = branch.protection.required_status_checks;
      const names = new Set([
        ...(classic && classic.enforcement_level !== 'off' ? classic.contexts : []),
        ...given.flatMap((it) => it.required_status_checks ?? []).map(({ context }) => context),
      ]);
      names.delete(OWN_STATUS);
      return {
        tip: branch.commit.sha,
        refusesPushes: branch.protected || rules.length > 0 ? 'perhaps' : 'no',
        checks: [...names].map((wanted) => ({ name: wanted, matches: (check) => check === wanted })),
        approvals: Math.max(0, ...given.map((it) => it.required_approving_review_count ?? 0)),
        mustBeUpToDate: given.some((it) => it.strict_required_status_checks_policy) || undefined,
        obstacle: rules.some(({ type }) => type === 'merge_queue')
          ? `${name} takes changes only from GitHub's own merge queue. Turn that rule off.`
          : undefined,
      };
    },

    async find(branch) {
      const query = { head: `${owner}:${branch}`, state: 'all', direction: 'asc' };
      const [first] = await api.list<{ number: number }>(`GET ${REPO}/pulls`, query);
      return first && read(first.number);
    },

    open: async (head, base, { title, body }) =>
      toPullRequest(await api.call<Pull>(`POST ${REPO}/pulls`, { head, base, title, body })),

    async checks(ref) {
      const commit = `GET ${REPO}/commits/{ref}`;
      const statuses = await api.list<Status & { state: string }>(
        `${commit}/status`,
        { ref },
        { key: 'statuses' },
      );
      const runs = await api.list<CheckRun>(`${commit}/check-runs`, { ref }, { key: 'check_runs' });
      const newest = new Map(runs.toSorted((a, b) => a.id - b.id).map((run) => [run.name, run]));
      return [
        ...statuses.filter((it) => it.context !== OWN_STATUS).map((it) => fromStatus(it, it.state)),
        ...[...newest.values()].map(fromRun),
      ];
    },

    async reviews(number) {
      const reviews: Review[] = [];
      for (const raw of await api.list<RawReview>(`GET ${PULL}/reviews`, { number })) {
        const [verdict, author] = [verdicts[raw.state], raw.user?.login];
        if (verdict && author && (await counts(raw)))
          reviews.push({ id: raw.id, author, verdict, body: raw.body });
      }
      return reviews;
    },

    async comments(number, id) {
      const comments = await api.list<{ path: string; line?: number | null; body: string }>(
        `GET ${PULL}/reviews/{id}/comments`,
        { number, id },
      );
      return comments.map(({ path, line, body }) => ({ path, line: line ?? undefined, body }));
    },

    // GitHub cannot fast-forward. A rebase comes closest, as it keeps one commit for each change.
    async mergeMethods(target, isLinear) {
      const settings = await api.call<Record<string, unknown>>(`GET ${REPO}`);
      const rules = await rulesets(target);
      return Object.entries(allowedBy).flatMap(([method, setting]) => {
        const isRuledOut = rules.some(
          ({ type, parameters }) =>
            (type === 'required_linear_history' && method === 'merge') ||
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

function fromRun({ name, conclusion, html_url, output }: CheckRun): Check {
  return {
    name,
    state: conclusion === null ? 'pending' : (states[conclusion] ?? 'failed'),
    description: [output.title ?? conclusion, output.summary].filter(Boolean).join('\n'),
    url: html_url ?? undefined,
  };
}
