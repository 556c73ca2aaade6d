import { present } from '@steward/api';
import type { Watched } from '@steward/api/internal/task/v1/pull';
import type { PullDetails, Wording } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { mergedAs } from '../forge/merged';
import type { Offer, Standing } from '../forge/offer';
import { squashWording } from '../forge/wording';
import { verifyMove } from '../origin/land';
import { toProject } from '../projects/project';
import { clear } from '../scan/clear';
import { isAncestor } from '../mirror/refs';
import { hasUnheard } from './feedback';
import { plainMerge, plainRebase, traceHead, withoutUpdates } from './heads';
import { endingOf, judge, rulesOf, type Judgement } from './judge';
import { buildOn, publish } from './publish';
import { refresh, rootOf, type Scene } from './scene';
import { setStatus } from './show';
import { chooseMethod } from './verdict';
import { READ_AGAIN } from './vet';

type OwnOffer = Omit<Offer, 'proposal'>;

interface Attempt {
  scene: Scene;
  offer: OwnOffer;
  watched: Watched;
  now: PullDetails;
  judgement: Judgement;
}

/** How long the queue waits for the forge's own work on a pull request, before others go first. */
const PATIENCE_MS = 300_000;
const STATUS_PATIENCE_MS = 30_000;

const held = (detail: string, needsPerson = false): Standing => ({ outcome: 'held', detail, needsPerson });
const unmergeable = (detail: string): Standing => ({ outcome: 'unmergeable', detail });

/** Has the forge merge a change's own pull request, if that would leave the target with the tree that passed. */
export async function mergeOwnPull(scene: Scene, offer: OwnOffer): Promise<Standing> {
  const { origin, pulls, tasks, watch, project } = scene;
  const { target, base, changes } = offer;
  watch.landings++;
  const listed = await tasks.listPulls({
    projectId: project._id,
    taskIds: changes.map(({ taskId }) => taskId),
  });
  const [watched] = listed.changes;
  if (watched?.stage !== 'landing' || watched.pull?.number === undefined) return { outcome: 'target_moved' };
  const { change, pull, idleMs } = watched;

  // The target is read first: if a merge has moved it, the pull request then shows that.
  watch.rules.delete(target);
  const { rules } = await rulesOf(scene, target);
  const now = await pulls.read(watched.pull.number);
  if (now) watch.open.note(now);
  if (now && endingOf(watched, now) === 'merged') return landed(scene, offer, now);
  if (rules.tip !== base) {
    await origin.fetch();
    const hasMoved = origin.tips().get(target)?.commit !== base;
    return hasMoved
      ? { outcome: 'target_moved' }
      : { outcome: 'waiting', detail: `the forge to show ${target} as git does` };
  }
  if (!now || endingOf(watched, now)) return held(READ_AGAIN.waitsFor);
  const { stands, heads } = await traceHead(origin, watched, now);
  if (stands !== 'current') return held(READ_AGAIN.waitsFor);
  if (heads.length > pull.heads.length) await tasks.editPull({ change, heads });

  if (offer.merge) await refresh(scene);
  const judgement = await judge(scene, watched, now, heads);
  const { waitsFor, needsPerson } = judgement.admission;
  // If others went first while the checks of an update ran, it would be out of date again, and so would they.
  if (judgement.onlyChecks && idleMs < toProject(project).stuckMergeAfterMs / 2)
    return { outcome: 'waiting', detail: waitsFor };
  if (waitsFor) return held(waitsFor, needsPerson);
  if (await hasUnheard(scene, watched, judgement)) return held(READ_AGAIN.waitsFor);
  return mergeAdmitted({ scene, offer, watched: { ...watched, pull: { ...pull, heads } }, now, judgement });
}

