import type { Stacks } from './stacks';
import type { Building, Link, QueueState } from './state';

/** The lineups that this decision has had built, by their first change. */
export type BuiltChains = Map<string, Link[][]>;

/** The part of a plan that building needs. */
interface Plan {
  readonly state: QueueState;
  readonly stacks: Stacks;
  readonly built: BuiltChains;
}

/** `stacked`: it was left out, since a change that it is stacked on was not built ahead of it. */
type Step = Link | { id: string; outcome: 'stacked' };

/** A tree that could be gated: the target with the first `depth` links of a chain on it. */
export interface Candidate {
  tree: string;
  links: readonly Step[];
  depth: number;
  probeOf?: string;
}

export interface Chain {
  links: readonly Step[];
  /** The target, then one for each change that was built. An index here is called a position. */
  candidates: readonly Candidate[];
}

export function targetAlone(baseTree: string): Candidate {
  return { tree: baseTree, links: [], depth: 0 };
}

/** Each build is a call to another service, so the start of an earlier lineup is not asked for again. */
function* linksOf({ built }: Plan, lineup: string[]): Building<Link[]> {
  const [first] = lineup;
  if (first === undefined) return [];
  const earlier = built.get(first) ?? [];
  const known = earlier.find((links) => lineup.every((id, index) => links[index]?.id === id));
  if (known) return known.slice(0, lineup.length);

  const links = yield lineup;
  if (links.length !== lineup.length || links.some((link, index) => link.id !== lineup[index])) {
    throw new Error(`A lineup of ${lineup.length} changes needs one link for each, in the same order`);
  }
  built.set(first, [...earlier, links]);
  return links;
}

/** A change holds the commits of those beneath it, so it is only ever built on top of them. */
function* stepsOf(plan: Plan, lineup: string[]): Building<Step[]> {
  const { stacks } = plan;
  for (let asked = stacks.supported(lineup); ;) {
    const links = new Map((yield* linksOf(plan, asked)).map((link) => [link.id, link]));
    const kept = asked.filter((id) =>
      stacks.basesOf(id).every((base) => links.get(base)?.outcome === 'built'),
    );
    if (kept.length < asked.length) {
      asked = stacks.supported(kept);
      continue;
    }
    return lineup.map((id): Step => {
      const link = links.get(id);
      if (!link) return { id, outcome: 'stacked' };
      // What it does to the target alone is not its own doing, so it is judged once its bases have landed.
      return link.outcome !== 'built' && stacks.basesOf(id).length > 0 ? { ...link, onTarget: false } : link;
    });
  }
}

export function* build(plan: Plan, lineup: string[]): Building<Chain> {
  const links = yield* stepsOf(plan, lineup);
  const built = links.flatMap((link, index) =>
    link.outcome === 'built' ? [{ tree: link.tree, links, depth: index + 1 }] : [],
  );
  return { links, candidates: [targetAlone(plan.state.baseTree), ...built] };
}

/** A change on the target with only the changes beneath it. `candidate` is unset unless it was built. */
export function* buildAlone(plan: Plan, id: string) {
  const chain = yield* build(plan, plan.stacks.withBases([id]));
  const link = chain.links.at(-1);
  const [parent, candidate] = link?.outcome === 'built' ? chain.candidates.slice(-2) : [];
  const conflicts = link?.outcome === 'conflict' && plan.stacks.basesOf(id).length === 0;
  return { chain, parent, candidate, conflicts, isEmpty: link?.outcome === 'empty' };
}

export function tipOf({ candidates }: Chain): Candidate {
  return candidates.reduce((_, candidate) => candidate);
}

export function lineupOf({ links, depth }: Candidate): string[] {
  return links
    .slice(0, depth)
    .flatMap((link) => (link.outcome === 'built' || link.outcome === 'empty' ? [link.id] : []));
}

/** The changes that add something to its tree. */
export function builtIn({ links, depth }: Candidate): string[] {
  return links.slice(0, depth).flatMap((link) => (link.outcome === 'built' ? link.id : []));
}
