import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { editPackedRefs } from '@steward/git';
import { durable, type Bare } from './bare';
import { passing } from './bisect';
import { DAMAGED, setAside, unlessGone } from './files';
import { HEADS, KEEPER, keepingOf, KEPT, ORIGIN, taskOf } from './layout';

/** A commit that only the mirror held, and that has lost itself, a parent or a file. */
export interface Loss {
  commit: string;
  /** The ref that named it, or `KEPT`. */
  ref: string;
}

export const LOSSES = `${DAMAGED}/lost`;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const LONG = { timeoutMs: 3600_000 };

const linesOf = (text: string) => text.split('\n').filter(Boolean);
const inputOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const toRef = (line: string): Loss => ({ commit: line.slice(0, 40), ref: line.slice(41) });

export async function readLosses({ directory }: Bare): Promise<Loss[]> {
  return linesOf(await unlessGone(readFile(join(directory, LOSSES), 'utf8'), '')).map(toRef);
}

async function listRefs(bare: Bare): Promise<Loss[]> {
  const { stdout } = await bare.git(['for-each-ref', '--format=%(objectname) %(refname)'], {
    // Otherwise git leaves out a ref whose object is missing.
    env: { GIT_REF_PARANOIA: '1' },
  });
  return linesOf(stdout).map(toRef);
}

/** Whether every object that these lead to is there. `trusted` are commits that need no check. */
export async function areWhole(bare: Bare, ids: string[], trusted: string[] = []): Promise<boolean> {
  const input = inputOf([...ids, ...trusted.map((id) => `^${id}`)]);
  const options = { input, accept: [128], config: { 'core.commitGraph': 'false' }, ...LONG };
  return (await bare.git(['rev-list', '--objects', '--quiet', '--stdin'], options)).exitCode === 0;
}

/** Whether every ref is whole, apart from those that are known not to be. */
export async function isComplete(bare: Bare, known: Loss[] = []): Promise<boolean> {
  const lost = new Set(known.map(({ commit }) => commit));
  const ids = (await listRefs(bare)).map(({ commit }) => commit).filter((id) => !lost.has(id));
  return areWhole(bare, ids);
}

const isOwn = (ref: string) =>
  ref.startsWith('refs/steward/') || (ref.startsWith(HEADS) && taskOf(ref.slice(HEADS.length)) !== undefined);

/** Once all that can be restored is back: keeps every whole commit, notes what is lost, and makes the refs usable. */
export async function settleLosses(bare: Bare): Promise<void> {
  const { directory } = bare;
  const refs = await listRefs(bare);
  const commitsOf = (some: Loss[]) => some.map(({ commit }) => commit);
  const copies = await passing(
    refs.filter(({ ref }) => !isOwn(ref)),
    (some) => areWhole(bare, commitsOf(some)),
  );
  const trusted = commitsOf(copies.filter(({ ref }) => ref.startsWith(ORIGIN)));
  const { present, work, kept } = await readOwnCommits(bare, trusted);

  const own = refs.filter(({ ref }) => isOwn(ref) && ref !== KEPT);
  const named = [...own, ...(await readLosses(bare)), ...kept.map((commit) => ({ commit, ref: KEPT }))];
  const ids = [...new Set([...work.keys(), ...commitsOf(named)])].filter((id) => present.has(id));
  const whole = new Set(await passing(ids, (some) => areWhole(bare, some, trusted)));
  const lost = new Map(
    named
      .toReversed()
      .filter(({ commit }) => !whole.has(commit))
      .map((it) => [it.commit, it]),
  );
  const lines = [...lost.values()].map(({ commit, ref }) => `${commit} ${ref}`);
  if (lines.length > 0) await writeFile(join(directory, LOSSES), inputOf(lines));
  else await rm(join(directory, LOSSES), { force: true });

  // A ref with no commit stops every fetch and push. A task's ref that has only lost a file stays.
  const sound = new Set([...copies, ...own.filter(({ commit }) => present.has(commit))]);
  const dropped = refs.filter((it) => !sound.has(it) && it.ref !== KEPT).map(({ ref }) => ref);
  for (const ref of dropped) for (const file of [`logs/${ref}`, ref]) await setAside(directory, file);
  await editPackedRefs(directory, (packed) => {
    for (const ref of dropped) packed.delete(Buffer.from(ref).toString('latin1'));
  });

  // Work whose ref or whose link in the line was lost would be pruned, so the line begins again with all of it.
  const below = new Set([...whole].flatMap((id) => work.get(id) ?? []));
  const input = keepingOf(
    [...whole].filter((id) => !below.has(id)),
    false,
  );
  await setAside(directory, `logs/${KEPT}`);
  await bare.git(['fast-import', '--quiet', '--done', '--force', '--date-format=now'], {
    input,
    config: durable,
  });
}

/**
 * `present` is every commit in the mirror, and `work` has the parents of those that the origin lacks.
 * `kept` are those that the line of kept commits names.
 */
async function readOwnCommits(bare: Bare, trusted: string[]) {
  const all = await bare.git(
    ['cat-file', '--batch-all-objects', '--batch-check=%(objectname) %(objecttype)'],
    LONG,
  );
  const present = new Set(all.stdout.match(/^\w+(?= commit$)/gm));
  const onOrigin = await bare.git(['rev-list', '--stdin'], { input: inputOf(trusted), ...LONG });
  const theirs = new Set(linesOf(onOrigin.stdout));
  const input = inputOf([...present].filter((id) => !theirs.has(id)));
  // `rev-list` would stop at a parent that is missing.
  const { stdout } = await bare.git(['cat-file', '--batch=%(objectname)'], { input, ...LONG });

  const work = new Map<string, string[]>();
  const links = new Map<string, string[]>();
  const commits = stdout.matchAll(/^(\w{40})\ntree (\w{40})\n((?:parent \w{40}\n)*)author (.*>)/gm);
  for (const [, id = '', tree, lines = '', author] of commits)
    (tree === EMPTY_TREE && author === KEEPER ? links : work).set(id, lines.match(/\w{40}/g) ?? []);
  // A link's first parent is the link before it, whose loss alone costs no work.
  const kept = [...links.values()].flatMap((parents) =>
    parents.filter((id, index) => !links.has(id) && (index > 0 || present.has(id))),
  );
  return { present, work, kept };
}
