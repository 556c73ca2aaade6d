import { dirname, join, relative } from 'node:path';
import { isWithin } from '@steward/folder';
import type { Declaration, Signature, SourceFile, Symbol as TsSymbol, TypeChecker } from 'typescript';
import type { Package } from './packages';
import { wordsIn, type Snapshot } from './snapshot';
import { typescript } from './typescript';

/** An entry point, by its package's id and its subpath. */
interface Origin {
  id: string;
  subpath: string;
}

export interface Export {
  name: string;
  origin: Origin;
  symbol: TsSymbol;
  /** Those in the repository. */
  declarations: Declaration[];
  /** Of a function, or of a class's constructor. */
  signatures: readonly Signature[];
  checker: TypeChecker;
}

/** What can be imported from one entry point. */
export interface Surface {
  origin: Origin;
  /** The manifest names only built files, and this is the source that they are most likely made from. */
  isGuessed: boolean;
  exports: Map<string, Export>;
  /** Whether it may have an export of this name, although the compiler sees none. */
  mayHave(name: string): boolean;
}

/** The repository at an earlier commit. */
export interface Past {
  hasFile(path: string): boolean;
  /** A package's entry points by subpath. None if it was not there, cannot be read, or lacks the word. */
  surfacesOf(id: string, word?: string): Promise<Map<string, Surface>>;
}

/** Parsed files by path and then by text, for all the snapshots of a scan. */
export type Parsed = Map<string, Map<string, SourceFile>>;

/** The export of this name that the same entry point had then. */
export async function formerly(past: Past, { name, origin }: Pick<Export, 'name' | 'origin'>) {
  return (await past.surfacesOf(origin.id, name)).get(origin.subpath)?.exports.get(name);
}

