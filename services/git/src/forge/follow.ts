import { present } from '@steward/api';
import type { Proposal } from '@steward/api/internal/git/v1/forge';
import {
  cancelledOf,
  failedOf,
  ForgeError,
  rerunCancelled,
  settleSkipped,
  unpassedOf,
  waitOf,
  type Forge,
  type PullRequest,
  type Rules,
} from '@steward/forge';
import { deliverObjects } from '../lfs/objects';
import { verifyMove } from '../origin/land';
import type { Origin } from '../origin/origin';
import { clear, HOLDS_SECRET } from '../scan/clear';
import { mergedAs, movedTo, neverTested } from './merged';
import type { Offer, Standing } from './offer';
import { overdueAfter } from './patience';
import { publish } from './publish';
import { checksCancelled, checksFailed, changesRequested, conflictCheckStalled } from './verdicts';
import { pullRequestWording, readContents, squashWording } from './wording';

const waiting = (detail: string, needsPerson = false): Standing => ({
  outcome: 'waiting',
  detail,
  needsPerson,
});

/** The queue builds it again, and by then knows to offer one commit at a time. */
const TOO_MANY: Standing = { outcome: 'target_moved', detail: 'the forge would squash its commits into one' };

const isOverdue = overdueAfter(90_000);

/** `onlySquashes` asks the forge, and notes the answer for the queue. `vet` tells of another pull request in the way. */
export async function followPullRequest(
  origin: Origin,
  forge: Forge,
  offer: Offer,
  onlySquashes: () => Promise<boolean>,
  vet: () => Promise<string | undefined>,
): Promise<Standing> {
  const { target, base, tip, proposal } = offer;
  // The target is read first: if a merge has moved it, the pull request then shows that.
  const rules = await forge.rules(target);
  let pull = await findPullRequest(forge, target, proposal);
  const about = (standing: Standing) => ({ ...standing, number: pull?.number, url: pull?.url });

  if (pull && pull.target !== target)
    return about({ outcome: 'taken_over', detail: `somebody aimed it at ${pull.target}` });
  if (pull?.state === 'merged') return about(await judgeMerge(origin, forge, offer, pull, rules));
  const moved = rules?.tip === base ? undefined : await movedTo(origin, offer, pull);
  if (!rules || moved?.outcome === 'landed') return about(present(moved));
  if (!moved && tip === base) return about({ outcome: 'landed' });
  // A person's word comes before a rebuild, which may end in another pull request.
  if (pull?.state === 'closed') return about({ outcome: 'closed' });
  const reviews = pull ? await forge.reviews(pull.number) : [];
  const requested = pull && (await changesRequested(origin, forge, offer, pull, reviews));
  const ending = requested ?? moved;
  if (ending) return about(ending);
  const objection = !pull || offer.merge ? await vet() : undefined;
  if (objection) return about({ outcome: 'taken_over', detail: objection });

  if (pull?.head !== tip) {
    await verifyMove(origin.mirror, offer);
    const contents = await readContents(origin.mirror, offer);
    if ((await onlySquashes()) && !contents.lone) return about(TOO_MANY);
    const approvedSecrets = offer.changes.flatMap((change) => change.approvedSecrets);
    const cleared = await clear(origin, { base, tip, approvedSecrets });
    if (!cleared) return about({ outcome: 'target_moved', detail: HOLDS_SECRET });
    const lacking = await deliverObjects(origin, { target, base, tip: cleared });
    if (lacking?.kind === 'missing')
      return about({
        outcome: 'check_failed',
        detail: 'a Git LFS object exists nowhere',
        report: lacking.detail,
      });
    if (lacking) return about({ outcome: 'rejected', detail: lacking.detail });
    const wording = pullRequestWording(proposal, contents, await origin.scanner());
    if (pull) await forge.reword(pull.number, wording);
    const obstacle = await publish(origin, proposal, cleared);
    if (obstacle) return about(obstacle);
    pull ??= await forge.open(proposal.branch, target, wording);
    if (pull?.head !== tip) return about(waiting('the forge to take in its branch'));
  }

  const checks = rules.checks.length > 0 ? settleSkipped(await forge.checks(tip), offer.needsChecks) : [];
  const failed = failedOf(rules, checks);
  if (failed.length > 0)
    return about(checksFailed(target, failed, settleSkipped(await forge.checks(base), offer.needsChecks)));

  if (offer.needsChecks && rules.checks.length === 0)
    return about(waiting(`${target} to require a check, since the forge's checks are the only gate`, true));
  const running = await rerunCancelled(forge, rules, checks);
  const again = await checksCancelled(origin, offer, cancelledOf(rules, running));
  if (again) return about(again);
  const wait = waitOf(pull, rules, running, reviews);
  // It stands on the target's tip, so it cannot conflict.
  const awaitsForgeAlone =
    pull.mergeability === 'unknown' &&
    !waitOf({ ...pull, mergeability: 'mergeable' }, rules, running, reviews);
  if (wait && awaitsForgeAlone && isOverdue(`${pull.url} ${tip}`))
    return about((await conflictCheckStalled(origin, offer)) ?? waiting(wait.what, true));
  if (wait) return about(waiting(wait.what, wait.needsPerson));
  return about(offer.merge ? await merge(origin, forge, offer, pull, onlySquashes) : { outcome: 'ready' });
}