async function mergeAdmitted(attempt: Attempt): Promise<Standing> {
  const { scene, offer, watched, now, judgement } = attempt;
  const { origin, forge, pulls, project } = scene;
  const { mirror } = origin;
  const { target, base, tree } = offer;
  const { own: isOwn } = present(watched.pull);
  await verifyMove(mirror, offer);

  const commits = [...(await readCommits(mirror, [now.head, `^${base}`])).values()];
  const updates = (await withoutUpdates(mirror, now.head, base)).length - 1;
  const merges = commits.filter(({ parents }) => parents.length > 1).length;
  const approvedSecrets = offer.changes.flatMap((it) => it.approvedSecrets);
  const mustSquash = !(await clear(origin, { base, tip: now.head, approvedSecrets }));
  const shape = { isLinear: merges === 0, canRebase: merges === updates, mustSquash, isOwn };
  const allowed = await forge.mergeMethods(target, true);
  const choose = () => chooseMethod(allowed, project.settings.strategy, shape);
  if (choose()?.startsWith('rebase') && commits.length > 1)
    shape.canRebase = (await plainRebase(mirror, base, now.head)) === tree;
  const method = choose();

  // The forge knows nothing of Steward's merges of manifests and lockfiles, or of the squashes beneath a stack.
  const isAsTested = (await plainMerge(mirror, base, now.head)) === tree && now.view !== 'conflict';
  const carriesOthers = commits.some(({ taskId }) => taskId !== undefined && taskId !== rootOf(watched));
  if (
    isOwn
      ? !isAsTested || carriesOthers || (!method && (merges > 0 || !shape.canRebase))
      : !isAsTested && watched.pull?.mayFix
  )
    return republish(attempt);
  if (!isAsTested)
    return unmergeable(`The forge cannot merge it as it was tested. Merge ${target} into it, or rebase it.`);
  if (!method && (mustSquash || !shape.canRebase)) {
    const cause = mustSquash
      ? 'An earlier commit of it holds a secret'
      : merges > updates
        ? 'It holds a merge commit'
        : 'Its commits do not rebase to the files that were tested';
    return unmergeable(`${cause}, and the forge allows no way to merge it like that. Rewrite its commits.`);
  }
  if (!method) return refused(attempt, 'no merge method is allowed');

  const isBehind = !(await isAncestor(mirror, base, now.head));
  const { mustBeUpToDate = false } = judgement.rules;
  const needsUpdate =
    mustBeUpToDate || offer.needsChecks || now.view === 'behind' || method === 'fast-forward-only';
  if (isBehind && needsUpdate) return update(attempt);
  if (now.view === 'unknown') return patiently(attempt, 'the forge to work out whether it can be merged');
  if (!offer.merge) return { outcome: 'ready' };

  // If it does not land now, the sweep has to take back this status.
  if (watched.pull?.reported) await scene.tasks.editPull({ change: watched.change, reported: '' });
  await setStatus(scene, present(watched.report), now.head);
  // Only now can the forge say whether another rule blocks it, and it would let an admin's token past that.
  const view = judgement.rules.requiresOwnStatus && (await pulls.read(now.number))?.view;
  if (view === 'blocked' || view === 'unknown')
    return patiently(attempt, `the forge to find that it meets every rule of ${target}`, STATUS_PATIENCE_MS);
  const pinned = { ...now, mergeability: 'mergeable' } as const;
  const result = await forge.merge(pinned, method, await wordingFor(attempt, method));
  // Whatever the answer: a person, or an earlier call, may have been quicker.
  const after = await pulls.read(now.number);
  if (after?.state === 'merged') return landed(scene, offer, after);
  if (result.merged) return { outcome: 'ready' };
  if (result.isTransient) return patiently(attempt, `the forge to allow the merge (${result.reason})`);
  await origin.fetch();
  if (origin.tips().get(target)?.commit !== base) return { outcome: 'target_moved' };
  // Gitea, and GitHub's classic protection, tell of this rule only in a refusal.
  if (isBehind && (after?.view === 'behind' || /behind|(up.to|out.of).date/i.test(result.reason)))
    return update(attempt);
  return refused(attempt, result.reason);
}

/** The candidate's own message, whose trailers let the changes that are stacked on it find their base. */
async function wordingFor({ scene, offer, watched }: Attempt, method: string): Promise<Wording | undefined> {
  if (method !== 'squash') return undefined;
  const [link] = await buildOn(scene, offer.base, watched.chain.slice(-1), 'squash');
  const { commit } = present(link);
  const lone = present((await readCommits(scene.origin.mirror, [commit], ['--no-walk'])).get(commit));
  return squashWording(lone);
}

async function landed({ origin }: Scene, offer: OwnOffer, now: PullDetails): Promise<Standing> {
  const proposal = { branch: now.branch, tips: [offer.tip], title: '', body: '' };
  const standing = await mergedAs(origin, { ...offer, proposal }, { ...now, mergeability: 'mergeable' });
  if (standing.outcome !== 'landed') return held(READ_AGAIN.waitsFor);
  const merged = now.mergeCommit ?? now.head;
  const untested =
    standing.untested &&
    `${now.url} was merged as ${merged.slice(0, 12)}, whose tree was never tested. Check ${offer.target}, and run "steward queue resume".`;
  return { outcome: 'landed', commits: [merged], untested };
}

async function update(attempt: Attempt): Promise<Standing> {
  const { scene, offer, now } = attempt;
  const { pulls, watch } = scene;
  const waits = () => patiently(attempt, `the forge to bring it up to date with ${offer.target}`);
  if (watch.updating.has(now.head)) return waits();
  const refusal = await pulls.update(now);
  watch.updating.set(now.head, true);
  if (!refusal || (await pulls.read(now.number))?.head !== now.head) return waits();
  watch.updating.delete(now.head);
  if (attempt.watched.pull?.own) return republish(attempt);
  return unmergeable(
    `It must be up to date, and the forge would not update it (${refusal}). Merge ${offer.target} into it.`,
  );
}

async function republish(attempt: Attempt): Promise<Standing> {
  const admission = await publish(attempt.scene, attempt.watched, attempt.now);
  if (!admission?.waitsFor) return { outcome: 'target_moved' };
  return admission.needsPerson ? hold(attempt, admission.waitsFor) : patiently(attempt, admission.waitsFor);
}

/** Counts from when this wait began, since the checks of an update may have taken longer than that already. */
function patiently(attempt: Attempt, detail: string, patienceMs = PATIENCE_MS): Standing {
  const { waits } = attempt.scene.watch;
  const key = `${attempt.offer.base} ${attempt.now.head} ${detail}`;
  const since = waits.get(key) ?? Date.now();
  waits.set(key, since);
  if (Date.now() - since < patienceMs) return { outcome: 'waiting', detail };
  waits.delete(key);
  return hold(attempt, detail);
}

const refused = (attempt: Attempt, reason: string) =>
  hold(attempt, `the forge to allow the merge (${reason})`);

/** Nothing that the sweep reads shows this cause, so it would let the change in again at once. */
function hold({ scene, watched, judgement: { evidence } }: Attempt, waitsFor: string): Standing {
  scene.watch.refusals.set(rootOf(watched), { evidence, waitsFor });
  return held(waitsFor, true);
}
