import { isBuiltin } from 'node:module';
import { nameOf, parentOf, pathOf } from '@steward/folder';
import { workspaceFiles } from '../entries/manifest';
import { sourcesOf, type Finder } from '../project/finder';
import { CODE_EXTENSIONS, isScript, isStyle, SCRIPT_EXTENSIONS } from '../project/kinds';
import { packageNameOf, type Packages } from '../project/packages';

export interface Resolved {
  files: string[];
  /** The package that it names, if it may be one. */
  dependency?: string;
  /** It names a file of the project that is not there, as before a build. */
  isMissing?: boolean;
}

/** Where a bundler or the compiler would find an import, from the top of the repository. */
export type Lookup = (from: string, specifier: string) => string | undefined;

export async function diskLookup(root: string): Promise<Lookup> {
  const { ResolverFactory } = await import('oxc-resolver');
  const resolver = new ResolverFactory({
    tsconfig: 'auto',
    extensions: [...CODE_EXTENSIONS, '.d.ts', '.json'],
    extensionAlias: Object.fromEntries(
      SCRIPT_EXTENSIONS.map((it) => [it, [it, ...SCRIPT_EXTENSIONS, '.d.ts']]),
    ),
    conditionNames: ['source', 'import', 'require', 'node', 'types', 'default'],
    modules: [],
    nodePath: false,
  });
  const known = new Map<string, string | null>();
  return (from, specifier) => {
    const key = `${parentOf(from)}\0${specifier}`;
    let found = known.get(key);
    if (found === undefined) {
      const { path } = resolver.resolveFileSync(`${root}/${from}`, specifier);
      const isOurs = path?.startsWith(`${root}/`) && !path.includes('/node_modules/', root.length);
      known.set(key, (found = (isOurs && path?.slice(root.length + 1)) || null));
    }
    return found ?? undefined;
  };
}

/** When in doubt it gives every file that the import may mean, as too many only hide dead code. */
export function resolverOf(lookup: Lookup, finder: Finder, packages: Packages) {
  function guess(from: string, specifier: string): Resolved {
    const owner = packages.of(from);
    const nearby = pathOf(parentOf(from), specifier);
    if (/^\.\.?(\/|$)/.test(specifier)) {
      const files = finder.at(nearby);
      return { files, isMissing: files.length === 0 };
    }
    const dependency = packageNameOf(specifier);
    const workspace = packages.named(dependency);
    if (workspace) return { dependency, files: workspaceFiles(workspace, specifier, finder) };
    if (owner.dependencies.has(dependency) || isBuiltin(specifier)) return { dependency, files: [] };

    // An alias from a configuration that is a program: its start is unknown, and the rest is a path.
    const parts = specifier.replace(/^[@~#$/]+/, '').split('/');
    for (const tail of [parts, parts.slice(1), parts.slice(2)].map((it) => pathOf(...it)).filter(Boolean)) {
      const files = finder.endingIn(tail);
      const own = files.filter((file) => packages.of(file) === owner);
      if (files.length > 0) return { dependency, files: own.length > 0 ? own : files };
    }
    return { dependency, files: [], isMissing: /^[@~#]\//.test(specifier) };
  }

  function resolve(from: string, specifier: string): Resolved {
    // Most imports are of this kind, and the resolver would look at the disk for each.
    const plain = /^\.\.?\/.*[^./]$/.test(specifier) && finder.only(pathOf(parentOf(from), specifier));
    if (plain) return { files: [plain] };
    const found = lookup(from, specifier);
    if (found === undefined) return guess(from, specifier);
    const isBuilt =
      sourcesOf(found).length > 0 && parentOf(found) !== parentOf(from) && /\.([cm]?js|d\.ts)$/.test(found);
    const isAmbiguous = isBuilt || (isScript(found) && specifier.endsWith(nameOf(found)));
    const files = [found, ...finder.variantsOf(found), ...(isAmbiguous ? finder.at(found) : [])];
    return { files, dependency: specifier.startsWith('.') ? undefined : packageNameOf(specifier) };
  }

  return (from: string, written: string): Resolved => {
    if (/^(node|bun|data|https?|virtual|npm|jsr):/.test(written)) return { files: [] };
    // A bundler's loaders come before `!`, and its options after `?`.
    const specifier = written.replace(/^.*!|\?.*$|^(url|raw|data-url):/g, '');
    if (isScript(from)) return resolve(from, specifier);
    const partial = specifier.replace(/[^/]*$/, '_$&');
    const spellings =
      isStyle(specifier) || !/\.\w+$/.test(specifier)
        ? [specifier, partial, `${specifier}/_index`]
        : [specifier];
    const local = spellings.flatMap((it) => finder.at(pathOf(parentOf(from), it))).filter(isStyle);
    const elsewhere = spellings
      .slice(1)
      .flatMap((it) => (local.length > 0 ? [] : guess(from, it).files.filter(isStyle)));
    const plain = resolve(from, specifier);
    return { ...plain, files: [...local, ...elsewhere, ...plain.files], isMissing: false };
  };
}
