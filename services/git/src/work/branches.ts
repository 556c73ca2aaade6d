import { batchByKey } from '@steward/service';
import { LRUCache } from 'lru-cache';
import type { Mirror } from '../mirror/mirror';
import { keep } from '../mirror/keep';
import {
  copyRefs,
  HEADS,
  isAncestor,
  readRefs,
  resolve,
  taskOf,
  UNPUSHED,
  writeRefs,
  type Ref,
  type Tip,
} from '../mirror/refs';

const CREATED_AT_ONCE = 100;

export interface BranchAt {
  name: string;
  commit: string;
}

export async function readTaskBranches(mirror: Mirror): Promise<(Ref & { name: string; taskId: string })[]> {
  return [...(await readRefs(mirror, HEADS, 'agent/'))].flatMap(([name, ref]) => {
    const taskId = taskOf(name);
    return taskId ? [{ ...ref, name, taskId }] : [];
  });
}

/** The names that git cannot hold beside a task branch. */
function foldersOf(taskBranch: string): string[] {
  return ['agent', taskBranch.slice(0, taskBranch.lastIndexOf('/'))];
}

/** Makes a clone show the origin's branches, except where a task branch has or needs the name. */
export function showOriginBranches(mirror: Mirror, tips: ReadonlyMap<string, Tip>): Promise<void> {
  return mirror.branchLock(async () => {
    const [shown, unpushed] = await Promise.all([readRefs(mirror, HEADS), readRefs(mirror, UNPUSHED)]);
    const taken = new Set([...shown.keys()].filter(taskOf).flatMap(foldersOf));
    const isFree = (name: string) => !taken.has(name) && !taskOf(name.split('/', 3).join('/'));
    const changes = [...new Set([...shown.keys(), ...tips.keys()])]
      .filter((name) => isFree(name) && shown.get(name)?.commit !== tips.get(name)?.commit)
      .map((name): [string, string?] => [HEADS + name, tips.get(name)?.commit]);
    const pushed = [...unpushed].filter(([name, { commit }]) => tips.get(name)?.commit === commit);
    await copyRefs(mirror, changes);
    await writeRefs(
      mirror,
      pushed.map(([name]) => [UNPUSHED + name]),
    );
  });
}

export interface BranchHolder {
  branch?: string;
  commit?: string;
  resolution?: string;
  mergeStatus?: string;
}

/** The branches that have lately been written or deleted, as `<mirror> <name>`. */
const touched = new LRUCache<string, true>({ max: 100_000 });
const touch = (mirror: Mirror, name: string) => touched.set(`${mirror.directory} ${name}`, true);
const isTouched = (mirror: Mirror, name: string) => touched.has(`${mirror.directory} ${name}`);

type NewBranch = BranchAt & { mirror: Mirror };

/** Sessions that end together share the git processes, so that a landing does not wait for the lock behind each. */
const createTogether = batchByKey(
  (branches: [NewBranch, ...NewBranch[]]) => createBranches(branches[0].mirror, branches),
  { most: CREATED_AT_ONCE, weigh: () => 1 },
);

/** Says of each whether it was new, and so has been written. */
function createBranches(mirror: Mirror, branches: BranchAt[]): Promise<boolean[]> {
  return mirror.branchLock(async () => {
    const taken = await existing(
      mirror,
      branches.flatMap(({ name }) => [name, ...foldersOf(name)]),
    );
    const areNew = branches.map(({ name }) => {
      const isNew = !taken.has(name) && !isTouched(mirror, name);
      touch(mirror, name);
      return isNew;
    });
    await writeBranches(
      mirror,
      branches.filter((_, index) => areNew[index]),
      taken,
    );
    return areNew;
  });
}

async function existing(mirror: Mirror, names: string[]): Promise<Set<string>> {
  const found = await resolve(
    mirror,
    names.map((name) => HEADS + name),
  );
  return new Set(names.filter((_, index) => found[index]));
}

/** Deletes those of the `taken` names that are in their way. */
function writeBranches(mirror: Mirror, branches: BranchAt[], taken = new Set<string>()): Promise<void> {
  const folders = new Set(branches.flatMap(({ name }) => foldersOf(name)));
  return writeRefs(mirror, [
    ...[...folders].filter((name) => taken.has(name)).map((name): [string] => [HEADS + name]),
    ...branches.map(({ name, commit }): [string, string] => [HEADS + name, commit]),
  ]);
}

/**
 * The task is read under the lock, so whichever call comes last writes the newest state. Only the first call for a
 * new branch goes by what it was `told`, since no newer state can have been written before it.
 */
export async function syncTaskBranch(
  mirror: Mirror,
  readTask: () => Promise<BranchHolder>,
  told: Pick<BranchHolder, 'branch' | 'commit'> = {},
): Promise<void> {
  if (told.branch && told.commit && taskOf(told.branch) && !isTouched(mirror, told.branch)) {
    const branch = { mirror, name: told.branch, commit: told.commit };
    // After one branch's fault, each is tried alone.
    if (await createTogether(mirror.directory, branch).catch(() => false)) return;
  }
  await mirror.branchLock(async () => {
    const { branch, commit, resolution, mergeStatus } = await readTask();
    if (!branch || !commit || !taskOf(branch)) return;
    touch(mirror, branch);
    const current = (await readRefs(mirror, HEADS, branch)).get(branch)?.commit;
    if (current === commit || (!current && resolution === 'merged')) return;
    // A fix shares its root's branch, and a late call for the task that failed must not take it back.
    const handedOn =
      resolution !== undefined || ['conflict', 'test_failed', 'rejected'].includes(mergeStatus ?? '');
    if (current && handedOn && (await isAncestor(mirror, commit, current))) return;
    const taken = current ? undefined : await existing(mirror, foldersOf(branch));
    await writeBranches(mirror, [{ name: branch, commit }], taken);
  });
}

/** Deletes each task branch that still points at its commit, and keeps the commit. */
export function deleteTaskBranches(mirror: Mirror, branches: BranchAt[]): Promise<void> {
  return mirror.branchLock(async () => {
    if (branches.length === 0) return;
    for (const { name } of branches) touch(mirror, name);
    const asked = new Set(branches.map(({ name, commit }) => `${name} ${commit}`));
    const unmoved = (await readTaskBranches(mirror)).filter(({ name, commit }) =>
      asked.has(`${name} ${commit}`),
    );
    await keep(
      mirror,
      unmoved.map(({ commit }) => commit),
    );
    await writeRefs(
      mirror,
      unmoved.map(({ name }) => [HEADS + name]),
    );
  });
}
