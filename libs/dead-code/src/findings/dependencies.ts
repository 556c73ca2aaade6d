import { isWithin } from '@steward/folder';
import { isAmong, isConventional } from '../entries/entries';
import { brandOf } from '../entries/programs';
import type { Graph } from '../graph/graph';
import type { Reach } from '../graph/reach';
import { addTo } from '../project/finder';
import { fieldsOf, manifestOf, packageNameOf, stringsIn, type Package } from '../project/packages';
import type { Suspect } from '../report';
import { low, medium } from './doubts';
import { importersText } from './files';
import { readInstalled, type Installed } from './installed';
import type { Liveness } from './liveness';
import type { Loaders } from './loaders';

/** Tools and compilers load these by a shortened name, or by none. */
const IMPLICIT =
  /^@(types|babel|swc|eslint|typescript-eslint|tailwindcss|storybook|vitest|jest|commitlint|tsconfig|nx|semantic-release)\/|(^|[/-])(eslint|babel|postcss|prettier|stylelint|jest|karma|grunt|gulp|remark|rehype|webpack|plugin|preset|loader|config|reporter|types)($|[/-])|^(typescript|tslib|ts-node|tsx|core-js|regenerator-runtime|(node-)?sass(-embedded)?|less|stylus|pug|ejs|hbs|autoprefixer|tailwindcss|terser|jsdom|happy-dom|husky|lint-staged|server-only|client-only|encoding|bufferutil|utf-8-validate|node-addon-api|node-gyp|nan)$/;

export function unusedDependencies(graph: Graph, liveness: Liveness, roots: Map<string, string>): Suspect[] {
  return graph.packages.all.flatMap((owner) =>
    isConventional(manifestOf(owner)) ? [] : ofPackage(graph, liveness, roots, owner),
  );
}

