import { pathOf } from '@steward/folder';
import picomatch from 'picomatch';
import { ScanError } from '../report';
import { type Tree } from './tree';

const FILE = '.steward/docs-ignore';

export interface Ignores {
  file(path: string): boolean;
  /** Whether a pattern with `!` asks for a page. */
  isWanted(path: string): boolean;
  target(target: string): boolean;
}

/** Patterns as in `.gitignore`: one with no slash inside matches at any depth, and the last that matches decides. */
export function pathMatcher(patterns: string[], folder = ''): (path: string) => boolean {
  const rules = patterns.flatMap((pattern) => {
    const [, not, glob = ''] = /^(!)?(.*?)\/*$/s.exec(pattern) ?? [];
    if (glob === '') return [];
    const full = pathOf(folder.replace(/[^\w/.-]/g, '\\$&'), glob.includes('/') ? glob : `**/${glob}`);
    return { ignores: !not, matches: picomatch([full, `${full}/**`], { dot: true }) };
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.ignores ?? false;
}

export function patternsIn(text = ''): string[] {
  return text
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
}

/** The repository's own patterns, and those given for this scan, which start at the scanned folder. */
export function readIgnores(tree: Tree, scanned: string, given: string[]): Ignores {
  const text = tree.read(FILE);
  if (text && /[\0\uFFFD]/.test(text)) throw new ScanError(`${FILE} is not UTF-8. Save it as UTF-8.`);
  const stored = patternsIn(text);
  const isForFiles = (pattern: string) => !pattern.startsWith('target:');
  const files = [pathMatcher(stored.filter(isForFiles)), pathMatcher(given.filter(isForFiles), scanned)];
  const targets = [...stored, ...given]
    .filter((pattern) => !isForFiles(pattern))
    .map((pattern) =>
      pattern
        .slice('target:'.length)
        .trim()
        .replace(/[^\w*]/g, '\\$&')
        .replace(/\*+/g, '.*'),
    )
    .map((source) => new RegExp(`^${source}$`, 's'));
  const negated = (patterns: string[]) =>
    patterns.filter((it) => it.startsWith('!')).map((it) => it.slice(1));
  const wanted = [pathMatcher(negated(stored)), pathMatcher(negated(given), scanned)];
  return {
    isWanted: (path) => wanted.some((matches) => matches(path)),
    file: (path) => files.some((matches) => matches(path)),
    target: (target) => targets.some((pattern) => pattern.test(target)),
  };
}
