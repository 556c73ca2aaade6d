import { InvalidInputError, UnavailableError } from '@steward/api';
import { deliverObjects, hasStore } from '../lfs/objects';
import type { Mirror } from '../mirror/mirror';
import { keep } from '../mirror/keep';
import { areWhole } from '../mirror/losses';
import { isAncestor, resolve, UNPUSHED, writeRefs } from '../mirror/refs';
import { clear, HOLDS_SECRET } from '../scan/clear';
import { explainRejection } from './access';
import { advanceCheckout } from './checkout';
import { branchOnOrigin, checkedOutBranches } from './listing';
import type { HeldOrigin, Origin } from './origin';
import { push } from './push';

export interface Move {
  target: string;
  base: string;
  tip: string;
  tree: string;
  keepInMirror?: boolean;
  approvedSecrets?: string[];
}

export interface Landing {
  outcome: 'landed' | 'target_moved' | 'rejected' | 'local_edits';
  detail: string;
}

const landed: Landing = { outcome: 'landed', detail: '' };

/** Moves a target from exactly `base` to `tip`. Throws `UnavailableError` if it cannot tell whether it did. */
export async function land(origin: Origin, move: Move, signal?: AbortSignal): Promise<Landing> {
  try {
    return await tryLanding(origin, move, signal);
  } catch (error) {
    if (await areWhole(origin.mirror, [move.tip], [move.base])) throw error;
  }
  await origin.mirror.guard.mend('objects');
  if (await areWhole(origin.mirror, [move.tip], [move.base])) return tryLanding(origin, move, signal);
  // A candidate exists only in the mirror. The queue builds it again, as it does when the target has moved.
  return callOffMove(origin, move, `the mirror has lost the candidate ${move.tip}`);
}

/** Ends a move without a push, unless an earlier call has made it. */
export async function callOffMove(origin: Origin, move: Move, detail: string): Promise<Landing> {
  return (
    (await origin.exclusively((held) => look(origin, held, move))) ?? { outcome: 'target_moved', detail }
  );
}

function tryLanding(origin: Origin, move: Move, signal?: AbortSignal): Promise<Landing> {
  const { mirror } = origin;
  // The lock is asked for at once, so that a repeat is answered after the call that it repeats.
  return origin.exclusively(async (held) => {
    signal?.throwIfAborted();
    const [checkedOut] = await Promise.all([
      move.keepInMirror ? undefined : checkedOutBranches(origin),
      verifyMove(mirror, move),
    ]);
    if (checkedOut && move.base === move.tip) return (await look(origin, held, move)) ?? landed;
    // Tasks will name these commits, even if the target is rewound.
    const kept = keep(mirror, [move.tip]);
    if (!checkedOut) {
      await Promise.all([kept, writeRefs(mirror, [[UNPUSHED + move.target, move.tip]])]);
      return landed;
    }
    // Nothing moves unless the target is at its base, so the origin is only looked at if this fails:
    // someone may have pushed, or an earlier call may have, and died before it could answer.
    const delivering = deliver(origin, move, checkedOut.get(move.target));
    // The lock must outlast the push, even if keeping fails first.
    const [attempt] = await Promise.all([delivering, kept]).finally(() => delivering);
    if (attempt.outcome === 'landed') {
      await held.record(move.target, { commit: move.tip, tree: move.tree });
      return landed;
    }
    const since = await look(origin, held, move);
    if (since) return since;
    if (attempt.outcome !== 'unknown') return { outcome: attempt.outcome, detail: attempt.detail };
    throw new UnavailableError(`the push to ${origin.url} got no answer: ${attempt.detail}`, {
      reason: 'origin_unreachable',
    });
  });
}

export async function verifyMove(mirror: Mirror, { base, tip, tree }: Move): Promise<void> {
  const [baseCommit, tipCommit, tipTree] = await resolve(mirror, [
    `${base}^{commit}`,
    `${tip}^{commit}`,
    `${tip}^{tree}`,
  ]);
  const refuse = (field: string, problem: string) => new InvalidInputError(`${field} ${problem}`, { field });
  if (baseCommit !== base) throw refuse('base', `${base} is not a commit in the mirror`);
  if (tipCommit !== tip) throw refuse('tip', `${tip} is not a commit in the mirror`);
  if (tipTree !== tree) throw refuse('tree', `${tree} is not the tree of ${tip}`);
  if (!(await isAncestor(mirror, base, tip))) throw refuse('tip', `${tip} does not descend from ${base}`);
}

/** How the move has turned out, or undefined while the target is at its base. */
async function look(
  origin: Origin,
  held: HeldOrigin,
  { target, base, tip }: Move,
): Promise<Landing | undefined> {
  if ((await branchOnOrigin(origin, target)) === base) return undefined;
  await held.fetch();
  const now = origin.tips().get(target)?.commit;
  if (now === base) return undefined;
  const [found] = await resolve(origin.mirror, [tip]);
  if (now && found && (await isAncestor(origin.mirror, tip, now))) return landed;
  return {
    outcome: 'target_moved',
    detail: now ? `${target} is now at ${now}` : `${target} has been deleted`,
  };
}

async function deliver(
  origin: Origin,
  move: Move,
  checkout: string | undefined,
): Promise<Landing | { outcome: 'unknown'; detail: string }> {
  const { target, base } = move;
  const tip = await clear(origin, move);
  if (!tip) return { outcome: 'target_moved', detail: HOLDS_SECRET };
  const lacking = hasStore(origin.mirror) && (await deliverObjects(origin, { target, base, tip }));
  if (lacking) return { outcome: 'rejected', detail: lacking.detail };
  if (checkout) {
    const obstacle = await advanceCheckout(origin.mirror, checkout, { target, base, tip });
    return obstacle ? { outcome: 'local_edits', detail: obstacle } : landed;
  }
  const { outcome, words } = await push(origin, [{ branch: target, from: base, to: tip }]);
  if (outcome === 'accepted') return landed;
  if (outcome === 'unknown') return { outcome, detail: words };
  // During a rebase or a bisection no worktree is listed as being on the branch, but git knows.
  if (origin.url.startsWith('/') && words.includes('branch is currently checked out')) {
    return {
      outcome: 'local_edits',
      detail: `a rebase or a bisection of ${target} is in progress in ${origin.url}`,
    };
  }
  return { outcome: 'rejected', detail: explainRejection(words) };
}
