import {
  pullsOf,
  requestsForChanges,
  type failedOf,
  type Forge,
  type PullRequest,
  type Review,
} from '@steward/forge';
import { resolve } from '../mirror/refs';
import type { Origin } from '../origin/origin';
import type { Offer, Standing } from './offer';

type Checks = ReturnType<typeof failedOf>;

const REPORT_LENGTH = 20_000;
const MOST_REVIEWS = 30;
const MOST_COMMITS_OF_A_TREE = 3;

/** Gitea Actions name a check after the event that started it. */
const jobOf = (name: string) => name.replace(/ \((pull_request|push)\)$/, '');

export function checksFailed(target: string, failed: Checks, onTarget: Checks): Standing {
  const red = onTarget.flatMap(({ name, state }) => (state === 'failed' ? jobOf(name) : []));
  const own = failed.filter(({ name }) => !red.includes(jobOf(name)));
  const names = (own.length > 0 ? own : failed).map(({ name }) => name).join(', ');
  if (own.length === 0)
    return { outcome: 'target_red', detail: `the required check ${names} fails on ${target} itself` };
  const running = onTarget.flatMap(({ name, state }) => (state === 'pending' ? jobOf(name) : []));
  if (own.every(({ name }) => running.includes(jobOf(name))))
    return { outcome: 'waiting', detail: `${names} to end on ${target}, since it may fail there too` };
  return {
    outcome: 'check_failed',
    detail: `the required check ${names} failed`,
    report: own
      .map(({ name, description, url }) =>
        [`${name}: ${description || 'failed'}`, url].filter(Boolean).join('\n'),
      )
      .join('\n\n')
      .slice(0, REPORT_LENGTH),
  };
}

/** Whether another commit of a tree is worth making, after these have been offered. */
async function mayOfferAgain({ mirror }: Origin, offered: string[]): Promise<boolean> {
  const trees = await resolve(
    mirror,
    offered.slice(-MOST_COMMITS_OF_A_TREE).map((commit) => `${commit}^{tree}`),
  );
  return trees.length < MOST_COMMITS_OF_A_TREE || new Set(trees).size > 1;
}

/** For checks that the forge cannot run again on the same commit. */
export async function checksCancelled(origin: Origin, { proposal }: Offer, cancelled: Checks) {
  if (cancelled.length === 0 || !(await mayOfferAgain(origin, proposal.tips))) return undefined;
  const names = cancelled.map(({ name }) => name).join(', ');
  return { outcome: 'check_cancelled', detail: `the required check ${names} was cancelled` };
}

/** Gitea may never finish its check for conflicts if pushes overlap it. Another push starts another. */
export async function conflictCheckStalled(origin: Origin, { proposal }: Offer) {
  if (!(await mayOfferAgain(origin, proposal.tips))) return undefined;
  return { outcome: 'check_cancelled', detail: "the forge's check for conflicts did not finish" };
}

export function quoteComment({
  path,
  line,
  startLine,
  body,
}: Awaited<ReturnType<Forge['comments']>>[number]): string {
  return `${path}${line ? `:${startLine ? `${startLine}-` : ''}${line}` : ''}: ${body}`;
}

/** A review is about the changes that it names or whose files it comments on, or else about all. */
export async function changesRequested(
  { mirror }: Origin,
  forge: Forge,
  { base, changes }: Pick<Offer, 'base' | 'changes'>,
  pull: PullRequest,
  reviews: Review[],
): Promise<Standing | undefined> {
  const requests = requestsForChanges(reviews);
  if (requests.length === 0) return undefined;
  const files: string[][] = [];
  for (const [index, { candidate }] of changes.entries()) {
    const ahead = changes[index - 1]?.candidate ?? base;
    const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', ahead, candidate];
    files.push((await mirror.git(args)).stdout.split('\0'));
  }

  const [blamed, texts]: [Set<string>, string[]] = [new Set(), []];
  for (const { author, body } of requests) {
    // A comment that was posted alone is a review of its own.
    const own = reviews.filter((review) => review.author === author).slice(-MOST_REVIEWS);
    const comments: Awaited<ReturnType<Forge['comments']>> = [];
    for (const { id } of own) comments.push(...(await forge.comments(pull.number, id)));
    const lines = comments.map(quoteComment);
    const words = [body, ...lines].filter(Boolean).join('\n\n');
    const meant = changes.filter(
      ({ rootId }, index) =>
        words.includes(rootId) || comments.some(({ path }) => files[index]?.includes(path)),
    );
    for (const { taskId } of meant.length > 0 ? meant : changes) blamed.add(taskId);
    texts.push(requests.length > 1 ? `${author}: ${words}` : words);
  }
  return {
    outcome: 'changes_requested',
    detail: requests.map(({ author }) => author).join(' and '),
    report: [...texts, pull.url].filter(Boolean).join('\n\n').slice(0, REPORT_LENGTH),
    taskIds: [...blamed],
    needsNoReview: !(await requiresReview(forge, pull)),
  };
}

async function requiresReview(forge: Forge, { number, target }: PullRequest): Promise<boolean> {
  const rules = await forge.rules(target);
  if (rules?.approvals) return true;
  return rules?.refusesPushes === 'perhaps' && (await pullsOf(forge).hiddenApprovals(number)) > 0;
}
