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

  const withWords = (test: Placed) => ({
    test,
    words: wordsOf(`${test.name} ${test.body} ${test.cases.join()}`),
    own: wordsOf(test.body),
  });
  const added = [...free].map(withWords);
  const scores = left()
    .map(withWords)
    .flatMap((old) =>
      added.flatMap((now) => {
        const alike = old.test.name === now.test.name ? 1 : likeness(old.words, now.words);
        const isAbsorbed =
          old.own.size > 0 &&
          sharedBy(old.own, now.words) / old.own.size >= ABSORBED &&
          (now.test.cases.length > 1 || now.test.checks.length > old.test.checks.length);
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
  const [had, has] = [partsOf(old), partsOf(now)];
  const lost = without(had, has).filter((it) => !gained.has(it));
  const isToothless = ({ checks, calls }: Test) => checks.length + calls.length === 0;
  if (
    isToothless(old)
      ? isBlank(now) && !isBlank(old)
      : isToothless(now) &&
        lost.length > 0 &&
        (lost.some(Boolean) || isBlank(now) || now.body.length < old.body.length / 2)
  )
    return 'test_emptied';

  // A function may stop counting as a helper, while the test calls it as before.
  const removed = lost.filter((it) => !(old.calls.includes(it) && now.body.includes(it)));
  const added = without(has, had).filter(Boolean);
  const isMarked = (row: string) => /\b(skip|xfail)/.test(row);
  const isSkippedRow = (row: string) =>
    !isMarked(row) && added.some((it) => isMarked(it) && it.includes(row.replace(/^\(|\)$/g, '')));
  if (removed.some(isSkippedRow)) return 'test_skipped';
  const isMadeConditional = (part: string) =>
    added.some((it) => it.startsWith('if') && it !== part && it.endsWith(part));
  // Where some were written anew, fewer may well say as much. One that was only edited replaces no other.
  const isEdit = (part: string) =>
    removed.some((it) => likeness(wordsOf(it), wordsOf(part)) >= ALIKE && part.length < it.length * 1.3);
  const isFewer =
    removed.length > added.length && added.length * removed.length < MOST_PAIRS / 100 && added.every(isEdit);
  return isFewer ||
    (removed.length === added.length &&
      removed.length < 100 &&
      removed.length > 0 &&
      removed.every(isMadeConditional))
    ? 'test_narrowed'
    : undefined;
}

export function partsOf({ checks, calls, cases }: Test): string[] {
  return [...checks, ...calls, ...cases];
}

function sharedBy(some: Set<string>, others: Set<string>): number {
  return [...some].filter((word) => others.has(word)).length;
}

function likeness(some: Set<string>, others: Set<string>): number {
  return (2 * sharedBy(some, others)) / (some.size + others.size);
}

function isBlank({ body }: Test): boolean {
  return /^(pass|return|\.\.\.|"\w*"|[{};])*$/.test(body);
}
