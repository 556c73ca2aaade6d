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

/** How often a tool is run for one lockfile, while the updates that cannot be made are sorted out. */
const MOST_TRIES = 60;

const idOf = ({ name, version }: Package) => `${name}@${version}`;
const direct = (packages: Package[]) => packages.filter(({ isDirect }) => isDirect);

/** Makes the updates up to `level` in the working tree, and lists those that are left. */
export async function updateDependencies(scope: Scope, level: Level): Promise<UpdateReport> {
  const report: Omit<UpdateReport, keyof Coverage> = { updated: [], outdated: [], notes: [] };
  const coverage = await forEachManager(scope, async (manager, file) => {
    const before = await manager.read();
    const asked = [...new Map(direct(before).map((it) => [it.name, it])).values()];
    const answers = await manager.latest(asked);
    const latest = new Map(asked.map(({ name }, index) => [name, answers[index] ?? '']));
    const [unknown] = [...latest].find(([, version]) => !/^\d[\w.+!-]{0,60}$/.test(version)) ?? [];
    if (unknown) throw new Error(`the registry named no latest version of ${unknown}`);

    const after = await update(manager, before, level, (note) => report.notes.push(`${file}: ${note}`));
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

/** Tries all updates at once. What the tool refuses or takes too far is put back, and tried in smaller groups. */
async function update(manager: Manager, before: Package[], level: Level, note: (text: string) => void) {
  // Python's packages seldom limit what they need, so there the ranges are no protection.
  const judged = level === 'patch' || manager.ecosystem === 'PyPI' ? (all: Package[]) => all : direct;
  const [lockfile = ''] = manager.files;
  const usesCrlf = (await readText(lockfile)).includes('\r\n');
  let [now, tries] = [before, 0];

  async function attempt(wanted: Package[]): Promise<void> {
    const present = new Set(now.map(idOf));
    const packages = wanted.filter((it) => present.has(idOf(it)));
    if (packages.length === 0) return;
    if (++tries > MOST_TRIES) return note(`these were not tried: ${packages.map(idOf).join(', ')}`);
    const restore = await saveFiles(manager.files);
    const after = await manager
      .move(packages, level)
      .then(() => manager.read())
      .catch((error: unknown) => error as Error);
    let why: string;
    if (after instanceof Error) {
      await restore();
      // If it fails with nothing to update too, no package is to blame.
      await manager.move([], level).finally(restore);
      why = after.message;
    } else {
      const tooFar = [direct, judged]
        .flatMap((some) => movesBetween(some(before), some(after)))
        .find(({ from, to }) => !isWithin(level, from, to));
      // A tool may rewrite a lockfile in which nothing has moved.
      if (tooFar ?? String(after.map(idOf)) === String(now.map(idOf))) await restore();
      if (!tooFar) return void (now = after);
      const fitting = movesBetween(now, after).filter(({ from, to }) => isWithin(level, from, to));
      const promising = packages.filter(
        ({ name, version, isDirect }) =>
          (isDirect && tries === 1) || fitting.some((it) => it.name === name && it.from === version),
      );
      if (promising.length < packages.length) return attempt(promising);
      why = `it would take ${tooFar.name} from ${tooFar.from} to ${tooFar.to}`;
    }
    const [only] = packages;
    if (only && packages.length === 1) return note(`${only.name} stays at ${only.version}, as ${why}`);
    await attempt(packages.slice(0, packages.length >> 1));
    await attempt(packages.slice(packages.length >> 1));
  }

  const movable = before.filter(({ version, isUnmanaged }) => isRelease(version) && !isUnmanaged);
  await attempt([...new Map([...movable, ...direct(movable)].map((it) => [idOf(it), it])).values()]);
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
