import { ancestorsOf, isWithin, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { withDeadline } from '../deadline';
import { isPage } from '../folder/folder';
import { isIgnored } from '../pages/page';
import type { Found } from '../report';
import { checkExamples, type Importer } from './examples';
import { findPackages, SOURCE, type Package } from './packages';
import { referenceChecker } from './references';
import { surfaceReader, type Export, type Surface } from './surface';
import { checkDocumented, namesIn, type Mentions } from './undocumented';

/** These tell of the past on purpose. */
const HISTORICAL =
  /(^|\/)(change-?logs?([-_.][^/]*)?|changes|history|news|releases|release[-_]?notes([-_.][^/]*)?|([^/]*[-_])?(migrat(e|ing|ions?)|upgrading)([-_.][^/]*)?|upgrade([-_](guide|to|from|v?\d)[^/]*)?|deprecations?|blog|adrs?|decisions|rfcs?|archived?|versioned_docs|\.changeset)(\/|\.\w+$)/i;

type Read = Package & { surfaces: Map<string, Surface> };

/** Compares the docs with the TypeScript and JavaScript code. */
export async function checkApi(context: Context): Promise<Found[]> {
  const { scanned, pages, ignores, unchecked } = context;
  const read = surfaceReader(context);
  const guarded = <Result>(file: string, work: () => Result[]): Result[] => {
    try {
      return work();
    } catch (error) {
      unchecked.push({ code: 'api', file, reason: `its code was not compared: ${(error as Error).message}` });
      return [];
    }
  };
  const packages = findPackages(context).flatMap((it) =>
    guarded(`${it.folder}/package.json`, () => [{ ...it, surfaces: read(it) }]),
  );
  const byName = new Map<string, Export[]>();
  for (const it of packages.flatMap(exportsOf)) byName.set(it.name, [...(byName.get(it.name) ?? []), it]);
  const checkReferences = referenceChecker(context, (name) => byName.get(name) ?? []);

  const found = [undocumented(context, packages)];
  for (const file of scanned.filter((path) => !HISTORICAL.test(path))) {
    const page = pages.full(file);
    if (!page) continue;
    const ofExamples =
      packages.length === 0
        ? []
        : guarded(file, () =>
            withDeadline(
              () => checkExamples(file, page, importer(packages, file)),
              pages.text(file).text.length,
            ),
          );
    found.push(
      [...ofExamples, ...(await checkReferences(file, page))].filter(({ line }) => !isIgnored(page, line)),
    );
  }
  return found.flat().filter(({ file, target }) => !ignores.file(file) && !ignores.target(target));
}

/** Once each, however many entry points have it. */
function exportsOf({ surfaces }: Read): Export[] {
  const all = [...surfaces.values()].flatMap(({ exports }) => [...exports.values()]);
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
        [...entries].flatMap(([subpath, path]) =>
          path && stems.includes(stemOf(path)) ? (surfaces.get(subpath) ?? []) : [],
        ),
      );
      return matching[0];
    }
    const owner = packages.find(({ name }) => name !== '' && isWithin(name, specifier));
    if (!owner) return undefined;
    const subpath = `.${specifier.slice(owner.name.length)}`;
    const isListed = [...owner.entries.keys()].some(
      (key) => key === subpath || (/\*|\/$/.test(key) && subpath.startsWith(key.replace(/\*.*/, ''))),
    );
    return owner.surfaces.get(subpath) ?? (owner.isSealed && !isListed ? 'missing' : undefined);
  };
}

/** Of the packages in the scanned folder, or of all if it holds only docs. Any page of the repository may document them. */
function undocumented({ folder, tree, pages }: Context, packages: Read[]): Found[] {
  const inside = packages.filter((it) => isWithin(folder.scanned, it.folder) && it.surfaces.size > 0);
  const exports = (inside.length > 0 ? inside : packages)
    .filter(({ isPrivate }) => !isPrivate)
    .flatMap(exportsOf);
  if (exports.length === 0) return [];
  const mentions: Mentions = new Map();
  for (const file of folder.files.filter(
    (path) => isPage(path) && !HISTORICAL.test(path) && tree.at(path) === 'file',
  )) {
    const { spans = [], fences = [], headings = [] } = pages.full(file) ?? {};
    const names = new Set(
      [...[...spans, ...fences].map(({ code }) => code), ...headings.map(({ text }) => text)].flatMap(
        namesIn,
      ),
    );
    for (const name of names) (mentions.get(name) ?? mentions.set(name, []).get(name))?.push(names);
  }
  const findings = exports.flatMap((it) => checkDocumented(folder.root, it, mentions));
  return [...new Map(findings.map((it) => [`${it.file}:${it.line}:${it.message}`, it])).values()];
}
