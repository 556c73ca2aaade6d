import { PULL, REPO } from './common';
import type { Forge, PullRequest } from './forge';
import { classicApprovals, reviewDecision, withRequestsForChanges } from './github-reviews';
import { ForgeError } from './http';
import { giteaTimeline } from './timeline';

/** A pull request as a list shows it. */
export interface PullSummary extends Omit<PullRequest, 'mergeability'> {
  title: string;
  author: string;
  branch: string;
  isFork: boolean;
  isDraft: boolean;
  labels: string[];
  /** In whole seconds. A check that ends does not change it. */
  updatedAt: number;
}

export interface PullDetails extends PullSummary {
  /** The forge works this out in the background. Gitea calls a conflict `unknown`, and never says the next two. */
  view: 'unknown' | 'conflict' | 'behind' | 'blocked' | 'clean';
}

interface RawPull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  title: string;
  user: { login: string } | null;
  draft?: boolean;
  labels: { name: string }[] | null;
  updated_at: string;
  merged?: boolean;
  merged_at: string | null;
  merge_commit_sha: string | null;
  mergeable?: boolean | null;
  mergeable_state?: string;
  head: { sha: string; ref: string; repo: { id: number } | null };
  base: { ref: string; repo: { id: number } };
}

interface RawEvent {
  id: number;
  created_at: string;
  /** GitHub's two, and then Gitea's three. */
  event?: string;
  actor?: { login: string } | null;
  type?: string;
  body?: string;
  user?: { login: string } | null;
  label?: { name: string } | null;
}

export type Pulls = ReturnType<typeof pullsOf>;

const views: Record<string, PullDetails['view']> = {
  dirty: 'conflict',
  behind: 'behind',
  blocked: 'blocked',
};

/** A query always counts, and a reading of reviews only if they have changed. */
const FEW = 10;

/** GitHub's names, and then Gitea's. */
const deeds = {
  closed: ['closed', 'close'],
  retargeted: ['base_ref_changed', 'automatic_base_change_succeeded', 'change_target_branch'],
  baseRewritten: ['base_ref_force_pushed'],
};

/** Forges ignore the case of a label. */
export const hasLabel = ({ labels }: Pick<PullSummary, 'labels'>, name: string): boolean =>
  labels.some((it) => it.toLowerCase() === name.toLowerCase());

