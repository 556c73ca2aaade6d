import { join, posix } from 'node:path';
import { ancestorsOf, attempt, parentOf, pathOf } from '@steward/folder';
import type { CompilerOptions } from 'typescript';
import type { Context } from '../context';
import { typescript } from './typescript';

export interface Package {
  name: string;
  folder: string;
  isPrivate: boolean;
  /** Source files by subpath, such as `.` and `./testing`. Undefined for one whose source was not found. */
  entries: Map<string, string | undefined>;
  /** `exports` lists every subpath that can be imported. */
  isSealed: boolean;
  options: CompilerOptions;
}

type Manifest = Partial<Record<string, unknown>>;

export const SOURCE = /\.([cm]?[jt]s|[jt]sx)$/;
const NOT_OURS =
  /(^|\/)(node_modules|(__)?fixtures?(__)?|examples?|templates?|tests?|__tests__|vendor|third[-_]party|dist|build)\//;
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

export function findPackages(context: Context): Package[] {
  const { folder, tree } = context;
  const tracked = new Set(folder.files);
  return folder.files.flatMap((path) => {
    if (posix.basename(path) !== 'package.json' || NOT_OURS.test(path)) return [];
    const manifest = attempt(() => JSON.parse(tree.read(path) ?? '') as Manifest | null);
    if (!manifest) context.unchecked.push({ code: 'api', file: path, reason: 'it is not valid JSON' });
    return manifest ? describe(context, parentOf(path), manifest, tracked) : [];
  });
}

function describe(context: Context, folder: string, manifest: Manifest, tracked: Set<string>): Package {
  const { name, exports, source, types, typings, module, main } = manifest;
  const options = compilerOptions(context, folder);
  const inPackage = (path?: string) => path && posix.relative(join(context.folder.root, folder), path);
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
      .find((path) => tracked.has(path) && context.tree.at(path) === 'file');
  }

  const hasSubpaths =
    typeof exports === 'object' && Object.keys(exports ?? {}).some((key) => key.startsWith('.'));
  const fallback = [source, types, typings, module, main].some(Boolean)
    ? [source, types, typings, module, main]
    : ['index', 'src/index'];
  const subpaths: Manifest = hasSubpaths ? (exports as Manifest) : { '.': exports ?? fallback };
  const entries = new Map(
    Object.entries(subpaths).map(([subpath, target]) => [
      subpath,
      stringsIn(target).map(sourceOf).find(Boolean),
    ]),
  );
  return {
    name: typeof name === 'string' ? name : '',
    folder,
    isPrivate: manifest.private === true,
    entries,
    isSealed: exports !== undefined,
    options,
  };
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function compilerOptions({ folder: { root }, tree }: Context, folder: string): CompilerOptions {
  const file = [folder, ...ancestorsOf(folder)]
    .flatMap((above) =>
      ['tsconfig.json', 'jsconfig.json', 'tsconfig.base.json'].map((name) => pathOf(above, name)),
    )
    .find((path) => tree.at(path) === 'file');
  if (!file) return {};
  const ts = typescript();
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic: () => undefined };
  return ts.getParsedCommandLineOfConfigFile(join(root, file), {}, host)?.options ?? {};
}
