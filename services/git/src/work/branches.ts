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

/**
 * The task is read under the lock, so whichever call comes last writes the newest state. Only the first call for a
 * new branch goes by what it was `told`, since no newer state can have been written before it.
 */
export function syncTaskBranch(
  mirror: Mirror,
  readTask: () => Promise<BranchHolder>,
  told?: BranchHolder,
): Promise<void> {
  return mirror.branchLock(async () => {
    const tipOf = async (name: string) => (await readRefs(mirror, HEADS, name)).get(name)?.commit;
    const name = told?.branch ?? '';
    const isNew = told && taskOf(name) && !touched.has(`${mirror.directory} ${name}`) && !(await tipOf(name));
    const { branch, commit, resolution, mergeStatus } = isNew ? told : await readTask();
    if (!branch || !commit || !taskOf(branch)) return;
    touch(mirror, branch);
    const current = isNew ? undefined : await tipOf(branch);
    if (current === commit || (!current && resolution === 'merged')) return;
    // A fix shares its root's branch, and a late call for the task that failed must not take it back.
    const handedOn =
      resolution !== undefined || ['conflict', 'test_failed', 'rejected'].includes(mergeStatus ?? '');
    if (current && handedOn && (await isAncestor(mirror, commit, current))) return;
    const inTheWay = current ? [] : foldersOf(branch);
    const copies =
      inTheWay.length > 0
        ? await resolve(
            mirror,
            inTheWay.map((name) => HEADS + name),
          )
        : [];
    await writeRefs(mirror, [
      ...inTheWay.filter((_, index) => copies[index]).map((name): [string] => [HEADS + name]),
      [HEADS + branch, commit],
    ]);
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
