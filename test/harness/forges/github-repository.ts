import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import { repository } from '../repository';
import type { ForgeRepository, Protection, Pull } from './forge';
import { authoringRoutes } from './github-authoring';
import { checkRoutes } from './github-checks';
import { conversationRoutes } from './github-conversation';
import { issueRoutes } from './github-issues';
import { pullRecords, type PullRecord } from './github-pulls';
import { invalid, sharedState, type Routes } from './github-state';
import { readRefs } from './refs';

const hook = (branch: string) => `#!/bin/sh
while read _ _ ref; do
  if [ "$ref" = refs/heads/${branch} ] && [ "$REMOTE_USER" != acme ]; then
    echo "error: GH006: Protected branch update failed for $ref."; exit 1
  fi
done
`;

/** One repository as GitHub keeps it: real git, and the rest in memory. Required checks are in a ruleset. */
export async function githubRepository(dir: string, site: string, protection: Protection) {
  const { branch: target = 'main', checks = [], approvals = 0, open = false, upToDate = !open } = protection;
  const repo = repository(dir);
  await repo.init('--bare', '--initial-branch', target);
  await repo.git('config', 'core.logAllRefUpdates', 'true');
  if (!open) await writeFile(join(dir, 'hooks/pre-receive'), hook(target), { mode: 0o755 });
  const tipOf = (branch: string) => present(readRefs(dir).get(`refs/heads/${branch}`));
  const shared = sharedState(repo, site, target);
  /** Each file of routes, with what people can do there. */
  const conversation = conversationRoutes(shared);
  const issues = issueRoutes(shared);
  const { runs, ...checking } = checkRoutes(shared);
  const records = pullRecords(shared, dir, protection.dismissesApprovals);
  const { current } = records;
  const authoring = authoringRoutes(shared, records, issues.people);

  /** Each reviewer's last verdict counts, if they may write. */
  async function reviewDecision(number: number) {
    const verdicts = (await current(number)).reviews.filter(
      ({ state, login }) => state !== 'COMMENTED' && ['admin', 'write'].includes(shared.permissions[login]!),
    );
    const states = [...new Map(verdicts.map(({ login, state }) => [login, state])).values()];
    if (states.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
    if (states.filter((state) => state === 'APPROVED').length >= Math.max(1, approvals)) return 'APPROVED';
    return approvals > 0 ? 'REVIEW_REQUIRED' : null;
  }

  async function stateOf({ head, number, base }: PullRecord) {
    if (base !== target) return 'clean';
    const isBehind = (await repo.git('merge-base', head, target)) !== tipOf(target);
    if (isBehind && upToDate) return 'behind';
    const passes = (check: string) =>
      runs.findLast(({ name, head_sha }) => name === check && head_sha === head)?.conclusion === 'success' ||
      shared.statuses.findLast(({ context, sha }) => context === check && sha === head)?.state === 'success';
    const isApproved = approvals === 0 || (await reviewDecision(number)) === 'APPROVED';
    return checks.every(passes) && isApproved ? 'clean' : 'blocked';
  }

  async function described(pull: PullRecord) {
    const [earlier, now] = [pull.workedOut, pull.head + tipOf(pull.base)];
    pull.workedOut = now;
    return {
      ...records.summaryOf(pull),
      merged: pull.state === 'merged',
      mergeable: earlier === now ? true : null,
      mergeable_state: earlier === now ? await stateOf(pull) : 'unknown',
    };
  }

  /** As GitHub does, it makes new commits even where it could fast-forward. */
  async function merge(pull: PullRecord, method: string, words = pull.title) {
    const base = tipOf(pull.base);
    const commits = (await repo.git('rev-list', '--reverse', '--no-merges', `${base}..${pull.head}`)).split(
      '\n',
    );
    let tip = base;
    for (const commit of method === 'rebase' ? commits : [pull.head]) {
      const tree = await repo.git('merge-tree', '--write-tree', base, commit);
      const message = method === 'rebase' ? await repo.git('log', '-1', '--format=%B', commit) : words;
      const parents = ['-p', tip, ...(method === 'merge' ? ['-p', commit] : [])];
      tip = await repo.git('commit-tree', ...parents, '-m', message, tree);
    }
    await records.inTurn(async () => {
      await repo.git('update-ref', `refs/heads/${pull.base}`, tip, base);
      Object.assign(pull, { state: 'merged', mergeCommit: tip });
      shared.touch(pull.number);
    });
  }

  const rules = [
    {
      type: 'pull_request',
      parameters: {
        required_approving_review_count: protection.hidesApprovals ? 0 : approvals,
        ...(protection.method && { allowed_merge_methods: [protection.method] }),
        dismiss_stale_reviews_on_push: protection.dismissesApprovals ?? false,
        require_code_owner_review: false,
        require_last_push_approval: false,
        required_review_thread_resolution: false,
      },
    },
    {
      type: 'required_status_checks',
      parameters: {
        strict_required_status_checks_policy: upToDate,
        required_status_checks: checks.map((context) => ({ context })),
      },
    },
    ...(protection.rules ?? []),
  ];

  const routes: Routes = {
    ...conversation.routes,
    ...issues.routes,
    ...checking.routes,
    ...records.routes,
    ...authoring.routes,
    'GET ': ({ user }) => [
      200,
      {
        private: true,
        default_branch: target,
        permissions: { admin: false, pull: true, push: user !== 'reader' },
      },
    ],
    'GET /branches/{branch}': ({ branch }) => [
      200,
      { commit: { sha: tipOf(branch) }, protected: !open && branch === target },
    ],
    'GET /rules/branches/{branch}': ({ branch }) => [200, open || branch !== target ? [] : rules, true],
    'GET /branches/{branch}/protection': () => [404],
    async 'POST /pulls'({ head: branch, base, title, body, draft = false, user }) {
      if (branch === target) return invalid(`No commits between ${target} and ${target}`);
      if ((await records.all()).some((it) => it.branch === branch && it.state === 'open'))
        return invalid(`A pull request already exists for acme:${branch}.`);
      const number = records.add({ branch, base, title, body, draft, author: user });
      return [201, await described(await current(number))];
    },
    async 'GET /pulls/{pull_number}'({ pull_number }) {
      const pull = (await records.all()).find(({ number }) => number === Number(pull_number));
      return pull ? [200, await described(pull)] : [404];
    },
    async 'PATCH /pulls/{pull_number}'({ pull_number, ...edits }) {
      const pull = await current(pull_number);
      for (const name of ['state', 'title', 'body']) pull[name] = edits[name] ?? pull[name];
      shared.touch(pull.number);
      return [200, await described(pull)];
    },
    'GET /pulls/{pull_number}/reviews': async ({ pull_number }) => [
      200,
      (await current(pull_number)).reviews.map(({ login, comments: _, ...review }) => ({
        ...review,
        user: { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' },
        author_association: login === 'acme' ? 'OWNER' : 'NONE',
      })),
    ],
    'GET /pulls/{pull_number}/comments': async ({ pull_number }) => [
      200,
      (await current(pull_number)).reviews.flatMap(({ id, comments }) =>
        comments.map((it) => ({ ...it, pull_request_review_id: id })),
      ),
    ],
    async 'PUT /pulls/{pull_number}/merge'({ pull_number, sha, merge_method, commit_title, commit_message }) {
      const pull = await current(pull_number);
      if (sha !== pull.head)
        return [409, { message: 'Head branch was modified. Review and try the merge again.' }];
      if (pull.state !== 'open' || (await stateOf(pull)) !== 'clean')
        return [405, { message: 'Pull Request is not mergeable' }];
      await merge(pull, merge_method, commit_title && `${commit_title}\n\n${commit_message}`);
      return [200, { merged: true, sha: pull.mergeCommit }];
    },
  };

  const review = (pull: Pull, state: string, body = '', comments: object[] = [], login = 'acme') =>
    records.edit(pull, ({ reviews, head: commit_id }) =>
      reviews.push({
        id: shared.nextId(),
        login,
        state,
        body,
        commit_id,
        comments,
        submitted_at: shared.now(),
      }),
    );

  const people = {
    ...records.people,
    approve: (pull) => review(pull, 'APPROVED'),
    requestChanges: (pull, body, comments = []) =>
      review(
        pull,
        'CHANGES_REQUESTED',
        body,
        comments.map((it) => ({ ...it, line: 1 })),
      ),
    merge: async ({ number }) => merge(await current(number), 'squash'),
  } satisfies Partial<ForgeRepository>;
  return {
    routes,
    people: {
      ...people,
      ...conversation.people,
      ...issues.people,
      ...authoring.people,
      ...checking.people,
      review,
      permissions: shared.permissions,
    },
    graphql: (body, login: string) =>
      issues.graphql(body, login, ({ number }) => ({
        reviewDecision: () => reviewDecision(number),
        baseRef: {
          refUpdateRule: protection.hidesApprovals ? { requiredApprovingReviewCount: approvals } : null,
        },
        reviews: async ({ states }) => ({
          totalCount: (await current(number)).reviews.filter(({ state }) => states.includes(state)).length,
        }),
      })),
  };
}