function ofPackage(
  graph: Graph,
  { reach, doubts, loadersOf }: Liveness,
  roots: Map<string, string>,
  owner: Package,
): Suspect[] {
  const { project, packages, entries, links } = graph;
  const { manifest } = owner;
  const needed = entries.frameworksOf(owner).flatMap(({ needs = [] }) => needs);
  const declared = ['dependencies', 'devDependencies'].flatMap((section) =>
    Object.keys(fieldsOf(manifest[section])).map((name) => ({ name, isDev: section !== 'dependencies' })),
  );
  if (declared.length === 0) return [];
  const files = [...links.keys()].filter((path) => isWithin(owner.folder, path));
  const importers = new Map<string, string[]>();
  for (const path of files)
    for (const name of new Set(links.get(path)?.dependencies)) addTo(importers, name, path);
  const candidates = declared.filter(
    ({ name }, index) =>
      !importers.get(name)?.some((path) => reach.has(path)) &&
      !IMPLICIT.test(name) &&
      !isAmong(name, needed) &&
      !packages.named(name) &&
      !(name in fieldsOf(manifest.peerDependencies)) &&
      declared.findIndex((it) => it.name === name) === index,
  );
  if (candidates.length === 0) return [];

  // Workflows and scripts at the top run the programs of any package.
  const around = [...links.keys()].filter(
    (path) => isWithin(owner.folder, path) || packages.of(path).folder === '',
  );
  const words = new Set<string>();
  const add = (word: string) => {
    const isPlain = !word.includes('@') && !word.includes('node_modules');
    const end = isPlain ? word.indexOf('/') : -1;
    if (isPlain) words.add(end === -1 ? word : word.slice(0, end));
    else words.add(packageNameOf(word.replace(/^.*node_modules\/(\.bin\/)?/, '').replace(/(?<=.)@.*/, '')));
  };
  for (const { strings, settings, anchored, loads, imports } of around
    .filter((path) => reach.has(path))
    .map(project.facts)) {
    strings?.forEach(add);
    settings?.forEach(add);
    for (const path of [...(anchored ?? []), ...(loads ?? [])]) add(path);
    for (const { specifier } of imports ?? []) if (specifier.includes('node_modules/')) add(specifier);
  }
  const prefixes = [...words].filter((word) => /^[^*]{4,}\*$/.test(word));
  const gap = files.find(
    (path) => reach.has(path) && links.get(path)?.missing !== undefined && !isConventional(path),
  );
  const inUse = declared.flatMap((it) => (candidates.includes(it) ? [] : it.name));
  const commands = new Set(stringsIn(manifest.scripts).flatMap((script) => script.split(/\s+/)));
  // What only a setting names is a plugin, and may bring in the rest of its family.
  const plugins = candidates.flatMap(({ name }) => (words.has(name) ? name : []));
  let installed: Installed | undefined;

  return candidates.flatMap(({ name, isDev }): Suspect[] => {
    if (words.has(name) || isAmong(name, prefixes)) return [];
    installed ??= readInstalled(project, owner);
    const [programs, isPeer] = [installed.programsOf(name), installed.isPeer(name)];
    const likely = programs ?? name.split(/[@/-]/).filter((part) => isDev && part.length > 2);
    if (isPeer || likely.some((program) => words.has(program))) return [];
    const users = (importers.get(name) ?? []).sort();
    const isTool = programs ? programs.length > 0 && isDev : isDev;
    const host =
      users.length === 0
        ? (hostOf(name, inUse, loadersOf(owner)) ?? plugins.find((it) => brandOf(it) === brandOf(name)))
        : undefined;
    const isNamed = users.length === 0 && (isDev ? words : commands).has(brandOf(name));
    const sibling = isPeer === undefined ? inUse.find((it) => brandOf(it) === brandOf(name)) : undefined;
    const borrower = borrowerOf(graph, reach, owner, name);
    const risks = [
      doubts.get(owner),
      host === undefined ? undefined : low('unknown-loader', `${host} may load it`, true),
      sibling === undefined
        ? undefined
        : low('unsure', `${sibling} may need it as a peer, which no lockfile shows`, true),
      isNamed ? low('named', `a script or a setting may name it as "${brandOf(name)}"`, true) : undefined,
      borrower === undefined
        ? undefined
        : low('unsure', `${borrower} imports it, and may rely on this package to install it`),
      gap === undefined
        ? undefined
        : low(
            'unsure',
            `${gap} imports ${links.get(gap)?.missing ?? ''}, which is not there and may need it`,
            true,
          ),
      isTool && users.length === 0
        ? low('by-hand', 'it may be a tool that people run by hand', true)
        : undefined,
      isPeer === undefined
        ? medium('no lockfile shows whether another package needs it as a peer', true)
        : undefined,
    ];
    return [
      {
        kind: 'dependency',
        path: manifestOf(owner),
        symbol: name,
        users,
        importers: users.length,
        root: users[0] && (roots.get(users[0]) ?? users[0]),
        facts: ['Nothing that is reached imports, runs or names it.', importersText(users)],
        risks: risks.filter((risk) => risk !== undefined),
      },
    ];
  });
}

/** What may load a dependency with no import: the tool that it is a plugin of, or the package that wraps it. */
function hostOf(name: string, inUse: string[], { driver, tools }: Loaders): string | undefined {
  const wordsOf = (it: string) => it.split(/[@/.-]/);
  // As gatsby-remark-prismjs wraps prismjs. Packages of one scope are only siblings.
  const wraps = (other: string) =>
    !name.startsWith('@') && !other.startsWith('@types/') && wordsOf(other).includes(brandOf(name));
  const named = wordsOf(name).flatMap((word) => tools.get(word) ?? []);
  return driver ?? named.find((tool) => tool !== name) ?? inUse.find(wraps);
}

/** A file that imports it in another package, which does not declare it or which this one may bundle. */
function borrowerOf(
  { packages, entries, links }: Graph,
  reach: Reach,
  owner: Package,
  name: string,
): string | undefined {
  const isBundled = (other: Package) =>
    (other.manifest.private === true ||
      !(String(other.manifest.name) in fieldsOf(owner.manifest.dependencies))) &&
    entries
      .membersOf(owner)
      .some((path) => links.get(path)?.edges.some(({ to }) => packages.of(to) === other));
  const importers = [...links].flatMap(([path, it]) =>
    it.dependencies.includes(name) && reach.has(path) ? path : [],
  );
  const byPackage = new Map(importers.map((path) => [packages.of(path), path]));
  return [...byPackage].find(([other]) => !other.dependencies.has(name) || isBundled(other))?.[1];
}