/** Returns what reads a package's entry points, through their re-exports. Nothing is run or emitted. */
export function surfaceReader(
  snapshot: Snapshot,
  packages: Package[],
  parsed: Parsed,
): (of: Package) => Map<string, Surface> {
  const { root, files, host } = snapshot;
  const isOurs = ({ fileName }: SourceFile) => files.has(relative(root, fileName));
  const texts = new Map<string, string | undefined>();
  const words = new Map<string, Set<string>>();
  function wordsOf(folder: string): Set<string> {
    const own = words.get(folder) ?? wordsIn(snapshot, folder);
    words.set(folder, own);
    return own;
  }
  // The packages of a workspace import each other by name, installed or not.
  const siblings = Object.fromEntries(
    packages.flatMap(({ name, entries }) =>
      [...entries].flatMap(([subpath, entry]) =>
        name && entry?.match === 'only' ? [[name + subpath.slice(1), [join(root, entry.path)]]] : [],
      ),
    ),
  );

  return ({ id, folder, entries, options: own }) => {
    const sources = [...entries].flatMap(([subpath, entry]) =>
      entry ? { subpath, path: join(root, entry.path), match: entry.match } : [],
    );
    if (sources.length === 0) return new Map();
    const ts = typescript();
    const options = {
      // Of the project's own settings, only those that say where its imports lead.
      ...Object.fromEntries(['pathsBasePath', 'baseUrl'].map((name) => [name, own[name]])),
      ...(!own.paths && { pathsBasePath: root }),
      paths: { ...siblings, ...own.paths },
      allowJs: true,
      noEmit: true,
      types: [],
      lib: ['lib.es2022.d.ts'],
      jsx: ts.JsxEmit.Preserve,
      module: ts.ModuleKind.Preserve,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
    };
    const plain = ts.createCompilerHost(options, true);
    const library = dirname(plain.getDefaultLibFileName(options));
    const getSourceFile: typeof plain.getSourceFile = (name, settings) => {
      if (!texts.has(name))
        texts.set(name, (host && !name.startsWith(library) ? host : plain).readFile(name));
      const text = texts.get(name);
      if (text === undefined) return undefined;
      const versions = parsed.get(name) ?? new Map<string, SourceFile>();
      // Most of the standard library is comments, and nothing is reported in it.
      const parse = () =>
        name.startsWith(library)
          ? ts.createSourceFile(name, text, {
              languageVersion: ts.ScriptTarget.Latest,
              jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
            })
          : ts.createSourceFile(name, text, settings, true);
      const file = versions.get(text) ?? parse();
      parsed.set(name, versions.set(text, file));
      return file;
    };
    const program = ts.createProgram(
      sources.map(({ path }) => path),
      options,
      { ...plain, ...host, getSourceFile },
    );
    const checker = program.getTypeChecker();

    function toExport(found: TsSymbol, origin: Origin): Export {
      const { name } = found;
      const shorthand =
        found.valueDeclaration && checker.getShorthandAssignmentValueSymbol(found.valueDeclaration);
      const meant = shorthand ?? found;
      const symbol = meant.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(meant) : meant;
      const declarations = (symbol.declarations ?? []).filter((it) => isOurs(it.getSourceFile()));
      let signatures: Signature[] | undefined;
      const findSignatures = () => {
        if (declarations.length === 0 || !(symbol.flags & ts.SymbolFlags.Value)) return [];
        const type = checker.getTypeOfSymbol(symbol);
        return [...type.getCallSignatures(), ...type.getConstructSignatures()];
      };
      return {
        ...{ name, origin, symbol, declarations, checker },
        // Working out types is most of the cost, and of an earlier version few are asked for.
        get signatures() {
          return (signatures ??= findSignatures());
        },
      };
    }

    /** The entry point, and the files that it exports all of. Undefined stands for one that was not found. */
    function passedOn(file: SourceFile, seen = new Set<SourceFile | undefined>()) {
      seen.add(file);
      for (const it of file.statements) {
        if (!ts.isExportDeclaration(it) || it.exportClause || !it.moduleSpecifier) continue;
        const from = checker.getSymbolAtLocation(it.moduleSpecifier)?.valueDeclaration;
        if (!from || !ts.isSourceFile(from)) seen.add(undefined);
        else if (!seen.has(from)) passedOn(from, seen);
      }
      return seen;
    }

    function surfaceOf(file: SourceFile, { subpath, match }: (typeof sources)[number]): Surface {
      const origin = { id, subpath };
      // The compiler gives a CommonJS file its symbol by no other way.
      const module = checker.getSymbolAtLocation(file) ?? (file as SourceFile & { symbol?: TsSymbol }).symbol;
      const isGuessed = match === 'guess';
      if (!module) return { origin, isGuessed, exports: new Map(), mayHave: () => true };
      const assigned = module.exports?.get(ts.InternalSymbolName.ExportEquals);
      const members = assigned ? checker.getPropertiesOfType(checker.getTypeOfSymbol(assigned)) : [];
      const symbols = [...checker.getExportsOfModule(module), ...members].filter(({ name }) =>
        /^(?!prototype$|__esModule$)[\w$]+$/.test(name),
      );
      const parts = [...passedOn(file)];
      const isOpen = parts.some(
        (it) => !it || hasSyntaxErrors(it) || (!ts.isExternalModule(it) && passesOnAll(it)),
      );
      const isSelfContained = parts.every((it) => it && isWithin(folder, relative(root, it.fileName)));
      const isExact =
        match === 'only' &&
        !assigned &&
        parts.every((it) => it && ts.isExternalModule(it) && !it.isDeclarationFile);
      return {
        origin,
        isGuessed,
        exports: new Map(symbols.map((it) => [it.name, toExport(it, origin)])),
        // CommonJS can export in ways that the compiler does not follow, and declarations can lag behind the code.
        mayHave: (name) => isOpen || (!isExact && wordsOf(isSelfContained ? folder : '').has(name)),
      };
    }

    return new Map(
      sources.flatMap((source) => {
        const file = program.getSourceFile(source.path);
        return file ? [[source.subpath, surfaceOf(file, source)] as const] : [];
      }),
    );
  };
}

const hasSyntaxErrors = (file: SourceFile) =>
  !/\.[cm]?jsx?$/.test(file.fileName) &&
  (file as SourceFile & { parseDiagnostics: unknown[] }).parseDiagnostics.length > 0;

/** Whether CommonJS exports all of another package, or of what it finds at run time. */
const passesOnAll = ({ text }: SourceFile) =>
  /(\.\.\.|exports *= *|(assign|__export\w*)\(.*)require\((?!['"]\.)|\bexports\[\w+\] *=/.test(text);
