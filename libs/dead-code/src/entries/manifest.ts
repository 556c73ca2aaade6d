import { parentOf, pathOf } from '@steward/folder';
import { withSources, type Finder } from '../project/finder';
import { isCode, isScript, stemOf } from '../project/kinds';
import { fieldsOf, packageNameOf, stringsIn, type Package, type Packages } from '../project/packages';
import { matching } from '../graph/patterns';

const USUAL = ['index', 'main', 'server', 'cli'].flatMap((name) => [name, `src/${name}`, `source/${name}`]);

/** By these words a package says that what a wildcard gives out is no part of its API. */
const NO_API = /\/_*(internals?|private|unsafe)_*\//;

/** Where a package's `exports` sends a subpath, under any condition. */
function exportTargets({ folder, manifest }: Package, subpath: string): string[] {
  return Object.entries(fieldsOf(manifest.exports)).flatMap(([key, targets]) => {
    const [start = '', end] = key.split('*');
    const fits = end === undefined ? key === subpath : subpath.startsWith(start) && subpath.endsWith(end);
    const middle = subpath.slice(start.length, subpath.length - (end?.length ?? 0));
    return fits ? stringsIn(targets).map((target) => pathOf(folder, target.replaceAll('*', middle))) : [];
  });
}

/** The files that an import of a workspace's package may mean, when it is not installed. */
export function workspaceFiles(workspace: Package, specifier: string, finder: Finder): string[] {
  const rest = specifier.slice(packageNameOf(specifier).length + 1);
  const exported = exportTargets(workspace, `./${rest}`).flatMap((path) => finder.at(path));
  return exported.length > 0
    ? exported
    : ['', 'src'].flatMap((it) => finder.at(pathOf(workspace.folder, it, rest)));
}

/** The source of what a package exports and installs, and the targets whose source was not found. */
export function manifestEntries(
  { folder, manifest }: Package,
  packages: Packages,
  finder: Finder,
  files: Set<string>,
) {
  const { main, module, browser, source, types, typings, bin, exports } = manifest;
  const subpaths = Object.entries(fieldsOf(exports)).filter(([key]) => key.startsWith('./'));
  const principal = stringsIn([
    main,
    module,
    browser,
    source,
    types,
    typings,
    subpaths.length > 0 ? fieldsOf(exports)['.'] : exports,
  ]);
  // All the users of a private package of a workspace are in the repository, where their imports show.
  const isInHouse =
    manifest.private === true &&
    folder !== '' &&
    packages.all.some(({ dependencies }) => dependencies.has(String(manifest.name)));
  const isHatch = (key: string) => key.includes('*') && (isInHouse || NO_API.test(key));
  const others = [
    ...stringsIn(bin).map((target) => [target]),
    ...subpaths.filter(([key]) => !isHatch(key)).map(([, targets]) => stringsIn(targets)),
  ];

  const sources = (target: string): string[] => {
    const path = pathOf(folder, target.endsWith('/') ? `${target}*` : target);
    if (!path.includes('*')) return finder.at(path);
    return withSources(path, (pattern) => matching(files, pattern, true));
  };
  const byName = (target: string) => {
    const name = stemOf(target).split('.')[0] ?? '';
    return name === 'index'
      ? []
      : [name, `${name}/src`]
          .flatMap((tail) => finder.endingIn(tail))
          .filter((file) => file.startsWith(folder));
  };
  const usual = USUAL.flatMap((path) => finder.at(pathOf(folder, path))).filter(isCode);
  const found = [principal, ...others].map((targets, index) => {
    const exact = [...targets.flatMap(sources), ...(index === 0 ? usual : [])];
    return { targets, files: exact.length > 0 ? exact : targets.flatMap(byName) };
  });
  const exposed = subpaths.flatMap(([key, targets]) =>
    isHatch(key)
      ? stringsIn(targets)
          .flatMap(sources)
          .map((path) => [path, key] as const)
      : [],
  );
  // A build that is in the repository has been given out, and stands for its source.
  const released = exposed.flatMap(([path]) =>
    finder.at(path).filter((it) => parentOf(it) !== parentOf(path)),
  );
  return {
    files: [...found.flatMap((it) => it.files), ...released],
    exposed,
    missing: found.flatMap(({ targets, files }) =>
      files.length > 0 ? [] : targets.filter((it) => isScript(it) && !/\.d\.\w+$/.test(it)).slice(0, 1),
    ),
  };
}
