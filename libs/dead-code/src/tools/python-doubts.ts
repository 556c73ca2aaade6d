import { basename, dirname, relative, resolve } from 'node:path';
import { ancestorsOf, pathOf } from '@steward/folder';
import { importedNames, type ImportedName } from '../apply/foreign/python-imports';
import { withParser } from '../apply/foreign/syntax';
import { mentionsIn } from './mentions';
import { read } from './project';
import type { Claim, Project } from './tool';

/** Importing one of these does nothing that other code could rely on. */
const INERT = new Set(
  `abc argparse array ast asyncio base64 bisect calendar collections configparser contextlib copy csv ctypes
  dataclasses datetime decimal enum errno fnmatch fractions functools getpass glob gzip hashlib heapq hmac inspect io
  itertools json logging math numpy operator os os.path pandas pathlib pickle platform pprint queue random re requests
  secrets shlex shutil signal socket sqlite3 statistics string struct subprocess sys tarfile tempfile textwrap
  threading time traceback types typing typing_extensions unittest urllib.parse uuid warnings weakref zipfile`.split(
    /\s+/,
  ),
);

/** What servers, platforms and hosts of plugins call by name. */
const HOOK =
  /^(?:(?:on|pre|post|before|after|pytest|task|get_requires|load|unload)_\w+|\w*handler|\w+_fn|init|main|run|app|application|setup|teardown|register|plugin|upgrade|downgrade|(?:create|make|get)_app|_jupyter_\w+|__\w+__)$/i;
