import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';

/** The repository that a working tree belongs to, and its remotes. */
export async function sourcesOf(tree: string): Promise<string[]> {
  const { gitText } = await import('@steward/git');
  const ask = (...args: string[]) => gitText(tree, args, { accept: [1, 128] });
  const [common, remotes] = await Promise.all([
    ask('rev-parse', '--git-common-dir'),
    ask('remote', '--verbose'),
  ]);
  const urls = [...remotes.matchAll(/\t(.*) \((?:fetch|push)\)/g)].map(([, url = '']) => url);
  return [common, ...urls].filter(Boolean).map((source) => (isUrl(source) ? source : resolve(tree, source)));
}

/** As git has it: a URL, or `host:path`, has a colon before any slash. */
export function isUrl(source: string): boolean {
  return /^[^/]+:/.test(source);
}

/** A URL or a path as it was typed here, for a service that runs in another folder. */
export function sourceAt(typed: string): string {
  if (existsSync(typed)) return realpathSync(typed);
  return isUrl(typed) || typed === '' ? typed : resolve(typed);
}

/** The same for the different ways of writing one repository's address. */
export function identityOf(source: string): string {
  const location = source.replace(/^file:\/\//, '');
  const canonical = isAbsolute(location)
    ? existsSync(location)
      ? realpathSync(location)
      : location
    : location
        .replace(/^(?:\w+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?|(?:[^/]*@)?([^/:]+):)\/?/, '$1$2/')
        .toLowerCase();
  return canonical.replace(isAbsolute(location) ? /\/\.git\/?$/ : /(\.git)?\/*$/, '');
}
