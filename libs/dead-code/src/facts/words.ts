import { nameOf } from '@steward/folder';
import { brandOf, CHECKERS, isUnderstood } from '../entries/programs';

const LONGEST = 300;
const SEPARATORS = /[\s"'`=,;:<>|&()\\]+/;

/** Settings whose folders and patterns say what to check, style or leave out, and not what to load. */
const PASSIVE_KEY =
  /^(purge|exclude|ignores?|ignore[A-Z]\w*|\w*Ignore\w*|alias(es)?|rootDir|baseUrl|outDir|watch\w*|\w*[cC]overage\w*|moduleNameMapper|modulePaths|lint-staged|workspaces|exports|typesVersions|sideEffects|namedInputs|outputs|sourceRoot|lintFilePatterns)$/;
/** These are passive for the tools that are known. Another tool may load what they name. */
const USUALLY_PASSIVE_KEY = /^(content|files|project|include|paths|imports|roots?|modules|inputs)$/;

/** Returns what tells the keys of a file of settings whose folders and patterns load nothing. */
export function passiveKeysOf(path: string): (key: string) => boolean {
  const tool = nameOf(path).replace(/^\.(\w+?)(rc)?\b.*/, '$1');
  if (CHECKERS.has(brandOf(tool)) && brandOf(tool) !== 'babel') return () => true;
  const isKnown = isUnderstood(tool) || /^(package|project|jsr|knip|tailwind)\./.test(tool);
  return (key) => PASSIVE_KEY.test(key) || (isKnown && USUALLY_PASSIVE_KEY.test(key));
}

export const hasExtension = (word: string): boolean => /\.[a-z]\w{1,7}([?#]|$)/i.test(word);

export function wordsOf(text: string): string[] {
  // A comma inside braces is part of a pattern.
  const plain = text.includes('{') ? text.replace(/\$?\{[\w,.]*\}/g, '*') : text;
  return plain.split(SEPARATORS).filter((word) => word.length > 1 && word.length < LONGEST);
}

/** What in one string of a program or a setting may name a file or a package. */
export function namesIn(text: string): string[] {
  if (/^[\w@.*/~#$[\]+-]*$/.test(text)) return text.length > 1 && text.length < LONGEST ? [text] : [];
  const words = wordsOf(text);
  const isCommand = /^([a-z][\w@/.-]*)( |$)/.test(text) && words.length < 12 && !text.includes('\n');
  const whole = text.length < LONGEST && !text.includes('\n') && hasExtension(text) ? [text] : [];
  return [...whole, ...words.filter((word, index) => /[./]\w/.test(word) || (isCommand && index < 2))];
}

export function unique(items: string[]): string[] | undefined {
  return items.length > 0 ? [...new Set(items)] : undefined;
}
