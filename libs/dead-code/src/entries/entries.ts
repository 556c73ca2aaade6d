import { isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import picomatch from 'picomatch';
import { addTo, type Finder } from '../project/finder';
import { isCode, isConfig, isJudged } from '../project/kinds';
import { manifestOf, packageNameOf, type Package, type Packages } from '../project/packages';
import type { Project } from '../project/project';
import { conventions, frameworks, type Framework } from './frameworks';
import { manifestEntries } from './manifest';
import { parseOwnEntries, SETTINGS } from './own';

export interface Entries {
  /** Never proposed, with all that they export. */
  files: Set<string>;
  /** Those that are no test, setting or other convention: where a program or a library starts. */
  starts: Set<string>;
  /** For the packages whose entry points are not all known, why. */
  doubts: Map<Package, string>;
  /** Those that a framework is known to pass over, though they lie among its entries. */
  skipped: Set<string>;
  /** Those that only a wildcard in `exports` gives out, to no user that the package has promised them to. */
  exposed: Map<string, string>;
  frameworksOf(owner: Package): Framework[];
  membersOf(owner: Package): string[];
}

const FOLDER = new RegExp(`(^|/)(${conventions.folders.replaceAll(' ', '|')})/`);

export function isConventional(path: string): boolean {
  // Among components, these are ordinary words.
  return (
    FOLDER.test(path.replace(/(?<=components\/)(templates|demos?|samples?)\//, '')) ||
    isConfig(path) ||
    conventions.files.some((pattern) => pattern.test(path))
  );
}

/** A final `*` stands for any ending. */
export function isAmong(name: string, names: string[] = []): boolean {
  return names.some((it) => (it.endsWith('*') ? name.startsWith(it.slice(0, -1)) : it === name));
}

const matchers = new Map<string, (path: string) => boolean>();

function matcherFor(globs: string[] = []): (path: string) => boolean {
  const key = globs.join('\0');
  let matcher = matchers.get(key);
  if (!matcher) matchers.set(key, (matcher = picomatch(globs, { dot: true })));
  return matcher;
}

export function findEntries(project: Project, packages: Packages, finder: Finder): Entries {
  const own = parseOwnEntries(project.files.has(SETTINGS) ? (project.read(SETTINGS) ?? '') : undefined);
  const isOwn = matcherFor(own.entries.flatMap((glob) => [glob, `${glob}/**`]));
  const [files, starts, doubts] = [new Set<string>(), new Set<string>(), new Map<Package, string>()];
  const members = new Map<Package, string[]>();
  for (const path of project.files) addTo(members, packages.of(path), path);
  const [skipped, exposed] = [new Set<string>(), new Map<string, string>()];
  const active = new Map<Package, Framework[]>();

  for (const [owner, paths] of members) {
    const signs = [...owner.dependencies, ...paths.filter((it) => parentOf(it) === owner.folder).map(nameOf)];
    const applying = [...frameworks, ...own.frameworks].filter(({ when }) =>
      signs.some((sign) => isAmong(sign, when)),
    );
    active.set(owner, applying);
    const declared = manifestEntries(owner, packages, finder, project.files);
    for (const [path, key] of declared.exposed) exposed.set(path, key);
    for (const path of declared.files) starts.add(path);
    // `npm init` writes this `main` into every app, whose framework takes no notice of it.
    const isApp = applying.some((it) => it.entries && !it.isSideshow);
    const missing = declared.missing.find((target) => !isApp || target !== 'index.js');
    const doubt =
      owner.problem ?? (missing && `${manifestOf(owner)} names ${missing}, whose source was not found`);
    if (doubt && !paths.some((path) => isOwn(path))) doubts.set(owner, doubt);

    // A workspace's apps may be plain folders, each with a framework's configuration.
    const bases = [
      ...new Set([owner.folder, ...paths.filter((it) => /\.config\.|project\.json$/.test(it)).map(parentOf)]),
    ];
    const rules = applying.map((it) => ({
      ...it,
      matches: matcherFor(it.entries),
      isSkipped: matcherFor(it.skips),
    }));
    for (const path of paths) {
      const inside = bases
        .filter((base) => isWithin(base, path))
        .map((base) => path.slice(base ? base.length + 1 : 0));
      const { imports = [], isAmbient } = project.facts(path);
      const found = rules.find(
        ({ matches, importing }) =>
          inside.some((it) => matches(it)) ||
          (importing && imports.some(({ specifier }) => isAmong(packageNameOf(specifier), importing))),
      );
      if (found?.skips && inside.some((it) => found.isSkipped(it))) skipped.add(path);
      const rule = skipped.has(path) ? undefined : found;
      if ((rule && !rule.isSideshow && isCode(path)) || isOwn(path) || own.entries.includes(path))
        starts.add(path);
      else if (rule || isAmbient || !isJudged(path) || isConventional(path) || isHosted(path, owner))
        files.add(path);
    }
  }
  return {
    files: new Set([...files, ...starts]),
    starts,
    doubts,
    skipped,
    exposed,
    membersOf: (owner) => members.get(owner) ?? [],
    frameworksOf: (owner) => active.get(owner) ?? [],
  };
}

/** Vercel, Cloudflare and Firebase deploy these folders' files as they find them. */
function isHosted(path: string, { folder }: Package): boolean {
  return ['api', 'functions'].some((name) => path.startsWith(`${pathOf(folder, name)}/`));
}
