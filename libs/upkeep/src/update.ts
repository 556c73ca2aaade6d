import { forEachManager, type Coverage, type Scope } from './discover';
import type { Manager, Package } from './managers/manager';
import { editFile, readText, saveFiles } from './tools';
import { changeBetween, compare, isRelease, isWithin, type Change, type Level } from './versions';

interface Move {
  name: string;
  from: string;
  to: string;
}

/** A direct dependency that is still behind after the update. */
interface Outdated {
  ecosystem: string;
  name: string;
  version: string;
  latest: string;
  change: Change;
  files: string[];
}

export interface UpdateReport extends Coverage {
  updated: (Move & { file: string; isDirect: boolean })[];
  outdated: Outdated[];
  /** Updates that were left out, and why. */
  notes: string[];
}

interface Failure {
  why: string;
  /** Those that moved and are not to blame. */
  others: Package[];
  /** The direct dependencies that moved and may be to blame. */
  suspects: Package[];
}

/** How often a tool is run for one lockfile, while the updates that cannot be made are sorted out. */
const MOST_TRIES = 60;
/** After this long each lockfile gets only a few, so that a large repository's updates end within the playbook's hour. */
const HURRY_AFTER_MS = 20 * 60_000;
const TRIES_IN_A_HURRY = 3;

const idOf = ({ name, version }: Package) => `${name}@${version}`;
const direct = (packages: Package[]) => packages.filter(({ isDirect }) => isDirect);

/** Makes the updates up to `level` in the working tree, and lists those that are left. */
export async function updateDependencies(scope: Scope, level: Level): Promise<UpdateReport> {
  const report: Omit<UpdateReport, keyof Coverage> = { updated: [], outdated: [], notes: [] };
  const hurryAt = performance.now() + HURRY_AFTER_MS;
  const mostTries = () => (performance.now() < hurryAt ? MOST_TRIES : TRIES_IN_A_HURRY);
  const coverage = await forEachManager(scope, async (manager, file) => {
    await manager.checkSources?.();
    const before = await manager.read();
    const asked = [...new Map(direct(before).map((it) => [it.name, it])).values()];
    const answers = await manager.latest(asked);
    const latest = new Map(asked.map(({ name }, index) => [name, answers[index] ?? '']));
    const [unknown] = [...latest].find(([, version]) => !/^\d[\w.+!-]{0,60}$/.test(version)) ?? [];
    if (unknown) throw new Error(`the registry named no latest version of ${unknown}`);

    const notes: string[] = [];
    const after = await update(manager, before, level, notes, mostTries);
    report.notes.push(...notes.map((note) => `${file}: ${note}`));
    const ofDirect = movesBetween(direct(before), direct(after));
    const others = movesBetween(before, after).filter(({ name }) => !ofDirect.some((it) => it.name === name));
    for (const move of [...ofDirect, ...others])
      report.updated.push({ file, ...move, isDirect: ofDirect.includes(move) });

    const { ecosystem } = manager;
    for (const { name, version } of direct(after).sort((a, b) => compare(a.version, b.version))) {
      const newest = latest.get(name) ?? '';
      if (!isRelease(newest) || compare(newest, version) <= 0) continue;
      const found = { ecosystem, name, version, latest: newest, change: changeBetween(version, newest) };
      const known = report.outdated.find((it) => it.ecosystem === ecosystem && it.name === name);
      if (!known) report.outdated.push({ ...found, files: [file] });
      else if (!known.files.includes(file)) {
        known.files.push(file);
        if (compare(version, known.version) < 0) Object.assign(known, found);
      }
    }
  });
  return { ...coverage, ...report };
}