export function findPullRequest(forge: Forge, target: string, { number, branch }: Proposal) {
  return number === undefined ? forge.find(branch, target) : forge.read(number);
}

/** What a person has done to a pull request that the queue has given up. */
export async function inspectPullRequest(
  origin: Origin,
  forge: Forge,
  target: string,
  proposal: Proposal,
): Promise<Standing> {
  const pull = await findPullRequest(forge, target, proposal).catch((error: unknown) => {
    if (!(error instanceof ForgeError && error.status === 404)) throw error;
  });
  if (pull?.target !== target) return {};
  if (pull.state !== 'open') return { outcome: pull.state === 'merged' ? 'landed' : 'closed', url: pull.url };
  const reviews = await forge.reviews(pull.number);
  return {
    ...(await changesRequested(origin, forge, { base: '', changes: [] }, pull, reviews)),
    url: pull.url,
  };
}

/** Where the forge's checks are the only gate, a person may have merged before they passed. */
async function judgeMerge(
  origin: Origin,
  forge: Forge,
  offer: Offer,
  pull: PullRequest,
  rules?: Rules,
): Promise<Standing> {
  const standing = await mergedAs(origin, offer, pull);
  if (!offer.needsChecks || !rules || standing.outcome !== 'landed' || standing.untested) return standing;
  const unpassed = unpassedOf(rules, settleSkipped(await forge.checks(pull.head), true));
  if (unpassed.length === 0) return standing;
  return { ...standing, untested: neverTested(offer, pull, `${unpassed.join(', ')} had not passed`) };
}

async function merge(
  origin: Origin,
  forge: Forge,
  offer: Offer,
  pull: PullRequest,
  onlySquashes: () => Promise<boolean>,
): Promise<Standing> {
  const { lone, isLinear } = await readContents(origin.mirror, offer);
  const [method] = await forge.mergeMethods(offer.target, isLinear);
  if (!method) return waiting('the forge to allow the merge (no merge method is allowed)', true);
  const isSquash = method === 'squash';
  if (isSquash && !lone) return onlySquashes().then(() => TOO_MANY);
  const result = await forge.merge(pull, method, isSquash && lone ? squashWording(lone) : undefined);
  // Whatever the answer: a person, or an earlier call, may have been quicker.
  const after = await forge.read(pull.number);
  if (after.state === 'merged') return mergedAs(origin, offer, after);
  if (result.merged) return { outcome: 'ready' };
  return waiting(`the forge to allow the merge (${result.reason})`, !result.isTransient);
}
