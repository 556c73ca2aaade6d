import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isPublicRegistry, registriesInFile } from '@steward/registries';
import { readText, run } from '../tools';

/** A flag of pip's, with its value if it takes one. */
export type IndexOption = [flag: string, ...value: string[]];

export const PIP = 'python3 -m pip';
export const isPyproject = (path: string) => basename(path) === 'pyproject.toml';

const INDEX_OPTION =
  /^[ \t]*(?:(-i|-f|--(?:extra-)?index-url|--find-links|--trusted-host)[ =]*(\S+)|(--no-index))/gm;
const INCLUDE = /^[ \t]*(?:-r|-c|--requirement|--constraint)[ =]*(\S+)/gm;
const isIndex = ([flag]: IndexOption) => /^-i$|index-url$/.test(flag);

/** The options that say where a file's packages come from, with those of the files that it includes. */
export async function indexOptionsIn(path: string, seen = new Set<string>()): Promise<IndexOption[]> {
  if (seen.has(path) || isPyproject(path) || !existsSync(path)) return [];
  seen.add(path);
  const text = (await readText(path)).replace(
    /\$\{(\w+)\}/g,
    (written, name: string) => process.env[name] ?? written,
  );
  const options: IndexOption[] = [];
  for (const [, other = ''] of text.matchAll(INCLUDE))
    options.push(...(await indexOptionsIn(resolve(dirname(path), other), seen)));
  for (const [, flag = '', value = '', alone] of text.matchAll(INDEX_OPTION)) {
    const beside = resolve(dirname(path), value);
    options.push(alone ? [alone] : [flag, existsSync(beside) ? beside : value]);
  }
  return options;
}

/** A file that names no index is installed through one that includes it, or else beside `requirements.txt`. */
export async function optionsFor(path: string, siblings: string[]): Promise<IndexOption[]> {
  const main = join(dirname(path), 'requirements.txt');
  for (const file of [path, main, ...siblings]) {
    const included = new Set<string>();
    const options = await indexOptionsIn(file, included);
    if (options.length > 0 && included.has(path)) return options;
  }
  return indexOptionsIn(main);
}

/** The indexes that pip's own settings and variables name. */
export async function configuredIndexes(folder: string): Promise<string[]> {
  const settings = (await run(folder, `${PIP} config list`)).match(/index-url=.*/g) ?? [];
  return settings.join(' ').match(/https?:\/\/[^\s'"\\]+/g) ?? [];
}

/** How pip is made to ask only the indexes on a host, if there are any. */
export function onlyAt(host: string | undefined, configured: string[], options: IndexOption[]) {
  const indexes = [...options.filter(isIndex).map(([, url = '']) => url), ...configured];
  const own = indexes.filter((url) => host && URL.parse(url)?.host === host);
  const [first] = own;
  if (!first) return { options };
  const env = { PIP_INDEX_URL: first, PIP_EXTRA_INDEX_URL: own.join(' ') };
  return { options: options.filter((it) => !isIndex(it)), env };
}

/**
 * Whether pip is told of every index that the project tells another tool of. `uv pip compile` writes none into its
 * output, and pip would ask PyPI for the private packages there.
 */
export async function knowsIndexes(files: string[]): Promise<boolean> {
  const folder = dirname(files[0] ?? '');
  const project = basename(folder) === 'requirements' ? dirname(folder) : folder;
  const settings = ['pyproject.toml', 'uv.toml', 'Pipfile'].map((name) => join(project, name));
  const hosts: string[] = [];
  for (const path of settings.filter((it) => existsSync(it)))
    hosts.push(...registriesInFile(path, await readFile(path)).filter((it) => !isPublicRegistry(it)));
  if (hosts.length === 0) return true;
  const options = (await Promise.all(files.map((path) => indexOptionsIn(path)))).flat();
  const known = String([options, await configuredIndexes(folder)]);
  return hosts.every((host) => known.includes(host.replace(/:(443|80)$/, '')));
}