/** Tries many updates at once. What the tool refuses or takes too far is put back, and tried in smaller groups. */
async function update(
  manager: Manager,
  before: Package[],
  level: Level,
  notes: string[],
  mostTries: () => number,
) {
  // Python's packages seldom limit what they need, so there the ranges are no protection.
  const isStrict = level === 'patch' || manager.ecosystem === 'PyPI';
  const fits = ({ from, to }: Move) => isWithin(level, from, to);
  const [lockfile = ''] = manager.files;
  const usesCrlf = (await readText(lockfile)).includes('\r\n');
  let [now, tries] = [before, 0];

  /** Keeps the result and gives nothing, or says why not. */
  async function attempt(packages: Package[]): Promise<Failure | undefined> {
    const restore = await saveFiles(manager.files);
    let after: Package[];
    try {
      await manager.move(packages, level);
      after = await manager.read();
    } catch (error) {
      await restore();
      // If it fails with nothing to update too, no package is to blame.
      await manager.move([], level).finally(restore);
      return { why: (error as Error).message, others: packages, suspects: [] };
    }
    const ofDirect = movesBetween(direct(before), direct(after));
    const tooFar = [...ofDirect, ...(isStrict ? movesBetween(before, after) : [])].filter((it) => !fits(it));
    const [first] = tooFar;
    if (!first) {
      // A tool may rewrite a lockfile in which nothing has moved.
      if (String(after.map(idOf)) === String(now.map(idOf))) await restore();
      now = after;
      return undefined;
    }
    // One that was named may have gone too far by itself. Any other was taken along by a package that needs it.
    const takenAlong = tooFar.filter(({ name }) => !packages.some((it) => it.name === name));
    const blamed = (await manager.dependants?.(takenAlong.map(({ name, to }) => `${name}@${to}`))) ?? [];
    await restore();
    const harmless = movesBetween(now, after).filter(
      (it) =>
        fits(it) && !blamed.includes(`${it.name}@${it.to}`) && !tooFar.some(({ name }) => name === it.name),
    );
    const others = packages.filter(({ name, version }) =>
      harmless.some((it) => it.name === name && it.from === version),
    );
    const suspects = direct(packages).filter(
      (it) => !others.includes(it) && ofDirect.some(({ name }) => name === it.name),
    );
    return { why: `it would take ${first.name} from ${first.from} to ${first.to}`, others, suspects };
  }

  async function settle(wanted: Package[]): Promise<void> {
    const present = new Set(now.map(idOf));
    const packages = wanted.filter((it) => present.has(idOf(it)));
    const [first] = packages;
    if (!first) return;
    const isSpent = ++tries > mostTries();
    if (isSpent) notes.push(`these were not tried: ${packages.map(idOf).join(', ')}`);
    const failed = isSpent ? undefined : await attempt(packages);
    if (!failed) return;
    const { why, others, suspects } = failed;
    if (packages.length === 1) notes.push(`${first.name} stays at ${first.version}, as ${why}`);
    else if (others.length === packages.length) await inHalves(packages);
    else {
      await settle(others);
      // The blame may be wrong, and a direct dependency that stays behind becomes a task.
      await (suspects.length < packages.length ? settle(suspects) : inHalves(suspects));
    }
  }

  async function inHalves(packages: Package[]): Promise<void> {
    await settle(packages.slice(0, packages.length >> 1));
    await settle(packages.slice(packages.length >> 1));
  }

  const movable = before.filter(({ version, isUnmanaged }) => isRelease(version) && !isUnmanaged);
  const distinct = [...new Map([...movable, ...direct(movable)].map((it) => [idOf(it), it])).values()];
  // The direct ones go first, in case the tries run out.
  await settle(distinct.sort((a, b) => +b.isDirect - +a.isDirect));
  if (usesCrlf && !(await readText(lockfile)).includes('\r\n'))
    await editFile(lockfile, (text) => text.replaceAll('\n', '\r\n'));
  return now;
}

/** A lockfile may hold several versions of a package. Each that went or came is paired with its nearest neighbour. */
export function movesBetween(before: Package[], after: Package[]): Move[] {
  const [old, next] = [versionsByName(before), versionsByName(after)];
  return [...next].flatMap(([name, versions]) => {
    const earlier = old.get(name) ?? [];
    const pairs = [
      ...earlier
        .filter((from) => !versions.includes(from))
        .map((from) => [from, versions.find((to) => compare(to, from) >= 0)]),
      ...versions
        .filter((to) => !earlier.includes(to))
        .map((to) => [earlier.findLast((from) => compare(from, to) <= 0) ?? earlier[0], to]),
    ];
    const distinct = new Map(pairs.map((pair) => [String(pair), pair])).values();
    return [...distinct].flatMap(([from, to]) => (from && to ? { name, from, to } : []));
  });
}

function versionsByName(packages: Package[]): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const { name, version, isUnmanaged } of packages)
    if (!isUnmanaged) found.set(name, [...new Set([...(found.get(name) ?? []), version])].sort(compare));
  return found;
}
