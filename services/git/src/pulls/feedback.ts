// What people say on a pull request, on its way to a worker. Only the words of those with write access are read.
import { present } from '@steward/api';
import type { Watched } from '@steward/api/internal/task/v1/pull';
import { cancelledOf, failedOf, settleSkipped, type PullSummary, type Review } from '@steward/forge';
import { checksFailed, quoteComment } from '../forge/verdicts';
import type { Judgement } from './judge';
import type { Scene } from './scene';

const REPORT_LENGTH = 20_000;
/** Of a commit whose checks are cancelled, where the forge cannot run them again. */
const MOST_REBUILDS = 2;
const command = /^\s*\/steward[ \t]+fix\b[:,]?/i;

/** The reviews that ask something of a worker. On a person's pull request, a mere comment is for its author. */
export function unheardOf(reviews: Review[], heard: string[], isOwn: boolean): Review[] {
  return reviews.filter(
    ({ id, author, verdict }, index) =>
      (verdict === 'changes_requested' || (verdict === 'commented' && isOwn)) &&
      !heard.includes(`review/${id}`) &&
      !reviews.slice(index).some((later) => later.author === author && later.verdict === 'approved'),
  );
}

/** Each of these returns whether it has passed anything on. */
export async function passOnReviews(
  { forge, tasks }: Scene,
  watched: Watched,
  now: PullSummary,
  reviews: Review[],
) {
  const { own, mayFix, heard } = present(watched.pull);
  const unheard = own || mayFix ? unheardOf(reviews, heard, own) : [];
  const said: { author: string; words: string }[] = [];
  for (const { id, author, body, verdict } of unheard) {
    if (!(await forge.hasWriteAccess(author))) continue;
    const comments = await forge.comments(now.number, id);
    const words = [body, ...comments.map(quoteComment)].filter((it) => it.trim()).join('\n\n');
    if (words || verdict === 'changes_requested')
      said.push({ author, words: words || 'Changes are requested.' });
  }
  if (unheard.length === 0) return false;
  await tasks.mendPull({
    change: watched.change,
    cause: 'review',
    heard: unheard.map(({ id }) => `review/${id}`),
    ...worded(said),
  });
  return true;
}

/** `/steward fix`, with or without instructions. */
async function unheardCommands({ forge, pulls }: Scene, watched: Watched, now: PullSummary) {
  const { fork, heard } = present(watched.pull);
  const said: { id: number; author: string; words: string }[] = [];
  for (const { id, author, body } of fork ? [] : await pulls.remarks(now.number)) {
    if (!command.test(body) || heard.includes(`command/${id}`) || !(await forge.hasWriteAccess(author)))
      continue;
    said.push({ id, author, words: body.replace(command, '').trim() });
  }
  return said;
}

/** A change must not land past words that are meant for its worker. */
export async function hasUnheard(scene: Scene, watched: Watched, { pull: now, reviews }: Judgement) {
  const { own, heard } = present(watched.pull);
  if (own && unheardOf(reviews, heard, true).length > 0) return true;
  return (await unheardCommands(scene, watched, now)).some(({ words }) => words !== '');
}

export async function passOnCommands(scene: Scene, watched: Watched, now: PullSummary) {
  const { tasks } = scene;
  const said = await unheardCommands(scene, watched, now);
  if (said.length === 0) return false;
  await tasks.mendPull({
    change: watched.change,
    cause: 'command',
    heard: said.map(({ id }) => `command/${id}`),
    ...worded(said),
  });
  return true;
}

/** A check that fails on the target too blames nobody, and the change waits for it. */
export async function passOnChecks({ forge, tasks }: Scene, watched: Watched, judgement: Judgement) {
  const { rules, checks, needsChecks } = judgement;
  const { own, mayFix } = present(watched.pull);
  if (
    own &&
    cancelledOf(rules, checks).length > 0 &&
    (watched.chain.at(-1)?.rebuilds ?? Infinity) < MOST_REBUILDS
  ) {
    await tasks.mendPull({ change: watched.change, cause: 'cancelled' });
    return true;
  }
  const failed = own || mayFix ? failedOf(rules, checks) : [];
  if (failed.length === 0) return false;
  const onTarget = settleSkipped(await forge.checks(rules.tip), needsChecks);
  const { outcome, detail, report } = checksFailed(watched.target, failed, onTarget);
  if (outcome !== 'check_failed') return false;
  await tasks.mendPull({ change: watched.change, cause: 'check', detail, report, base: rules.tip });
  return true;
}

function worded(said: { author: string; words: string }[]) {
  const authors = [...new Set(said.map(({ author }) => author))];
  const texts = said.flatMap(({ author, words }) =>
    !words ? [] : authors.length > 1 ? `${author}: ${words}` : words,
  );
  return { detail: authors.join(' and '), report: texts.join('\n\n').slice(0, REPORT_LENGTH).toWellFormed() };
}
