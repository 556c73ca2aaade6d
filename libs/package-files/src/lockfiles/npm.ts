import { isDeepStrictEqual } from 'node:util';
import { mapSides, mergeMaps, pick, tableOf, textOf, type Sides, type Table } from '../three-way';
import { detailsOf, LOCAL, mergeLoosely, WHOLE_FILE, type Format, type Pin } from './format';

/** By the folder in which each is installed. The project's own have no `node_modules` in their paths. */
type Packages = Map<string, Table>;

const MODULES = 'node_modules/';
const NEEDS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
const PINNED = ['name', 'version', 'resolved', 'integrity', 'link'];
const DERIVED = ['dev', 'optional', 'devOptional', 'peer', 'extraneous'];
// Nothing acts on these, and versions of npm differ in which they write.
const DESCRIPTIVE = ['license', 'funding', 'deprecated', 'engines'];

// The work of finding a package grows with the first two, and that of a seed with the third.
const DEEPEST_PATH = 64;
const LONGEST_PATH = 2000;
const MOST_DISPLACED = 200;

const parse = (text: string) => tableOf(JSON.parse(text || '{}'));
const isInstalled = (path: string) => path.includes(MODULES);
const nameAt = (path: string) => path.slice(path.lastIndexOf(MODULES) + MODULES.length);
const inside = (path: string, name: string) => `${path}${path && '/'}${MODULES}${name}`;
const needsOf = (entry: Table) => NEEDS.flatMap((kind) => Object.keys(tableOf(entry[kind])));

function checked(path: string): string {
  if (path.length > LONGEST_PATH || path.split('/').length > DEEPEST_PATH)
    throw new Error('it has a package that is nested too deeply');
  return path;
}

function packagesOf(lock: Table): Packages {
  // The first version of the format nests them instead.
  const nested = (path: string, { dependencies }: Table): [string, Table][] =>
    Object.entries(tableOf(dependencies)).flatMap(([name, value]): [string, Table][] => {
      const [at, entry] = [checked(inside(path, name)), tableOf(value)];
      return [[at, { ...entry, dependencies: entry.requires }], ...nested(at, entry)];
    });
  if (!lock.packages) return new Map(nested('', lock));
  return new Map(
    Object.entries(tableOf(lock.packages)).map(([path, entry]) => [checked(path), tableOf(entry)]),
  );
}

/** The folder in which Node would find `name`. */
function resolve(packages: Packages, from: string, name: string): string | undefined {
  for (let folder = from; ; folder = folder.slice(0, Math.max(0, folder.lastIndexOf('/')))) {
    if (packages.has(inside(folder, name))) return inside(folder, name);
    if (folder === '') return undefined;
  }
}

/** Where the sides put two versions in one folder, the one that gives way goes beneath the packages that need it. */
function mergePackages(sides: Sides<Packages>): Packages {
  const displaced: [Packages, string][] = [];
  const merged = mergeMaps(sides, (entries, path) => {
    const { base, ours, theirs } = entries;
    if (!ours || !theirs) return ours ?? theirs;
    if (!isInstalled(path) || ours.version === theirs.version) return tableOf(mergeLoosely(entries));
    if (base) return pick(entries, () => ours);
    if (displaced.length === MOST_DISPLACED) throw new Error('the two sides disagree on too many packages');
    const isTheirsDirect = needsOf(sides.theirs.get('') ?? {}).includes(nameAt(path));
    displaced.push([isTheirsDirect ? sides.ours : sides.theirs, path]);
    return isTheirsDirect ? theirs : ours;
  });
  for (const [side, path] of displaced) {
    const name = nameAt(path);
    const moved = [...side].filter(([at]) => at === path || at.startsWith(`${path}/`));
    for (const [from, entry] of side) {
      if (from === '' || !needsOf(entry).includes(name) || resolve(side, from, name) !== path) continue;
      for (const [at, it] of moved) merged.set(inside(from, name) + at.slice(path.length), it);
    }
  }
  // What was nested in a package that a side removed or replaced would hide the versions above it.
  for (const path of merged.keys()) {
    const isDropped = sides.base.has(path) && !(sides.ours.has(path) && sides.theirs.has(path));
    const isUntouched = isDeepStrictEqual(merged.get(path), sides.base.get(path));
    if (isDropped && isUntouched && !(path.startsWith(MODULES) && path === MODULES + nameAt(path)))
      merged.delete(path);
  }
  return merged;
}

function pinOf(path: string, { name, version, resolved, integrity, link }: Table): Pin {
  const installedAs = isInstalled(path) ? nameAt(path) : path;
  const alias = name && name !== installedAs ? `npm:${textOf(name)}@` : '';
  return {
    name: installedAs,
    version: link ? LOCAL : alias + textOf(version),
    source: textOf(resolved),
    hashes: textOf(integrity).split(' ').filter(Boolean),
  };
}

export const npm: Format = {
  read(text) {
    const lock = parse(text);
    if (typeof lock.lockfileVersion !== 'number') throw new Error('it has no lockfileVersion');
    const packages = packagesOf(lock);
    const pins = new Map(
      [...packages]
        .filter(([path, { resolved }]) => isInstalled(path) || resolved)
        .map(([path, entry]) => [path, pinOf(path, entry)]),
    );
    // The second version of the format repeats the tree as the first had it, and npm 6 installs from that.
    const repeated = lock.packages ? [...packagesOf({ dependencies: lock.dependencies })] : [];
    const choices = [...packages].flatMap(([path, entry]) => {
      const own = pins.get(path);
      const by = own ? `${own.name} ${own.version}` : path || 'the project';
      return needsOf(entry).flatMap((need) => {
        const found = pins.get(resolve(packages, path, need) ?? '');
        return found ? { by, name: found.name, version: found.version } : [];
      });
    });
    const all = [...pins.values(), ...repeated.map(([path, entry]) => pinOf(path, entry))];
    const details = [...packages, ...repeated].flatMap(([path, entry]) => {
      const except = [...PINNED, ...DERIVED, ...DESCRIPTIVE];
      if (!isInstalled(path)) return detailsOf(path || 'the project', entry, [...except, ...NEEDS]);
      const { name, version } = pinOf(path, entry);
      return detailsOf(`${name} ${version}`, entry, except);
    });
    details.push(...detailsOf(WHOLE_FILE, lock, [...PINNED, 'lockfileVersion', 'packages', 'dependencies']));
    return { format: String(lock.lockfileVersion), pins: all, choices, details };
  },

  seed(texts) {
    const locks = mapSides(texts, parse);
    const seed = tableOf(mergeLoosely(locks));
    if (locks.ours.packages && locks.theirs.packages) {
      seed.packages = Object.fromEntries(mergePackages(mapSides(locks, packagesOf)));
      delete seed.dependencies;
    }
    return `${JSON.stringify(seed, undefined, /^[ \t]+/m.exec(texts.ours)?.[0])}\n`;
  },

  command: (ours) =>
    'npm install --package-lock-only --package-lock --ignore-scripts --no-audit --no-fund --no-update-notifier' +
    (parse(ours).lockfileVersion === 1 ? ' --lockfile-version 1' : ''),

  // A project with no name is given that of the folder it was locked in.
  restore(result, ours) {
    const lock = parse(result);
    const isNameless = lock.packages !== undefined && !packagesOf(lock).get('')?.name;
    const { name } = parse(ours);
    return isNameless && typeof name === 'string'
      ? result.replace(/(?<=^\{\s*"name": ?)"[^"]*"/, () => JSON.stringify(name))
      : result;
  },
};
