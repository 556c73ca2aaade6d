import { isOn } from './batches';
import { clearedBy, dropRefuted, failedBatches } from './clearance';
import { keyOf } from './gate-ref';
import { failureRate, isCalm, rateWith } from './history';
import { isFromClue, type Batch, type Suspicion } from './memory';
import type { Plan } from './plan';
import { clueCauses, type Clue, type Gate } from './state';

/** After so many, clues are not followed for the rest of the search. */
const MOST_FALSE_LEADS = 3;

/** What the batches say about the changes. It only decides what to test next. */
export interface Findings {
  /** They were in a batch that passed. */
  cleared: Set<string>;
  suspects: Map<string, Suspicion>;
  /** Disjoint groups that each hold a culprit, in the queue's order. */
  groups: string[][];
  /** They fail together, though each has passed. Only prefixes can tell which is at fault. */
  clashing: Set<string>;
  /** Batches to run again: they failed in known flaky tests, or though each of their changes has passed. */
  retries: Batch[];
  /** The chance that any other change is bad. */
  rate: number;
  /** Nothing has failed for a long time. */
  calm: boolean;
}

/** `believed` says which probes count. With `guessing`, weak clues are followed too. */
export function readFindings(
  plan: Plan,
  queue: readonly string[],
  believed: (probeOf: string) => boolean,
  guessing: boolean,
): Findings {
  const { results, state, memory } = plan;
  const counts = ({ probeOf }: Batch) => probeOf === undefined || believed(probeOf);
  const failed = failedBatches(plan).filter(({ batch }) => counts(batch));
  dropRefuted(plan, failed);
  const cleared = clearedBy(plan, plan.batches.filter(counts), failed);
  const landing = new Set(plan.land?.lineup);
  const isMisled = memory.falseLeads >= MOST_FALSE_LEADS;
  const earlier = new Map([...plan.suspects].filter(([, why]) => !isMisled || !isFromClue(why)));
  const suspects = new Map([...earlier].filter(([id]) => !cleared.has(id)));
  const retries = plan.batches.filter((it) => isOn(it, state.baseTree) && results.isExcused(keyOf(it)));

  const clashing = new Set<string>();
  const open = failed.flatMap(({ batch, gate }) => {
    const ids = batch.ids.filter((id) => !cleared.has(id));
    if (ids.length > 0) return [{ gate, ids }];
    // A flake, or changes that fail only together.
    const rest = batch.ids.filter((id) => !landing.has(id));
    const isCurrent =
      !batch.probeOf && isOn(batch, state.baseTree) && batch.ids.length - rest.length === landing.size;
    if (!isCurrent || rest.length === 0) return [];
    if (rest.length > 1 && results.failures(batch.tree).length === 1) {
      retries.push(batch);
      return [];
    }
    for (const id of rest) clashing.add(id);
    // Whichever of them it names, the later one is to be blamed.
    return [{ gate: { ...gate, suspects: [] }, ids: rest }];
  });
  open.sort((a, b) => a.ids.length - b.ids.length);

  const suspect = (id: string, gate: Gate, why: Omit<Suspicion, 'gateId'>) =>
    suspects.set(id, suspects.get(id) ?? earlier.get(id) ?? { ...why, gateId: gate.id });
  const cluesIn = (gate: Gate, ids: string[]) => (isMisled ? [] : strongest(gate, ids));
  const namedIn = open.map(({ gate, ids }) => {
    const named = cluesIn(gate, ids).filter(({ cause }) => cause === 'named');
    const stands = named.length <= Math.max(1, ids.length / 2);
    if (stands) for (const { id, ...why } of named) suspect(id, gate, why);
    return stands ? named.length : 0;
  });

  const grouped = new Set<string>();
  const groups: Set<string>[] = [];
  for (const { gate, ids } of open) {
    if (ids.some((id) => suspects.has(id) || grouped.has(id))) continue;
    const clues = guessing ? cluesIn(gate, ids) : [];
    const [only, another] = clues.length > 0 ? clues : ids.map((id) => ({ id }));
    if (only && !another) {
      const { id, ...clue } = only;
      suspect(id, gate, { cause: gate.probeOf ? 'probe' : 'search', ...clue });
      continue;
    }
    const group = new Set(clues.length > 0 ? clues.map(({ id }) => id) : ids);
    groups.push(group);
    for (const id of group) grouped.add(id);
  }
  for (const id of [...suspects.keys(), ...grouped, ...clashing]) cleared.delete(id);

  const touched = new Set(open.flatMap(({ ids }) => ids)).size;
  let rate = failureRate(memory.history);
  if (groups.length > 0 || ![...suspects.values()].some(({ cause }) => cause === 'named')) {
    // A failure shows that its changes are good up to its first bad one, which is about a third of the way along.
    rate = rateWith(memory.history, { bad: suspects.size + groups.length, seen: cleared.size + touched / 3 });
  } else if (namedIn.some((count) => count > 1)) {
    // A gate that names several culprits does not stop at the first, so it has probably named them all.
    rate = Math.min(rate, 0.5 / touched);
  }
  return {
    cleared,
    suspects,
    groups: groups
      .map((group) => queue.filter((id) => group.has(id)))
      .sort((a, b) => queue.indexOf(a[0] ?? '') - queue.indexOf(b[0] ?? '')),
    clashing,
    retries,
    rate,
    calm: isCalm(memory.history) && open.length === 0 && suspects.size === 0,
  };
}

/** The gate's clues of the strongest kind that points to any of these changes. */
function strongest({ suspects = [] }: Gate, ids: readonly string[]): Clue[] {
  const among = new Set(ids);
  const clues = suspects.filter(({ id }) => among.has(id));
  const cause = clueCauses.find((it) => clues.some((clue) => clue.cause === it));
  return clues.filter((clue) => clue.cause === cause);
}
