import { folderOf, foldersUp, joinPath, packageOf, type Files } from '../files';
import { endingIn } from '../locate';
import { folderOfPackage, goFilesIn } from '../readers/go';

const MOST_FILES = 60;
const MOST_IMPORTS = 60;
/** Imports stand at the top. */
const READ_CHARACTERS = 32 * 1024;
const SCRIPTS = ['ts', 'tsx', 'js', 'jsx', 'mjs', 'cjs', 'mts', 'cts', 'json'];

/** For each import, the paths that it may mean. They need not exist, since a change may have deleted the one. */
type Language = (source: string, file: string, files: Files) => string[][];

const all = (source: string, pattern: RegExp) => [...source.matchAll(pattern)].slice(0, MOST_IMPORTS);

/** The paths that a specifier stands for, but for their extensions. */
function basesOf(name: string, file: string, files: Files): string[] {
  if (name.startsWith('.')) return [joinPath(folderOf(file), name)];
  const inPackage = (home: string, path: string) => ['src', ''].map((it) => joinPath(home, it, path));
  if (/^[@~#]\//.test(name)) return inPackage(packageOf(files, file, 'package.json') ?? '', name.slice(2));
  // A package of the same workspace is a link in node_modules.
  const [, library = '', path = ''] = /^((?:@[^/]+\/)?[^/]+)(.*)/.exec(name) ?? [];
  const home = foldersUp(folderOf(file))
    .map((folder) => files.resolve(joinPath(folder, 'node_modules', library)))
    .find(Boolean);
  return home && !home.includes('node_modules/') ? inPackage(home, path) : [];
}

const javascript: Language = (source, file, files) =>
  all(source, /\b(?:from|import|require|mock)[ (]{0,3}['"]([^'"\n:]{1,300})['"]/g).map(([, name = '']) =>
    basesOf(name, file, files).flatMap((path) => {
      const stem = path.replace(/\.[cm]?jsx?$/, '');
      return [
        path,
        ...SCRIPTS.map((it) => `${stem}.${it}`),
        ...SCRIPTS.map((it) => joinPath(path, `index.${it}`)),
      ];
    }),
  );

const python: Language = (source, file, files) => {
  const home = packageOf(files, file, 'pyproject.toml') ?? '';
  const found = all(source, /^[ \t]{0,40}(?:from (\.*)([\w.]*) )?import (\([^)]{0,2000}|.*)/gm);
  return found.flatMap(([, dots = '', from, list = '']) => {
    const names = list
      .split(',')
      .slice(0, 20)
      .map((it) => /[\w.]+/.exec(it)?.[0] ?? '');
    const modules = from === undefined ? names : [from, ...names.map((name) => `${from}.${name}`)];
    const bases = dots
      ? [joinPath(folderOf(file), '../'.repeat(dots.length - 1))]
      : [home, joinPath(home, 'src'), folderOf(file)];
    return modules.map((module) => {
      const paths = bases.map((base) => joinPath(base, ...module.split('.')));
      return paths.flatMap((path) => [`${path}.py`, joinPath(path, '__init__.py')]);
    });
  });
};

const go: Language = (source, file, files) => {
  const imported = all(source, /^(?:import |\t)(?:[\w.]+ )?"([^"\n]+)"$/gm).flatMap(([, name = '']) =>
    // The standard library's packages have no dot, and seldom has a module none.
    name.includes('.') || files.read('go.mod')?.includes(`module ${name.split('/')[0] ?? ''}\n`)
      ? (folderOfPackage(files, name) ?? [])
      : [],
  );
  const sources = [folderOf(file), ...imported].flatMap((folder) => goFilesIn(files, folder));
  return sources.filter((path) => !path.endsWith('_test.go')).map((path) => [path]);
};

const rust: Language = (source, file, files) => {
  const root = joinPath(packageOf(files, file, 'Cargo.toml') ?? '', 'src');
  const paths = all(source, /\b(?:use (?!std|core)\w+|crate)((?:::\w+){1,6})|\bmod (\w+);/g).flatMap(
    ([, used, module = '']) => {
      const names = used?.split('::').slice(1);
      return (
        names?.map((_, index) => joinPath(root, ...names.slice(0, index + 1))) ??
        joinPath(folderOf(file), module)
      );
    },
  );
  return paths.map((path) => [`${path}.rs`, `${path}/mod.rs`]);
};

const java: Language = (source, file, files) => {
  const own = /^package ([\w.]+)/m.exec(source)?.[1] ?? '';
  const imported = all(source, /^import (?:static )?((?:[a-z_]\w*\.)+[A-Z]\w*)/gm).map(
    ([, name = '']) => name,
  );
  // A class of the same package needs no import.
  const beside = [...new Set(source.match(/\b[A-Z]\w+/g))]
    .slice(0, MOST_IMPORTS)
    .map((name) => `${own}.${name}`);
  const extension = file.slice(file.lastIndexOf('.'));
  return [...imported, ...beside].map((name) => endingIn(files, joinPath(...name.split('.')) + extension));
};

const languages: [RegExp, Language][] = [
  [/\.([cm]?[jt]sx?|vue|svelte)$/, javascript],
  [/\.py$/, python],
  [/\.go$/, go],
  [/\.rs$/, rust],
  [/\.(java|kt)$/, java],
];

/** What these files import, and through how many others, as far as a quick look at the nearest shows. */
export function importsOf(files: Files, starts: string[]): Map<string, number> {
  const distances = new Map<string, number>();
  const queue = new Map(starts.slice(0, MOST_FILES / 2).map((file) => [file, 0]));
  for (const [file, distance] of queue) {
    const language = languages.find(([pattern]) => pattern.test(file))?.[1];
    for (const meanings of language?.(files.read(file)?.slice(0, READ_CHARACTERS) ?? '', file, files) ?? []) {
      if (meanings.every((path) => distances.has(path))) continue;
      // Once no more files will be read, it is not worth looking for them.
      const real = queue.size < MOST_FILES ? meanings.find((path) => files.kind(path) === 'file') : undefined;
      for (const path of real ? [real] : meanings) if (!distances.has(path)) distances.set(path, distance);
      if (real && !queue.has(real)) queue.set(real, distance + 1);
    }
  }
  return distances;
}
