import { LRUCache } from 'lru-cache';
import { PULL } from './common';
import type { Forge, Review } from './forge';
import type { Api } from './http';

interface RawReview {
  id: number;
  user: { login: string; type: string } | null;
  state: string;
  body: string;
  author_association: string;
  commit_id: string | null;
  submitted_at?: string;
}

interface RawComment {
  pull_request_review_id: number | null;
  path: string;
  line?: number | null;
  start_line?: number | null;
  original_line?: number | null;
  original_start_line?: number | null;
  body: string;
}

const verdicts: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  DISMISSED: 'dismissed',
  COMMENTED: 'commented',
};

const DECISION_MS = 600_000;
const DECISION = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { reviewDecision } }
}`;

/** Null where no review is required. */
export async function reviewDecision(api: Api, number: number): Promise<string | null> {
  const { repository } = await api.graphql<{
    repository: { pullRequest: { reviewDecision: string | null } };
  }>(DECISION, { number });
  return repository.pullRequest.reviewDecision;
}

const CLASSIC = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) { baseRef { refUpdateRule { requiredApprovingReviewCount } } }
  }
}`;

export async function classicApprovals(api: Api, number: number): Promise<number> {
  type Rule = { requiredApprovingReviewCount: number | null } | null;
  const { repository } = await api.graphql<{
    repository: { pullRequest: { baseRef: { refUpdateRule: Rule } | null } };
  }>(CLASSIC, { number });
  return repository.pullRequest.baseRef?.refUpdateRule?.requiredApprovingReviewCount ?? 0;
}

/** Whoever made a request, and whether it stands or not. */
export async function withRequestsForChanges(api: Api, numbers: number[]): Promise<number[]> {
  const found: number[] = [];
  for (let at = 0; at < numbers.length; at += 100) {
    const some = numbers.slice(at, at + 100);
    const fields = some.map(
      (number) =>
        `p${number}: pullRequest(number: ${number}) { reviews(states: CHANGES_REQUESTED) { totalCount } }`,
    );
    const { repository } = await api.graphql<{
      repository: Record<string, { reviews: { totalCount: number } | null } | null>;
    }>(
      `query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields.join('\n')} } }`,
      {},
      true,
    );
    found.push(...some.filter((number) => repository[`p${number}`]?.reviews?.totalCount));
  }
  return found;
}

/** `meetsRequiredReviews` is asked only where GitHub gives no decision. */
export function githubReviews(
  api: Api,
  hasWriteAccess: Forge['hasWriteAccess'],
  meetsRequiredReviews: (number: number) => Promise<boolean>,
): Pick<Forge, 'reviews' | 'comments'> {
  const decisions = new LRUCache<string, { since: number; at: number; decision: string | null }>({
    max: 5000,
  });

  /** A query always counts. So while the reviews stay the same, it is repeated less and less often. */
  async function decisionOn(number: number, all: RawReview[]): Promise<string | null> {
    const key = JSON.stringify([number, all.map(({ id, state }) => [id, state])]);
    const [at, known] = [Date.now(), decisions.get(key)];
    if (known && at - known.at < Math.min(DECISION_MS, known.at - known.since)) return known.decision;
    const decision = await reviewDecision(api, number);
    decisions.set(key, { since: known?.since ?? at, at, decision });
    return decision;
  }

  /** An App is no collaborator, and its permissions are not ours to read. Its verdict counts if GitHub's is the same. */
  async function countedApps(number: number, all: RawReview[]): Promise<string[]> {
    const last = new Map(
      all.flatMap(({ user, state }) =>
        user?.type === 'Bot' && state !== 'COMMENTED' ? [[user.login, state]] : [],
      ),
    );
    if ([...last.values()].every((state) => state === 'DISMISSED')) return [];
    const decision = (await decisionOn(number, all)) ?? ((await meetsRequiredReviews(number)) && 'APPROVED');
    return [...last].flatMap(([login, state]) => (state === decision ? login : []));
  }

  return {
    async reviews(number) {
      const all = await api.list<RawReview>(`GET ${PULL}/reviews`, { number });
      const apps = await countedApps(number, all);
      const reviews: Review[] = [];
      for (const raw of all) {
        const { id, user, body } = raw;
        const verdict = verdicts[raw.state];
        if (!verdict || !user) continue;
        // Anyone may review a public repository, and a member or collaborator may have no right to write.
        const counts =
          user.type === 'Bot'
            ? apps.includes(user.login)
            : raw.author_association === 'OWNER' || (await hasWriteAccess(user.login));
        const [commit, at] = [raw.commit_id ?? undefined, Date.parse(raw.submitted_at ?? '') || 0];
        if (counts) reviews.push({ id, author: user.login, verdict, body, commit, at });
      }
      return reviews;
    },

    // A review's own list of comments has only their places in the diff. An outdated one has no present line.
    async comments(number, id) {
      const all = await api.list<RawComment>(`GET ${PULL}/comments`, { number });
      return all
        .filter((it) => it.pull_request_review_id === id)
        .map(({ path, body, ...it }) => ({
          path,
          line: it.line ?? it.original_line ?? undefined,
          startLine: (it.line ? it.start_line : it.original_start_line) ?? undefined,
          body,
        }));
    },
  };
}
