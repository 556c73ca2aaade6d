import { attempt, nameOf } from '@steward/folder';
import { CHECKERS } from '../entries/programs';
import { DEPENDENCY_SECTIONS, fieldsOf, stringsIn } from '../project/packages';
import type { Facts } from './facts';
import { hasExtension, namesIn, passiveKeysOf, unique, wordsOf } from './words';

const MOST_WORDY_CHARACTERS = 100_000;
const CHECKER = new RegExp(`(^|[\\s/"'])(${[...CHECKERS].join('|')}|next lint)(-cli\\d?)?(\\s|$)`);
const DESCRIPTIVE = [
  ...DEPENDENCY_SECTIONS,
  'name',
  'description',
  'keywords',
  'repository',
  'homepage',
  'bugs',
  'author',
  'directories',
];

/** The plain words after the program. Those of a package manager are the names of scripts. */
function argumentsOf(command: string): string[] {
  const [program = '', ...rest] = wordsOf(command);
  return /^(npm|pnpm|yarn|run|cd|echo|turbo|nx|lerna)\b/.test(program)
    ? []
    : rest.filter((it) => /^\w[\w-]*$/.test(it));
}

export function jsonFacts(path: string, text: string): Facts | undefined {
  const name = nameOf(path);
  if (/^[jt]sconfig/.test(name))
    return { settings: unique(wordsOf(text.replace(/"(ex|in)clude"\s*:\s*\[[^\]]*\]/g, ''))) };
  const value = attempt(() => JSON.parse(text) as unknown);
  if (value === undefined) return undefined;
  const [strings, settings]: [string[], string[]] = [[], []];
  const isPassiveKey = passiveKeysOf(path);
  const collect = (node: unknown, into: string[]): void => {
    if (typeof node === 'string') for (const word of namesIn(node)) into.push(word);
    for (const [key, field] of Object.entries(fieldsOf(node))) {
      if (!Array.isArray(node)) settings.push(key);
      collect(field, isPassiveKey(key) ? settings : into);
    }
  };
  if (name === 'package.json') {
    const { scripts, ...rest } = fieldsOf(value);
    for (const command of stringsIn(scripts).flatMap((script) => script.split(/&&|\|\||;/)))
      if (CHECKER.test(command)) settings.push(...wordsOf(command));
      // A program that is given a folder may load all of it.
      else strings.push(...wordsOf(command), ...argumentsOf(command).map((word) => `./${word}`));
    collect(Object.fromEntries(Object.entries(rest).filter(([key]) => !DESCRIPTIVE.includes(key))), strings);
  } else collect(value, strings);
  const kept = (words: string[]) =>
    unique(
      text.length < MOST_WORDY_CHARACTERS
        ? words
        : words.filter((it) => hasExtension(it) || it.includes('/')),
    );
  return { strings: kept(strings), settings: kept(settings) };
}
