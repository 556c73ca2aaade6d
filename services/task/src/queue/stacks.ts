/** A commit that was submitted as a task's whole change, and when that first happened, in microseconds. */
export interface Submitted {
  commit: string;
  arrival: number;
}

/** A change that has been submitted to one target, and has not landed or been closed. */
export interface OpenChange {
  id: string;
  /** Every version that it has had, its fixes' included. */
  submitted: Submitted[];
  /** The commits of its newest version that the target lacked, tip first. */
  commits: string[];
  /** That version is in the queue, so what it lacks of the earlier ones has been taken out. */
  queued: boolean;
}

export interface LandedChange {
  id: string;
  commits: string[];
  /** Its earlier versions that were rewritten, and so did not land. */
  replaced: Submitted[];
}

/** How a change relates to the others. */
export interface Stack {
  /** The open changes that it stands on directly, nearest first. */
  on: string[];
  /** Its commits that belong to other changes and have not landed. */
  beneath: string[];
  own: string[];
  /** It holds a commit that was submitted for the change `of`, and has been taken out of that. */
  replaced?: { commit: string; of: string; landed: boolean };
}

/**
 * Gives each commit to one change. A commit that was ever submitted belongs to the change that submitted it
 * first. Any other belongs to the earliest of the lowest changes that hold it.
 */
export function findStacks(open: OpenChange[], landed: LandedChange[]): Map<string, Stack> {
  // A squash leaves a change's commits out of the target's history, so the branches above still list them.
  const hasLanded = new Set(landed.flatMap(({ commits }) => commits));
  const owners = submittersOf(open, landed, hasLanded);
  for (const [commit, id] of sharedOwners(open, owners, hasLanded)) owners.set(commit, id);

  const byId = new Map(open.map((change) => [change.id, change]));
  const held = new Map<string, Set<string>>();
  function isTakenOut(commit: string, id: string): boolean {
    const owner = byId.get(id);
    if (!owner?.queued) return !owner;
    if (!held.has(id)) held.set(id, new Set(owner.commits));
    return !held.get(id)?.has(commit);
  }

  const stacks = new Map<string, Stack>();
  for (const { id, commits } of open) {
    const stack: Stack = { on: [], beneath: [], own: [] };
    for (const commit of commits) {
      const owner = owners.get(commit);
      if (owner === undefined || owner === id) {
        if (!hasLanded.has(commit)) stack.own.push(commit);
        continue;
      }
      stack.beneath.push(commit);
      if (byId.has(owner)) stack.on.push(owner);
      if (isTakenOut(commit, owner)) stack.replaced ??= { commit, of: owner, landed: !byId.has(owner) };
    }
    stacks.set(id, stack);
  }
  return nearestOnly(stacks);
}

function submittersOf(open: OpenChange[], landed: LandedChange[], hasLanded: Set<string>) {
  const first = new Map<string, { id: string; arrival: number }>();
  const offer = (id: string, { commit, arrival }: Submitted) => {
    if (arrival < (first.get(commit)?.arrival ?? Infinity)) first.set(commit, { id, arrival });
  };
  for (const { id, replaced } of landed)
    for (const version of replaced) if (!hasLanded.has(version.commit)) offer(id, version);
  // A branch that has landed may be submitted again, for instance after a revert.
  for (const { id, submitted, commits } of open)
    for (const version of submitted)
      if (!hasLanded.has(version.commit) || version.commit === commits[0]) offer(id, version);
  return new Map([...first].map(([commit, { id }]) => [commit, id]));
}

/** The owners of the commits that several changes hold, and that none has submitted. */
function sharedOwners(open: OpenChange[], submitters: Map<string, string>, hasLanded: Set<string>) {
  const holders = new Map<string, Set<OpenChange>>();
  const since = ({ submitted }: OpenChange) => submitted[0]?.arrival ?? 0;
  for (const change of open.toSorted((a, b) => since(a) - since(b)))
    for (const commit of change.commits)
      if (!submitters.has(commit) && !hasLanded.has(commit))
        holders.set(commit, (holders.get(commit) ?? new Set()).add(change));

  return [...holders].flatMap(([commit, [...changes]]) => {
    const [earliest, another] = changes;
    if (!earliest || !another) return [];
    const ids = new Set(changes.map(({ id }) => id));
    const isLowest = ({ id, commits }: OpenChange) =>
      !commits.some((it) => submitters.get(it) !== id && ids.has(submitters.get(it) ?? ''));
    return [[commit, (changes.find(isLowest) ?? earliest).id] as const];
  });
}

function nearestOnly(stacks: Map<string, Stack>): Map<string, Stack> {
  return new Map(
    [...stacks].map(([id, stack]) => {
      const covered = new Set<string>();
      const on = stack.on.filter((base) => {
        if (covered.has(base)) return false;
        for (const lower of [base, ...(stacks.get(base)?.on ?? [])]) covered.add(lower);
        return true;
      });
      return [id, { ...stack, on }];
    }),
  );
}
