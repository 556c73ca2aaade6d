import { ancestorsOf, isWithin, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { withDeadline } from '../deadline';
import { isPage } from '../folder/folder';
import { isIgnored } from '../pages/page';
import type { Found } from '../report';
import { checkExamples, type Importer } from './examples';
import { isHistorical, isRecord, tellsOfThePast } from './historical';
import { findPackages, type Package } from './packages';
import { pastReader } from './past';
import { pathChecker } from './paths';
import { prove, type Suspicion } from './proof';
import { checkNames, type Code } from './references';
import { snapshotNow, SOURCE, wordsIn, type Snapshot } from './snapshot';
import { surfaceReader, type Export, type Parsed, type Surface } from './surface';
import { checkComment, checkDocumented, namesIn, type Mentions } from './undocumented';

const SPECIFIER = /(?<=\b(?:from |require\(|import\()["'])[@\w][^"'\n]*/g;
const NAMED_IMPORT =
  /\b(?:import|const|let|var)\s[\w$,\s]{0,80}\{([^{}]*)\}\s*(?:from\s*|=\s*require\()["']([^."'][^"']*)["']/g;

type Read = Package & { surfaces: Map<string, Surface> };

/** Compares the docs with the TypeScript and JavaScript code. */
export async function checkApi(context: Context): Promise<Found[]> {
  const { folder, scanned, pages, ignores, unchecked } = context;
  const snapshot = snapshotNow(context);
  const parsed: Parsed = new Map();
  const guarded = <Result>(file: string, work: () => Result[]): Result[] => {
    try {
      return work();
    } catch (error) {
      unchecked.push({ code: 'api', file, reason: `its code was not compared: ${(error as Error).message}` });
      return [];
    }
  };
  const onUnreadable = (file: string) =>
    unchecked.push({ code: 'api', file, reason: 'it is not valid JSON' });
  const described = findPackages(snapshot, [], onUnreadable);
  const versions = described.flatMap(({ version, isPrivate }) => (isPrivate ? [] : version));
  const isCurrent = (path: string) => !isHistorical(path, versions);
  const allPages = folder.files.filter(
    (path) => isPage(path) && isCurrent(path) && context.tree.at(path) === 'file',
  );
  const examples =
    described.length === 0
      ? []
      : allPages.flatMap((file) => pages.full(file)?.fences ?? []).map(({ code }) => code);
  const imported = [...new Set(examples.flatMap((code) => code.match(SPECIFIER) ?? []))];
  const all = findPackages(snapshot, imported);
  const read = surfaceReader(snapshot, all, parsed);
  const packages = all.flatMap((it) =>
    guarded(pathOf(it.folder, 'package.json'), () => [{ ...it, surfaces: read(it) }]),
  );
  const code = codeOf(snapshot, packages, examples);
  const checkPaths = pathChecker(context);

  const documented = publicExports(context, packages);
  const suspicions = documented.flatMap((it) => checkComment(folder.root, it));
  for (const file of scanned.filter(isCurrent)) {
    const page = pages.full(file);
    if (!page) continue;
    const { text } = pages.text(file);
    const lines = text.split(/\r\n?|\n/);
    const compare = () => [
      ...checkExamples(file, page, importer(packages, file)),
      ...checkNames(file, page, code),
    ];
    const ofCode = packages.length === 0 ? [] : guarded(file, () => withDeadline(compare, text.length));
    for (const it of [...ofCode, ...(await checkPaths(file, page, lines))]) {
      if (isIgnored(page, it.line)) continue;
      const isPast = isRecord(file) || tellsOfThePast(lines, page, it.line);
      suspicions.push(isPast ? { ...it, doubt: it.doubt ?? 'the page may mean another version' } : it);
    }
  }

  const wanted = <Item extends Found | Suspicion>(items: Item[]) => [
    ...new Map(
      items
        .filter(({ file, target }) => !ignores.file(file) && !ignores.target(target))
        .map((it) => [`${it.file}:${it.line}:${it.message}`, it]),
    ).values(),
  ];
  return [
    ...wanted(undocumented(context, documented, allPages)),
    ...(await prove(context, wanted(suspicions), pastReader(folder, parsed, imported))),
  ];
}

function codeOf(snapshot: Snapshot, packages: Read[], examples: string[]): Code {
  const byName = new Map<string, Export[]>();
  for (const it of packages.flatMap(({ surfaces }) => exportsOf([...surfaces.values()])))
    byName.set(it.name, [...(byName.get(it.name) ?? []), it]);
  const importedFromOthers = () =>
    examples
      .flatMap((code) => [...code.matchAll(NAMED_IMPORT)])
      .flatMap(([, names = '', from = '']) => (ownerOf(packages, from) ? [] : namesIn(names)));
  let [words, foreign]: (Set<string> | undefined)[] = [];
  return {
    surfaces: packages.flatMap((it) => (it.isPrivate && it.folder !== '' ? [] : [...it.surfaces.values()])),
    exportsCalled: (name) => byName.get(name) ?? [],
    isWritten: (name) => (words ??= wordsIn(snapshot, '')).has(name),
    isForeign: (name) => (foreign ??= new Set(importedFromOthers())).has(name),
  };
}

const ownerOf = (packages: Read[], specifier: string) =>
  packages.find(({ name }) => name !== '' && isWithin(name, specifier));

/** Once each, however many entry points have it. */
function exportsOf(surfaces: Surface[]): Export[] {
  const all = surfaces.flatMap(({ exports }) => [...exports.values()]);
  const seen = new Map<unknown, Set<string>>();
  return all.filter(
    ({ symbol, name }) =>
      !seen.get(symbol)?.has(name) && seen.set(symbol, (seen.get(symbol) ?? new Set()).add(name)),
  );
}

function importer(packages: Read[], page: string): Importer {
  const stemOf = (path: string) => path.replace(SOURCE, '').replace(/(^|\/)index$/, '');
  return (specifier) => {
    if (specifier.startsWith('.')) {
      // An example's `./app` is the reader's own file, unless one of our entry points is at just that path.
      const stems = ancestorsOf(page).map((base) => stemOf(pathOf(base, specifier)));
      const matching = packages.flatMap(({ entries, surfaces }) =>
        [...entries].flatMap(([subpath, entry]) =>
          entry && stems.includes(stemOf(entry.path)) ? (surfaces.get(subpath) ?? []) : [],
        ),
      );
      return matching[0];
    }
    const owner = ownerOf(packages, specifier);
    if (!owner) return undefined;
    if (packages.some((it) => it !== owner && it.name === owner.name && it.surfaces.size > 0))
      return 'unread';
    const subpath = `.${specifier.slice(owner.name.length)}`;
    const isListed = [...owner.entries.keys()].some(
      (key) => key === subpath || (/\*|\/$/.test(key) && subpath.startsWith(key.replace(/\*.*/, ''))),
    );
    return (
      owner.surfaces.get(subpath) ??
      (owner.isSealed && !isListed ? { missing: { id: owner.id, subpath } } : 'unread')
    );
  };
}

/** Of the packages in the scanned folder, or of all if it holds only docs. */
function publicExports({ folder }: Context, packages: Read[]): Export[] {
  const inside = packages.filter((it) => isWithin(folder.scanned, it.folder) && it.surfaces.size > 0);
  return (inside.length > 0 ? inside : packages)
    .filter(({ isPrivate }) => !isPrivate)
    .flatMap(({ surfaces }) => exportsOf([...surfaces.values()].filter(({ isGuessed }) => !isGuessed)));
}

/** Any page of the repository may document them. */
function undocumented({ folder, pages }: Context, exports: Export[], allPages: string[]): Found[] {
  if (exports.length === 0) return [];
  const mentions: Mentions = new Map();
  for (const file of allPages) {
    const { spans = [], fences = [], headings = [] } = pages.full(file) ?? {};
    const names = new Set(
      [...[...spans, ...fences].map(({ code }) => code), ...headings.map(({ text }) => text)].flatMap(
        namesIn,
      ),
    );
    for (const name of names) (mentions.get(name) ?? mentions.set(name, []).get(name))?.push(names);
  }
  return exports.flatMap((it) => checkDocumented(folder.root, it, mentions));
}
