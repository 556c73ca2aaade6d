// One step for one change: reads what has changed on the forge, and tells the task service.
import { isDeepStrictEqual } from 'node:util';
import { isRefusal, present } from '@steward/api';
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import type { PullSummary } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { keep } from '../mirror/keep';
import { passOnChecks, passOnCommands, passOnReviews } from './feedback';
import { traceHead } from './heads';
import { endingOf, judge } from './judge';
import { backOff } from './pace';
import { orphanedBy, pinPull } from './pin';
import { publish } from './publish';
import { mayRead, rootOf, waiting, type Scene, type Site } from './scene';
import { finish, show } from './show';
import { turnOf } from './turn';

/** A check that ends changes nothing in the list, and a review does. */
const LONGEST_FOR_CHECKS_MS = 30_000;
const LONGEST_MS = 300_000;
const [LOOK_REQUESTS, QUIET_REQUESTS] = [5, 2];
/** Left for the pull requests that have changed. */
const RESERVE = 100;

/** The task service has been told something, and the change is to be listed again. */
const MOVED = 'moved';

/** Returns whether it was news. */
export async function admit({ tasks }: Site, { change, admission: stored }: Watched, admission: Admission) {
  if (isDeepStrictEqual({ ...stored }, { ...admission })) return false;
  await tasks.admitPull({ change, admission });
  return true;
}

/** For a change that has a pull request, or is to get one. Returns whether it has moved on. */
export async function follow(scene: Scene, watched: Watched): Promise<boolean> {
  const { watch, pace, project } = scene;
  const { stage, change, admission: stored, chain, approved } = watched;
  const { number, mayFix, unvouched } = present(watched.pull);
  if (stage === 'landing') return false;
  const listed = watch.open.all.get(number ?? 0);
  const { review, land, forgeGate, push } = project.settings;
  const key = JSON.stringify([
    [listed?.updatedAt, listed?.head, listed?.labels, listed?.target, listed?.isDraft],
    [number, stage, change, mayFix, unvouched, chain.map((it) => [it.commit, it.rebuilds]), approved],
    [review, land, forgeGate, push, watch.ruleMarks.get(watched.target)],
  ]);
  const last = watch.looks.get(rootOf(watched));
  const isKnown =
    last?.key === key && (stage !== 'queued' || isDeepStrictEqual({ ...stored }, { ...last.admission }));

  const isQuiet = watch.passed.has(listed?.head ?? '');
  const turn = turnOf(
    isKnown ? last : undefined,
    { seenAt: listed ? watch.open.seenAt(listed) : 0, isQuiet },
    pace,
  );
  const requests = isQuiet && turn !== 'quiet' ? QUIET_REQUESTS : LOOK_REQUESTS;
  if (turn === 'news' && !mayRead(scene, requests)) return false;
  if (turn === 'news' || (turn && pace.recheck() && mayRead(scene, requests, RESERVE))) {
    const [at, since] = [Date.now(), isKnown ? last.since : Date.now()];
    const counted = scene.forge.api.counted();
    // A check that has passed may have been run again.
    if (turn === 'quiet') watch.passed.delete(listed?.head ?? '');
    const admission = await look(scene, watched, listed, turn === 'news');
    if (turn === 'idle' || turn === 'quiet') pace[turn](scene.forge.api.counted() - counted, -Infinity);
    if (admission === MOVED) return true;
    const longest =
      admission?.needsPerson === false && admission.waitsFor ? LONGEST_FOR_CHECKS_MS : LONGEST_MS;
    watch.looks.set(rootOf(watched), {
      key,
      since,
      at,
      admission,
      dueAt: Date.now() + backOff(at - since, longest),
    });
    if (admission && (await admit(scene, watched, admission))) return true;
  }
  if (listed && stage !== 'merged' && stage !== 'withdrawn') await show(scene, watched, listed);
  return false;
}

async function look(
  scene: Scene,
  watched: Watched,
  listed: PullSummary | undefined,
  isUpdated: boolean,
): Promise<Admission | typeof MOVED | undefined> {
  const { pulls, tasks, origin, forge, watch } = scene;
  const { stage, change } = watched;
  const pull = present(watched.pull);
  if (stage === 'merged' || stage === 'withdrawn') return finish(scene, watched).then(() => undefined);
  if (pull.number === undefined)
    return stage === 'queued' ? ((await publish(scene, watched)) ?? MOVED) : undefined;

  // Nothing is ended or replaced on the word of a list, which may lag.
  const isAsKnown = listed && !endingOf(watched, listed) && pull.heads.at(-1)?.head === listed.head;
  const now = isAsKnown ? listed : await pulls.read(pull.number);
  if (!now) {
    // A repository that the token may no longer see answers the same.
    await forge.mayWrite();
    await tasks.endPull({ change, cause: 'closed' });
    return MOVED;
  }
  watch.open.note(now);
  const cause = endingOf(watched, now);
  if (cause) {
    const more =
      cause === 'merged'
        ? await mergeOf(scene, watched, now)
        : { orphaned: await orphanedBy(scene, now, cause) };
    await tasks.endPull({ change, cause, ...more });
    return MOVED;
  }
  if (stage === 'aside') return undefined;

  const { stands, heads } = await traceHead(origin, watched, now);
  // An update from the target may be all that a failed change needed.
  const isRetry = stage === 'out' && !pull.own && !pull.mayFix && heads.length > pull.heads.length;
  if (stands === 'pushed' || isRetry) return takePush(scene, watched, now);
  if (!isDeepStrictEqual(heads, pull.heads)) await tasks.editPull({ change, heads });
  if (isUpdated && (await passOnCommands(scene, watched, now))) return MOVED;
  if (stage === 'out') {
    const reviews = pull.own || pull.mayFix ? await forge.reviews(now.number) : [];
    return (await passOnReviews(scene, watched, now, reviews)) ? MOVED : undefined;
  }
  if (stands === 'earlier')
    return (await publish(scene, { ...watched, pull: { ...pull, heads } }, now)) ?? MOVED;

  const judgement = await judge(scene, watched, now, heads);
  const isPassedOn =
    (await passOnReviews(scene, watched, now, judgement.reviews)) ||
    (await passOnChecks(scene, watched, judgement));
  return isPassedOn ? MOVED : judgement.admission;
}

async function takePush(scene: Scene, watched: Watched, now: PullSummary): Promise<Admission | typeof MOVED> {
  // The forge may still show the head from before a push that was submitted by its branch.
  const tip = now.isFork ? now.head : scene.origin.tips().get(now.branch)?.commit;
  if (tip !== now.head) return waiting('the forge to take in a push');
  try {
    await scene.tasks.renewPull({ change: watched.change, work: await pinPull(scene, now) });
    return MOVED;
  } catch (error) {
    if (!isRefusal(error, 'reverted')) throw error;
    return waiting(`another commit: ${error.message}`, true);
  }
}

/** One parent may be that of a squash, or of the last commit of a rebase. */
async function mergeOf({ origin }: Scene, { commits, pull }: Watched, now: PullSummary) {
  const mergeCommit = now.mergeCommit ?? now.head;
  await origin.fetch();
  const found = (await readCommits(origin.mirror, [mergeCommit], ['--no-walk', '--ignore-missing'])).get(
    mergeCommit,
  );
  if (found) await keep(origin.mirror, [mergeCommit]);
  const isLone = commits.length === 1 && pull?.heads.some(({ head }) => head === now.head);
  const isMerge = found?.parents[1] === now.head;
  return { mergeCommit, base: isLone || isMerge ? found?.parents[0] : undefined };
}
