import type { Reason, Test } from '../model';
import { wordsOf } from './checks';

export interface Placed extends Test {
  path: string;
}

/** Two tests with this share of their words in common are one that was renamed and edited. */
const ALIKE = 0.6;
/** A test with this share of its words in a new table of cases has become one of its rows. */
const ABSORBED = 0.8;
/** Beyond this many pairs, only names and equal bodies are matched. */
const MOST_PAIRS = 1_000_000;

/** What is left of `all` once each of `some` has been taken out of it. */
export function without(all: string[], some: string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of some) counts.set(item, (counts.get(item) ?? 0) + 1);
  return all.filter((item) => {
    const count = counts.get(item) ?? 0;
    counts.set(item, count - 1);
    return count <= 0;
  });
}

/** Finds what each test has become, in whichever file. */
export function pairUp(before: Placed[], after: Placed[]): Map<Placed, Placed> {
  const pairs = new Map<Placed, Placed>();
  const free = new Set(after);
  const pair = (old: Placed, now: Placed) => {
    pairs.set(old, now);
    free.delete(now);
  };
  const left = () => before.filter((test) => !pairs.has(test));
  const likenesses: (keyof Placed)[][] = [
    ['path', 'suite', 'name', 'body'],
    ['name', 'body'],
    ['path', 'suite', 'name'],
    ['body'],
    ['path', 'name'],
    ['suite', 'name'],
  ];
  for (const fields of likenesses) {
    const keyOf = (test: Placed) => JSON.stringify(fields.map((field) => test[field]));
    const candidates = new Map<string, Placed[]>();
    for (const test of free) candidates.set(keyOf(test), [...(candidates.get(keyOf(test)) ?? []), test]);
    for (const old of left()) {
      const now = candidates.get(keyOf(old))?.shift();
      if (now) pair(old, now);
    }
  }
  if (left().length * free.size > MOST_PAIRS) return pairs;

  const withWords = (test: Placed) => ({ test, words: wordsOf(`${test.name} ${test.body} ${test.cases.join()}`), own: wordsOf(test.body) });
  const added = [...free].map(withWords);
  const scores = left()
    .map(withWords)
    .flatMap((old) =>
      added.flatMap((now) => {
        const shared = (words: Set<string>) => [...words].filter((word) => now.words.has(word)).length;
        const alike = old.test.name === now.test.name ? 1 : (2 * shared(old.words)) / (old.words.size + now.words.size);
        const isAbsorbed = old.own.size > 0 && shared(old.own) / old.own.size >= ABSORBED && (now.test.cases.length > 1 || now.test.checks.length > old.test.checks.length);
        return alike >= ALIKE || isAbsorbed ? { old: old.test, now: now.test, alike, isAbsorbed } : [];
      }),
    );
  for (const { old, now, isAbsorbed } of scores.sort((a, b) => b.alike - a.alike))
    if (!pairs.has(old) && (isAbsorbed || free.has(now))) pair(old, now);
  return pairs;
}

/** `gained` holds the assertions and cases that the change adds anywhere, since one may only have moved. */
export function weakeningOf(old: Test, now: Test, gained: Set<string>): Reason['code'] | undefined {
  if (old.skips.includes('skip')) return undefined;
  if (without(now.skips, old.skips).some((skip) => !old.skips.includes(skip))) return 'test_skipped';
  if (now.exits > old.exits) return 'test_cut_short';
  const lost = (field: 'checks' | 'cases') => without(old[field], now[field]).filter((it) => !gained.has(it));
  const isEmptied = old.checks.length > 0 ? now.checks.length === 0 && lost('checks').length > 0 : isBlank(now) && !isBlank(old);
  if (isEmptied) return 'test_emptied';
  // Where some were rewritten, fewer may well say as much.
  const isNarrowed = (['checks', 'cases'] as const).some(
    (field) => lost(field).length > 0 && without([...now.checks, ...now.cases], [...old.checks, ...old.cases]).length === 0,
  );
  return isNarrowed ? 'test_narrowed' : undefined;
}

function isBlank({ body }: Test): boolean {
  return /^(pass|return|\.\.\.|"\w*"|[{};])*$/.test(body);
}
