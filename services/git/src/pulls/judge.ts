import { present } from '@steward/api';
import type { PullHead } from '@steward/api/internal/git/v1/mirror';
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import {
  ForgeError,
  hasLabel,
  rerunCancelled,
  settleSkipped,
  unpassedOf,
  waitOf,
  type PullDetails,
  type PullSummary,
} from '@steward/forge';
import { pullInside, waitingFor } from './around';
import { waitForBlocker } from './blocked';
import { rootOf, waiting, type Scene } from './scene';
import { isOutdated, verdictOn, type Evidence } from './verdict';

export interface Judgement extends Evidence {
  admission: Admission;
  onlyChecks: boolean;
  /** Changes with its head, its reviews and its checks. */
  evidence: string;
}

/** What has taken a pull request out of the queue, if anything has. */
export function endingOf({ pull, target }: Watched, now: PullSummary) {
  if (now.state === 'closed') return 'closed';
  if (now.target !== target) return 'retargeted';
  if (now.state === 'merged') return 'merged';
  return pull?.label && !hasLabel(now, pull.label) ? 'unlabelled' : undefined;
}

/** A target's rules, as they were a moment ago. A landing empties `watch.rules` first. */
export async function rulesOf({ forge, pulls, watch }: Scene, target: string) {
  let known = watch.rules.get(target);
  if (!known) {
    const rules = await forge.rules(target);
    if (!rules) throw new ForgeError(`the forge does not show the branch ${target}`, 404);
    const takesMerges = rules.refusesPushes === 'no' && (await pulls.acceptsPushedMerges());
    watch.rules.set(target, (known = { rules, takesMerges }));
    watch.ruleMarks.set(target, JSON.stringify({ ...rules, tip: '', takesMerges }));
  }
  return known;
}

async function hiddenApprovals({ pulls, watch }: Scene, { number, target }: PullSummary): Promise<number> {
  const known = watch.hiddenApprovals.get(target);
  if (known !== undefined) return known;
  const count = await pulls.hiddenApprovals(number);
  watch.hiddenApprovals.set(target, count);
  return count;
}

/** Asks the forge for its verdict on a pull request whose head stands for its change. */
export async function judge(
  scene: Scene,
  watched: Watched,
  pull: PullSummary | PullDetails,
  known: PullHead[],
): Promise<Judgement> {
  const { forge, watch, project } = scene;
  const { settings } = project;
  const { rules: shown, takesMerges } = await rulesOf(scene, pull.target);
  const needsChecks = settings.forgeGate ?? false;
  const reviews = await forge.reviews(pull.number);
  const heads = known.map(({ head }) => head);
  const needsApproval = settings.review === 'forge' || present(watched.pull).unvouched;
  const rebasedAt = reviews.some(({ verdict }) => verdict === 'approved')
    ? (await scene.pulls.last(pull.number, 'retargeted', 'baseRewritten'))?.at
    : undefined;
  // GitHub would count an outdated approval towards a rule that it does not show.
  const mayHide =
    shown.refusesPushes === 'perhaps' && reviews.some((it) => isOutdated(it, { heads, rebasedAt }));
  const rules = {
    ...shown,
    approvals: Math.max(shown.approvals, mayHide ? await hiddenApprovals(scene, pull) : 0),
  };
  const given = { pull, rules, reviews, heads, rebasedAt, needsApproval, needsChecks };
  // Steward's own status makes GitHub count another reading of them. None is let in on an old one.
  const mayKeep = (checks: Evidence['checks']) =>
    unpassedOf(rules, checks).length === 0 && verdictOn({ ...given, checks }).waitsFor !== '';
  let checks = watch.passed.get(pull.head);
  if (!checks || !mayKeep(checks)) {
    const reported = rules.checks.length > 0 ? settleSkipped(await forge.checks(pull.head), needsChecks) : [];
    checks = await rerunCancelled(forge, rules, reported);
    watch.passed.set(pull.head, mayKeep(checks) ? checks : undefined);
  }
  const facts = { ...given, checks };
  const { onlyChecks, ...verdict } = verdictOn(facts);
  const evidence = JSON.stringify([
    pull.head,
    reviews.map(({ id, verdict: said }) => [id, said]),
    checks.map(({ name, state }) => [name, state]),
  ]);

  async function otherObstacle(): Promise<Admission | undefined> {
    const inTheWay = pullInside(watch.open.all.values(), watched);
    if (inTheWay) return waitingFor(inTheWay);
    const blocked = await waitForBlocker(scene, watched);
    if (blocked) return blocked;
    if (!settings.push)
      return waiting('"steward project set --push", since it cannot be merged in the mirror', true);
    const refusal = watch.refusals.get(rootOf(watched));
    if (refusal?.evidence === evidence) return waiting(refusal.waitsFor, true);
    if (!(await isBlocked())) return undefined;
    return waiting(
      present(waitOf({ ...pull, mergeability: 'blocked' }, rules, facts.checks, reviews)).what,
      true,
    );
  }

  /** GitHub shows some rules, such as a classic protection's reviews, only by their effect. */
  async function isBlocked(): Promise<boolean> {
    if (rules.refusesPushes !== 'perhaps') return false;
    const earlier = watch.views.get(rootOf(watched));
    let view = 'view' in pull && !rules.requiresOwnStatus ? pull.view : undefined;
    const mayStand = earlier?.evidence === evidence && earlier.view !== 'unknown';
    if (!view && mayStand && (earlier.view !== 'blocked' || !scene.pace.reread())) view = earlier.view;
    // It is blocked for want of Steward's own status too, so only its reviews can be asked about yet.
    if (rules.requiresOwnStatus) view ??= (await scene.pulls.lacksReviews(pull.number)) ? 'blocked' : 'clean';
    view ??= (await scene.pulls.read(pull.number))?.view ?? 'unknown';
    // While the forge works it out again, nothing suggests that its answer will differ.
    if (view === 'unknown' && mayStand) view = earlier.view;
    watch.views.set(rootOf(watched), { evidence, view });
    return view === 'blocked';
  }

  const { waitsFor, needsPerson } = (verdict.waitsFor ? undefined : await otherObstacle()) ?? verdict;
  const byPush = takesMerges && settings.land !== 'pull-request' && !watch.unpushable.has(pull.head);
  const admission = { ...verdict, waitsFor, needsPerson, head: pull.head, byPush };
  return { ...facts, admission, onlyChecks, evidence };
}