const OWN_REFLECTION =
  /\b(?:globals|locals|vars|dir)\(\)|\bsys\.modules\[|\b(?:eval|exec|Fire|import_module|__import__)\(/;
const REFLECTION =
  /\bgetattr\([^,]+,(?!\s*(["'])\w+\1\s*[,)])|\b(?:getmembers|vars|dir|eval|Fire)\(|\.__dict__/;
const TEST = /(?:^|\/)(?:tests?\/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)/;

interface Module {
  project: Project;
  path: string;
  stem: string;
  text: string;
  /** The other files, prose aside, in which its name is a word. */
  neighbours: { path: string; text: string }[];
  /** People outside the repository can import it. */
  isPublic: boolean;
}

/** Adds the ways in which Python reaches a name that neither vulture nor ruff follows. */
export async function withDoubts(project: Project, claims: Claim[]): Promise<Claim[]> {
  const mentions = mentionsIn(project);
  const byPath = new Map<string, Claim[]>();
  for (const claim of claims) {
    const path = relative(project.root, resolve(project.root, claim.path));
    byPath.set(path, [...(byPath.get(path) ?? []), claim]);
  }
  const doubted: Claim[] = [];
  for (const [path, own] of byPath) {
    const stem = basename(path, '.py');
    const neighbours = project.files
      .filter((other) => other !== path && !/\.(?:md|rst|txt|lock)$/.test(other) && mentions(other, stem))
      .map((other) => ({ path: other, text: read(project, other) }));
    const isPublic = !/(?:^|\/)_[^_]/.test(path) && isInstallable(project, path);
    const module = { project, path, stem, text: read(project, path), neighbours, isPublic };
    await withParser('python', (parse) => {
      const imports = importedNames(parse(module.text));
      const kept = imports.filter(({ names }) => !own.some(({ symbol = '' }) => names.includes(symbol)));
      for (const claim of own) {
        const { symbol = '', line = 1 } = claim;
        const imported = imports.find(({ names }) => names.includes(symbol));
        const user = () => project.files.find((it) => mentions(it, symbol) > (it === path ? 1 : 0));
        const doubt =
          claim.doubt ??
          ofModule(module) ??
          (imported ? ofImport(module, symbol, imported, kept) : ofDefinition(module, symbol, line, user()));
        doubted.push({ ...claim, doubt });
      }
    });
  }
  return doubted;
}

function isInstallable(project: Project, path: string): boolean {
  return ancestorsOf(path).some((folder) => {
    const settings = read(project, pathOf(folder, 'pyproject.toml'));
    const hasSetup = ['setup.py', 'setup.cfg'].some((name) =>
      /\bsetup\(|^\[metadata\]/m.test(read(project, pathOf(folder, name))),
    );
    // uv builds no package of a project that names no build system.
    const isApp =
      project.files.includes(pathOf(folder, 'uv.lock')) &&
      !/^\[build-system\]|^package\s*=\s*true/m.test(settings);
    const isPackage = !isApp && /^\[(?:build-system|project|tool\.poetry)\]/m.test(settings);
    return hasSetup || (isPackage && !/^package(?:-mode)?\s*=\s*false/m.test(settings));
  });
}

const escaped = (name: string) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function firstMatching({ neighbours }: Module, pattern: string): string | undefined {
  const expression = new RegExp(pattern, 'm');
  return neighbours.find(({ text }) => expression.test(text))?.path;
}

function ofModule(module: Module): string | undefined {
  if (module.stem === '__init__') return 'a name in __init__.py may be public';
  if (TEST.test(module.path)) return 'a test runner finds names in tests';
  if (OWN_REFLECTION.test(module.text)) return 'its module looks names up at run time';
  const taker = firstMatching(module, String.raw`\b${escaped(module.stem)}\s+import\s+\*`);
  return taker && `${taker} imports all of its module`;
}

function ofImport(module: Module, symbol: string, imported: ImportedName, kept: ImportedName[]) {
  const [stem, name] = [escaped(module.stem), escaped(symbol)];
  const user = firstMatching(
    module,
    String.raw`[\w)][.:]${name}\b|\w,\s*["']${name}["']|\b${stem}[ \t]+import\b\s*(?:\([^)]*|(?:.|\\\r?\n)*)\b${name}\b`,
  );
  if (user) return `${user} refers to it`;
  const outside =
    module.text.slice(0, imported.statement.startIndex) + module.text.slice(imported.statement.endIndex);
  if (new RegExp(String.raw`\b${name}\b`).test(outside))
    return 'a string or a comment in its file mentions it';
  const isPassedOn = module.isPublic && imported.isFrom && imported.module !== 'typing';
  if (isPassedOn || imported.original === symbol || module.stem.includes('compat'))
    return 'it may be imported for others to take from here';
  // A name in lower case may be a submodule, which nothing else loads.
  const staysLoaded =
    imported.isFrom && /^[A-Z]/.test(symbol) && kept.some((other) => other.module === imported.module);
  if (INERT.has(imported.module)) return undefined;
  return staysLoaded ? ofLoading(module, true) : 'it may be imported for its side effects';
}

function ofDefinition(module: Module, symbol: string, line: number, user: string | undefined) {
  const source = module.text.split('\n')[line - 1] ?? '';
  if (source.startsWith('@')) return 'its decorator may register it';
  if (source.startsWith('class') && !/^class\s+\w+\s*(?:\(\s*(?:object)?\s*\))?\s*:/.test(source))
    return 'its base class may register it';
  if (user) return `${user} mentions it`;
  if (HOOK.test(symbol)) return 'a framework may call it by this name';
  const isPrivate = symbol.startsWith('_');
  if (module.isPublic && !isPrivate) return 'it is public in a package that others may install';
  return ofLoading(module, !isPrivate);
}

/** Whoever gets hold of the module itself may take any name from it. */
function ofLoading(module: Module, isVisible: boolean): string | undefined {
  const stem = escaped(module.stem);
  // Another package's module may have the same name.
  const parent = escaped(basename(dirname(module.path)));
  const importing = new RegExp(
    String.raw`^\s*(?:from\s+(?:\.*|[\w.]*\b${parent}\.)${stem}\s+import|(?:from\s+\S+\s+)?import\s+(?:\([^)]*|.*)\b${stem}\b)`,
    'm',
  );
  const whole = new RegExp(String.raw`\bimport\s+(?:\([^)]*|.*)\b${stem}\b`);
  const importers = module.neighbours.filter(
    ({ path, text }) => path.endsWith('.py') && importing.test(text),
  );
  const holders = importers.filter(({ text }) => whole.test(text));
  const passed = new RegExp(String.raw`[=(,[:]\s*(?:\w+\.)*${stem}\s*(?:[,)\]}]|$)`, 'm');
  const loader =
    holders.find(({ text }) => REFLECTION.test(text) || passed.test(text))?.path ??
    firstMatching(module, String.raw`["'](?:[\w.]*\.)?${stem}(?:\.\w*\{|[.:]?["']|\.py["'])`) ??
    module.neighbours.find(({ path }) => isVisible && /\.(?:toml|cfg|ini|ya?ml|json)$/.test(path))?.path;
  if (loader) return `${loader} may take names from its module at run time`;
  if (!isVisible) return undefined;
  // A loader of plugins names the folder, and none of the modules.
  const { project, path } = module;
  const folder = dirname(path);
  const isListed = [pathOf(folder, '__init__.py'), ...importers.map((it) => it.path)].some((it) =>
    /\b(?:iter_modules|walk_packages|import_module|spec_from_file_location)\(/.test(read(project, it)),
  );
  const isUsed = importers.some((it) => !TEST.test(it.path)) || /^if __name__ ==/m.test(module.text);
  return isUsed && !isListed ? undefined : 'a program may load its module by name';
}
