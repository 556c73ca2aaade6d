import picomatch from 'picomatch';
import { attemptMerge, commonCalls, fromStatus, PULL, REPO, type Status } from './common';
import { OWN_STATUS } from './conversation';
import type { Forge, PullRequest, RequiredCheck, Review } from './forge';
import { ForgeError, type Api } from './http';

interface Pull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged: boolean;
  draft?: boolean;
  mergeable: boolean;
  merge_commit_sha: string | null;
  head: { sha: string; label: string; repo_id: number };
  base: { ref: string; repo_id: number };
}

interface Branch {
  commit: { id: string };
  protected: boolean;
  required_approvals: number;
  enable_status_check: boolean;
  status_check_contexts: string[] | null;
  user_can_push: boolean;
  user_can_merge: boolean;
}

interface RawReview {
  id: number;
  user: { login: string } | null;
  state: string;
  body: string;
  official: boolean;
  dismissed: boolean;
  commit_id: string;
  submitted_at: string;
}

const verdicts: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changes_requested',
  COMMENT: 'commented',
};
const allowedBy = {
  'fast-forward-only': 'allow_fast_forward_only_merge',
  rebase: 'allow_rebase',
  merge: 'allow_merge_commits',
  'rebase-merge': 'allow_rebase_explicit',
  squash: 'allow_squash_merge',
};

/** Forgejo has the same API. */
export function gitea(api: Api): Forge {
  return {
    ...commonCalls(api, 'gitea'),
    read: async (number) => toPullRequest(await api.call<Pull>(`GET ${PULL}`, { number })),

    async rules(name) {
      const branch = await api.find<Branch>(`GET ${REPO}/branches/{name}`, { name });
      if (!branch) return undefined;
      const patterns = branch.status_check_contexts?.length ? branch.status_check_contexts : ['*'];
      return {
        tip: branch.commit.id,
        refusesPushes: branch.protected && !branch.user_can_push ? 'yes' : 'no',
        checks: branch.enable_status_check ? patterns.filter((it) => it !== OWN_STATUS).map(toRequired) : [],
        approvals: branch.required_approvals,
        obstacle: branch.user_can_merge
          ? undefined
          : `the user of FORGE_TOKEN may not merge into ${name}. Add it to the branch's merge allowlist.`,
      };
    },

    async find(head, base) {
      const pull = await api.find<Pull>(`GET ${REPO}/pulls/{base}/{head}`, { base, head });
      const isOurs = pull?.head.label === head && pull.head.repo_id === pull.base.repo_id;
      return isOurs ? toPullRequest(pull) : undefined;
    },

    async open(head, base, { title, body }) {
      const pull = await api.find<Pull>(`POST ${REPO}/pulls`, { head, base, title, body });
      if (pull) return toPullRequest(pull);
      const settings = await api.call<{ has_pull_requests: boolean; mirror: boolean }>(`GET ${REPO}`);
      if (settings.has_pull_requests && !settings.mirror) return undefined;
      throw new ForgeError('the repository takes no pull requests. Turn them on in its settings.', 403);
    },

    async checks(ref) {
      const statuses = await api.list<Status & { status: string }>(
        `GET ${REPO}/commits/{ref}/status`,
        { ref },
        { key: 'statuses' },
      );
      return statuses.filter((it) => it.context !== OWN_STATUS).map((it) => fromStatus(it, it.status));
    },

    rerun: () => Promise.resolve('cancelled'),

    async reviews(number) {
      const reviews = await api.list<RawReview>(`GET ${PULL}/reviews`, { number });
      return reviews.flatMap(
        ({ id, user, state, body, official, dismissed, commit_id: commit, submitted_at }) => {
          const verdict = verdicts[state];
          // Only a verdict is ever official, and a comment is read only beside one by the same author.
          if (!verdict || !user || !(official || verdict === 'commented')) return [];
          const at = Date.parse(submitted_at);
          return { id, author: user.login, verdict: dismissed ? 'dismissed' : verdict, body, commit, at };
        },
      );
    },

    async comments(number, id) {
      const comments = await api.call<
        { path: string; position: number; original_position: number; body: string }[]
      >(`GET ${PULL}/reviews/{id}/comments`, { number, id });
      return comments.map(({ path, position, original_position, body }) => ({
        path,
        line: position || original_position || undefined,
        body,
      }));
    },

    async mergeMethods(_, isLinear) {
      const settings = await api.call<Record<string, unknown>>(`GET ${REPO}`);
      return Object.entries(allowedBy).flatMap(([name, setting]) =>
        settings[setting] === true && (isLinear || !name.startsWith('rebase')) ? name : [],
      );
    },

    merge: ({ number, head }, method, wording) =>
      attemptMerge(
        api.call(`POST ${PULL}/merge`, {
          number,
          Do: method,
          head_commit_id: head,
          MergeTitleField: wording?.title,
          MergeMessageField: wording?.body,
        }),
      ),
  };
}

/** In Gitea's patterns a wildcard crosses "/", and parentheses are plain, as in `CI / test (*)`. */
function toRequired(pattern: string): RequiredCheck {
  const flat = (text: string) => text.replace(/[/().!|+@]/g, (sign) => `%${sign.charCodeAt(0)}`);
  const matches = picomatch(flat(pattern));
  return { name: pattern, matches: (check) => check === pattern || matches(flat(check)) };
}

function toPullRequest(pull: Pull): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? 'merged' : pull.state,
    head: pull.head.sha,
    target: pull.base.ref,
    mergeCommit: pull.merged ? (pull.merge_commit_sha ?? undefined) : undefined,
    mergeability: pull.draft ? 'draft' : pull.mergeable ? 'mergeable' : 'unknown',
  };
}