/** The calls for pull requests that land as themselves. */
export function pullsOf({ api, kind }: Forge) {
  const isGithub = kind === 'github';
  const newestFirst = isGithub ? { sort: 'updated', direction: 'desc' } : { sort: 'recentupdate' };

  async function lastEvent(number: number, fits: (event: RawEvent) => boolean) {
    const events = await (isGithub
      ? api.list<RawEvent>(`GET ${REPO}/issues/{number}/events`, { number })
      : giteaTimeline<RawEvent>(api, number));
    const last = events.findLast(fits);
    return (
      last && { id: last.id, by: (last.actor ?? last.user)?.login ?? '', at: Date.parse(last.created_at) }
    );
  }

  return {
    listOpen: async () =>
      (await api.list<RawPull>(`GET ${REPO}/pulls`, { state: 'open', ...newestFirst })).map(toSummary),

    /** In any state. Without `since`, only the one that was updated last. */
    async listUpdated(since?: number): Promise<PullSummary[]> {
      let count = 0;
      const until = ({ updated_at: at }: RawPull) =>
        since === undefined ? count++ > 0 : Date.parse(at) < since;
      const query = { state: 'all', ...newestFirst };
      return (await api.list<RawPull>(`GET ${REPO}/pulls`, query, { until })).map(toSummary);
    },

    async read(number: number): Promise<PullDetails | undefined> {
      const pull = await api.find<RawPull>(`GET ${PULL}`, { number });
      if (!pull) return undefined;
      const state = pull.mergeable_state ?? '';
      const view = views[state] ?? (pull.mergeable && state !== 'unknown' ? 'clean' : 'unknown');
      return { ...toSummary(pull), view };
    },

    /** By GitHub's own count, which knows of classic protection and of code owners. */
    lacksReviews: async (number: number) =>
      isGithub && ((await reviewDecision(api, number)) ?? 'APPROVED') !== 'APPROVED',

    /** How many approvals a classic protection of its target requires, which `rules` cannot tell. */
    hiddenApprovals: async (number: number) => (isGithub ? classicApprovals(api, number) : 0),

    /** The last setting of a label. */
    labelling: (number: number, name: string) =>
      lastEvent(
        number,
        ({ event, type, body, label }) =>
          (event === 'labeled' || (type === 'label' && body === '1')) &&
          hasLabel({ labels: [label?.name ?? ''] }, name),
      ),

    /** The last time that one of these was done to it. */
    last: (number: number, ...wanted: (keyof typeof deeds)[]) =>
      lastEvent(number, ({ event, type }) => wanted.some((it) => deeds[it].includes(event ?? type ?? ''))),

    /** Those of these pull requests on which changes may have been requested. GitHub tells of 100 in one query. */
    async mayBeBlocked(numbers: number[]): Promise<number[]> {
      return isGithub && numbers.length > FEW ? withRequestsForChanges(api, numbers) : numbers;
    },

    /** Its conversation, oldest first. */
    async remarks(number: number) {
      const route = `GET ${REPO}/issues/{number}/comments`;
      const all = await api.list<{ id: number; body?: string; user: RawPull['user'] }>(route, { number });
      return all.map(({ id, body = '', user }) => ({ id, body, author: user?.login ?? '' }));
    },

    /** Has the forge merge the target into its branch. Returns the forge's words if it will not. */
    async update({ number, head }: PullSummary): Promise<string | undefined> {
      try {
        await (isGithub
          ? api.call(`PUT ${PULL}/update-branch`, { number, expected_head_sha: head })
          : api.call(`POST ${PULL}/update?style=merge`, { number }));
        return undefined;
      } catch (error) {
        if (error instanceof ForgeError && [403, 409, 422].includes(error.status))
          return error.words || `status ${error.status}`;
        throw error;
      }
    },

    close: (number: number) => api.call(`PATCH ${PULL}`, { number, state: 'closed' }),

    /** Whether a pushed merge commit of its head can leave a pull request as merged. */
    async acceptsPushedMerges(): Promise<boolean> {
      const settings = await api.call<Record<string, unknown>>(`GET ${REPO}`);
      return isGithub
        ? settings.allow_merge_commit !== false
        : settings.allow_merge_commits === true && settings.allow_manual_merge === true;
    },

    /** GitHub sees such a commit by itself. */
    async tellOfPushedMerge(number: number, commit: string): Promise<void> {
      if (!isGithub)
        await api.call(`POST ${PULL}/merge`, { number, Do: 'manually-merged', MergeCommitID: commit });
    },
  };
}

function toSummary(pull: RawPull): PullSummary {
  const isMerged = pull.merged ?? Boolean(pull.merged_at);
  return {
    number: pull.number,
    url: pull.html_url,
    state: isMerged ? 'merged' : pull.state,
    head: pull.head.sha,
    target: pull.base.ref,
    mergeCommit: isMerged ? (pull.merge_commit_sha ?? undefined) : undefined,
    title: pull.title,
    author: pull.user?.login ?? '',
    branch: pull.head.ref,
    // Gitea's pull requests that are made by a push to `refs/for` have no branch, and any reader can make one.
    isFork:
      pull.head.repo?.id !== pull.base.repo.id ||
      (pull.state === 'open' && pull.head.ref.startsWith('refs/')),
    isDraft: pull.draft ?? false,
    labels: (pull.labels ?? []).map(({ name }) => name),
    updatedAt: Date.parse(pull.updated_at),
  };
}
