export type Level = 'patch' | 'minor';
export type Change = Level | 'breaking';

/** A first number from here on is a year, and says nothing of what breaks. */
const FIRST_YEAR = 1990;
const NO_CEILING = '99999999';

/** Whether it is a release, and no pre-release, alias or address. */
export const isRelease = (version: string) => /^\d+(\.\d+)*(\.post\d+)?(\+[\w.-]+)?$/.test(version);

/** At least three. */
function numbersOf(version: string): number[] {
  const numbers = (/^\d+(\.\d+)*/.exec(version)?.[0] ?? '0').split('.').map(Number);
  return [...numbers, 0, 0].slice(0, Math.max(3, numbers.length));
}

function firstDifference(a: number[], b: number[]): number {
  return (a.length > b.length ? a : b).findIndex((_, index) => (a[index] ?? 0) !== (b[index] ?? 0));
}

export function compare(a: string, b: string): number {
  const [ours, theirs] = [numbersOf(a), numbersOf(b)];
  const at = firstDifference(ours, theirs);
  return at < 0 ? +isRelease(a) - +isRelease(b) : (ours[at] ?? 0) - (theirs[at] ?? 0);
}

/** The first number that is not 0 is the one that breaks: 0.2 to 0.3 does, and so does 0.0.1 to 0.0.2. */
function breakingPlace([major = 0, minor = 0]: number[]): number {
  if (major >= FIRST_YEAR) return -1;
  return major > 0 ? 0 : minor > 0 ? 1 : 2;
}

/** A pre-release promises nothing, to those who come to it or to those who leave it. */
export function changeBetween(from: string, to: string): Change {
  if (!isRelease(from) || !isRelease(to)) return 'breaking';
  const numbers = numbersOf(from);
  const at = firstDifference(numbers, numbersOf(to));
  if (compare(to, from) < 0 || (at >= 0 && at <= breakingPlace(numbers))) return 'breaking';
  return at === 0 || at === 1 ? 'minor' : 'patch';
}

export const isWithin = (level: Level, from: string, to: string) =>
  ['patch', level].includes(changeBetween(from, to));

/** The range of what `version` may become, as its two comparisons. */
export function boundsOf(version: string, level: Level): [string, string] {
  const numbers = numbersOf(version).slice(0, 3);
  const place = Math.max(breakingPlace(numbers), level === 'patch' ? 1 : -1);
  const next = numbers.map((number, index) => (index > place ? 0 : number + Number(index === place)));
  return [`>=${version.replace(/\+.*/, '')}`, `<${place < 0 ? NO_CEILING : next.join('.')}`];
}
