import { build, targetAlone } from './chain';
import type { Findings } from './findings';
import { submission } from './memory';
import { offer, track } from './offer';
import { chanceOfFailure } from './placement';
import { freeSlots, gate, landingOf, wakeBy, type Plan } from './plan';
import { idleGroups, narrow, openGroups, searchAmong, type Search } from './search';
import type { Building } from './state';
import { trySuspects, type Outlook } from './suspects';

/** Arrivals less than this far apart are one burst. */
const BURST_MS = 250;
const HEAD_START_MS = 1000;
/** Changes are gated together, or a suspect on top of them, unless they are more likely than this to fail. */
const WORTH_TRYING = 0.65;
/** From this chance of a failure on, a target that has no result is gated beside the changes, and a new suspect without them. */
const WORTH_A_CHECK = 0.4;

/** Spends the free slots on whole gates. The line is the queue without its suspects and what is stacked on them. */
export function* planLine(plan: Plan, queue: readonly string[], findings: Findings): Building<void> {
  const { suspects, stacks, state } = plan;
  const line = stacks.supported(queue.filter((id) => !suspects.has(id)));
  const inLine = new Set(line);
  for (const id of queue) if (!inLine.has(id) && !suspects.has(id)) plan.waiting.set(id, 'stacked');

  const search = searchAmong(queue, line, findings);
  const grouped = new Set(findings.groups.flat());
  const risk = (ids: readonly string[]) =>
    ids.some((id) => grouped.has(id))
      ? 1
      : chanceOfFailure(ids.filter((id) => !findings.cleared.has(id)).length, findings.rate);
  const outlook: Outlook = {
    queue,
    line,
    isLikelyGood: (ids) => risk(ids) <= WORTH_TRYING,
    isVeryLikelyGood: (ids) => risk(ids) <= WORTH_A_CHECK,
  };
  const isCapped = line.length > plan.maxBatch;

  // A verdict may wait for the search that is under way, but not for changes that join it.
  if (isCapped || hasNewcomers(plan, search.unknown)) yield* trySuspects(plan, outlook);

  if (isCapped) {
    yield* gateEveryLanding(plan, line, search, grouped);
  } else {
    const isLikely = outlook.isLikelyGood(line);
    if ((findings.calm || isLikely) && (yield* gateWhole(plan, line, queue)) === 'burst')
      return yield* trySuspects(plan, outlook);
    if (findings.calm && hasHeadStart(plan, line.length, search.size)) return;
    // A verdict will need a target that has passed. In a long line a group will likely land and be that.
    const isUntested = plan.results.lastAttempt(state.baseTree) === 0 && !plan.land;
    const wantsCheck = line.length <= 2 * search.size && risk(line) > WORTH_A_CHECK;
    if (findings.calm && isUntested && wantsCheck && freeSlots(plan) > 2)
      gate(plan, targetAlone(state.baseTree));
    yield* narrow(plan, search, idleGroups(plan, search));
    if (!isLikely) yield* openGroups(plan, search);
  }
  yield* trySuspects(plan, outlook);
  if (search.groups.length > 0 || suspects.size === 0) yield* narrow(plan, search);
}

/** Groups could hold only a part of a long line, so they do not hold up the start of its one gate, which will likely pass. */
function hasHeadStart(plan: Plan, length: number, groupSize: number): boolean {
  const { gated, results, state } = plan;
  const [only, another] = gated.keys();
  if (!only || another || length <= state.slots * groupSize) return false;
  const until = (results.running(only)?.startedAt ?? state.now) + HEAD_START_MS;
  if (until > state.now && freeSlots(plan) > 0) wakeBy(plan, until);
  return until > state.now;
}

function hasNewcomers({ state, memory }: Plan, ids: readonly string[]): boolean {
  const [among, pinned] = [new Set(ids), new Set(memory.pinned)];
  return state.changes.some((change) => among.has(change.id) && !pinned.has(submission(change)));
}

/** During a burst a slot is kept for its end, or its first few changes would take them all. */
function* gateWhole(
  plan: Plan,
  line: readonly string[],
  queue: readonly string[],
): Building<'burst' | undefined> {
  if (line.length === 0) return;
  const { changes, now } = plan.state;
  const latest = changes.reduce(
    (last, { queuedAt }) => (queuedAt <= now ? Math.max(last, queuedAt) : last),
    -Infinity,
  );
  const isBurst = now < latest + BURST_MS && plan.batches.some(({ tree }) => plan.gated.has(tree));
  if (isBurst) wakeBy(plan, latest + BURST_MS);
  if (!isBurst || freeSlots(plan) > 1) yield* offer(plan, queue, line);
  return isBurst ? 'burst' : undefined;
}

/**
 * A pass can only land if it is reached by passes that are at most `maxBatch` apart. So those prefixes are gated, and the search
 * is kept to the prefixes of the first failure.
 */
function* gateEveryLanding(
  plan: Plan,
  line: readonly string[],
  search: Search,
  grouped: ReadonlySet<string>,
): Building<void> {
  const { results, maxBatch, state } = plan;
  const landing = landingOf(plan);
  const { candidates } = yield* build(plan, [...new Set([...landing, ...line])]);
  let previous = landing.length;
  for (const [position, candidate] of candidates.entries()) {
    if (position <= previous) continue;
    const { tree } = candidate;
    const hasResult = results.hasResult(tree);
    if (hasResult && track(plan, candidate).isNew) wakeBy(plan, state.now + 1);
    if (hasResult && !results.pass(tree)) break;
    const isLast = position === candidates.length - 1 && grouped.size === 0;
    if (!hasResult && (isLast || position - previous === maxBatch) && freeSlots(plan) > 0) {
      track(plan, candidate);
      gate(plan, candidate);
    }
    if (hasResult || plan.gated.has(tree)) previous = position;
  }
  const first = line.findIndex((id) => grouped.has(id));
  search.groups = first < 0 ? [] : [line.filter((id) => grouped.has(id))];
  search.company = line.slice(0, Math.max(0, first));
  search.unknown = [];
}
