import { join, posix } from 'node:path';
import { ancestorsOf, attempt, parentOf, pathOf } from '@steward/folder';
import type { CompilerOptions, ExtendedConfigCacheEntry } from 'typescript';
import { NOT_OURS, type Snapshot } from './snapshot';
import { typescript } from './typescript';

interface Entry {
  path: string;
  /** `guess` if the manifest does not name it or its build, and `several` if it leads to other files too. */
  match: 'only' | 'several' | 'guess';
}

export interface Package {
  /** Stays the same from one commit to the next. */
  id: string;
  name: string;
  version: string;
  folder: string;
  isPrivate: boolean;
  /** By subpath, such as `.` and `./testing`. Undefined for one whose source was not found. */
  entries: Map<string, Entry | undefined>;
  /** `exports` lists every subpath that can be imported. */
  isSealed: boolean;
  options: CompilerOptions;
}

type Manifest = Partial<Record<string, unknown>>;

const EXTENSIONS = [
  '.ts',
  '.tsx',
  '.mts',
  '.cts',
  '.d.ts',
  '.d.mts',
  '.d.cts',
  '.js',
  '.jsx',
  '.mjs',
  '.cjs',
];

/** `imported` has the specifiers in the docs, which may reach files that no entry point names. */
export function findPackages(
  snapshot: Snapshot,
  imported: string[],
  onUnreadable?: (path: string) => void,
): Package[] {
  const all = [...snapshot.files].flatMap((path) => {
    if (posix.basename(path) !== 'package.json' || NOT_OURS.test(path)) return [];
    const manifest = attempt(() => JSON.parse(snapshot.read(path) ?? '') as Manifest | null);
    if (!manifest) onUnreadable?.(path);
    return manifest ? describe(snapshot, parentOf(path), manifest, imported) : [];
  });
  // The top of a workspace, or an app in it, often has the name of the package that is published.
  const published = new Set(all.flatMap(({ name, isPrivate }) => (isPrivate ? [] : name)));
  return all.map((it) =>
    it.isPrivate && published.has(it.name) ? { ...it, id: `./${it.folder}`, name: '' } : it,
  );
}

function describe(snapshot: Snapshot, folder: string, manifest: Manifest, imported: string[]): Package {
  const { name, version, exports, source, types, typings, module, main } = manifest;
  const options = compilerOptions(snapshot, folder);
  const inPackage = (path?: string) => path && posix.relative(join(snapshot.root, folder), path);
  const [outDir, rootDir] = [inPackage(options.outDir), inPackage(options.rootDir)];

  /** A manifest names what the build makes, and the docs are compared with what that is made from. */
  function sourceOf(built: string): string | undefined {
    const stem = pathOf(built).replace(/(\.d)?\.([cm]?[jt]s|[jt]sx)$/, '');
    const rests = [
      outDir && stem.startsWith(`${outDir}/`) && stem.slice(outDir.length),
      ...ancestorsOf(stem)
        .reverse()
        .map((above) => stem.slice(above.length)),
    ];
    const isBuilt = /^(dist|build|out|lib|esm?|cjs|types)\//.test(stem) || rests[0];
    const stems = isBuilt
      ? rests.flatMap((rest) =>
          rest ? [rootDir ?? 'src', 'src', 'source'].map((base) => pathOf(base, rest)) : [],
        )
      : [];
    return [...stems, stem]
      .flatMap((it) => [it, `${it}/index`])
      .flatMap((it) => EXTENSIONS.map((extension) => pathOf(folder, it + extension)))
      .find((path) => snapshot.files.has(path));
  }

  /** A file that only loads what the build makes says nothing of the exports. */
  const isShim = (path: string) =>
    /(require\(|from )\s*['"]\.\/(dist|build|out)\//.test(snapshot.read(path) ?? '');

  function entryOf(subpath: string, target: unknown): Entry | undefined {
    const named = stringsIn(target).filter((it) => !/\.(json|css)$|\*/.test(it));
    const [path, ...others] = new Set(named.flatMap((it) => sourceOf(it) ?? []).filter((it) => !isShim(it)));
    if (path) return { path, match: others.length > 0 ? 'several' : 'only' };
    const guess =
      named.length > 0 && (sourceOf(pathOf('src', subpath)) ?? sourceOf(pathOf('source', subpath)));
    return guess ? { path: guess, match: 'guess' } : undefined;
  }

  const hasSubpaths =
    typeof exports === 'object' && Object.keys(exports ?? {}).some((key) => key.startsWith('.'));
  const fallback = [source, types, typings, module, main].some(Boolean)
    ? [source, types, typings, module, main]
    : ['index', 'src/index'];
  const subpaths: Manifest = hasSubpaths ? (exports as Manifest) : { '.': exports ?? fallback };
  const entries = new Map(
    Object.entries(subpaths).map(([subpath, target]) => [subpath, entryOf(subpath, target)]),
  );
  for (const specifier of imported) {
    if (typeof name !== 'string' || !specifier.startsWith(`${name}/`)) continue;
    const subpath = `.${specifier.slice(name.length)}`;
    const entry = entries.has(subpath)
      ? undefined
      : entryOf(subpath, exports ? expanded(subpaths, subpath) : subpath);
    if (entry) entries.set(subpath, { ...entry, match: 'guess' });
  }
  return {
    id: typeof name === 'string' ? name : `./${folder}`,
    name: typeof name === 'string' ? name : '',
    version: typeof version === 'string' ? version : '',
    folder,
    isPrivate: manifest.private === true,
    entries,
    isSealed: exports !== undefined,
    options,
  };
}

/** What the longest pattern, such as `./*`, makes of a subpath. */
function expanded(subpaths: Manifest, subpath: string): string[] {
  const [pattern = ''] = Object.keys(subpaths)
    .filter(
      (key) =>
        key.includes('*') &&
        subpath.startsWith(key.replace(/\*.*/, '')) &&
        subpath.endsWith(key.replace(/.*\*/, '')),
    )
    .sort((a, b) => b.length - a.length);
  const [head = '', tail = ''] = pattern.split('*');
  const middle = subpath.slice(head.length, subpath.length - tail.length);
  return stringsIn(subpaths[pattern]).map((target) => target.replaceAll('*', () => middle));
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The packages of a workspace often share their settings, or what those extend. */
const settings = new WeakMap<
  Snapshot,
  { options: Map<string, CompilerOptions>; bases: Map<string, ExtendedConfigCacheEntry> }
>();

function compilerOptions(snapshot: Snapshot, folder: string): CompilerOptions {
  const { root, files, host: own } = snapshot;
  const file = [folder, ...ancestorsOf(folder)]
    .flatMap((above) =>
      ['tsconfig.json', 'jsconfig.json', 'tsconfig.base.json'].map((name) => pathOf(above, name)),
    )
    .find((path) => files.has(path));
  if (!file) return {};
  const ts = typescript();
  const host = {
    ...ts.sys,
    ...own,
    readDirectory: () => [],
    onUnRecoverableConfigFileDiagnostic: () => undefined,
  };
  const known = settings.get(snapshot) ?? { options: new Map<string, CompilerOptions>(), bases: new Map() };
  const options =
    known.options.get(file) ??
    ts.getParsedCommandLineOfConfigFile(join(root, file), {}, host, known.bases)?.options ??
    {};
  settings.set(snapshot, known);
  known.options.set(file, options);
  return options;
}
