import { expect, test } from '@jest/globals';
import { KeywordIndex } from './keywords';
import { termsOf } from './terms';

const find = (index: KeywordIndex, query: string) =>
  [...index.match({ terms: termsOf(query), accept: () => true, wanted: 10, prefixes: true })].sort(
    (a, b) => b[1].score - a[1].score,
  );
const keys = (index: KeywordIndex, query: string) => find(index, query).map(([key]) => key);

function indexOf(...titles: string[]) {
  const index = new KeywordIndex();
  for (const [key, title] of titles.entries()) index.put(key, { title, content: '', scopePath: '.' });
  return index;
}

test('rare words count for more than common ones, and a whole word for more than a longer one', () => {
  const index = indexOf(
    'cache keys',
    'cache zebra',
    'authentication',
    'auth',
    'cache size',
    'zebra '.repeat(40),
  );
  expect(keys(index, 'cache zebra').slice(0, 2)).toEqual([1, 5]);
  expect(keys(index, 'auth')).toEqual([3, 2]);
});

test('a replaced text leaves no trace, in the index or its copy, and a copy can leave a text out', () => {
  const index = indexOf('old words here', 'other words', 'hunter22');
  index.put(0, { title: 'new words', content: '', scopePath: '.' });
  const fresh = indexOf('new words', 'other words', 'hunter22');

  for (const each of [index, new KeywordIndex(index.copy(new Set()))])
    for (const query of ['old', 'new words', 'hunter22'])
      expect(find(each, query)).toEqual(find(fresh, query));
  expect(index.copy(new Set([2])).terms.sort()).toEqual(['new', 'other', 'word']);
});

test('the best few are those that weighing and sorting all the matches would give', () => {
  const words = Array.from({ length: 32 }, (_, n) => `w${n}`);
  const index = indexOf(
    ...Array.from({ length: 300 }, (_, n) => `w${n % 32} w${n % 7} ${'x '.repeat(n % 5)}`),
  );
  const query = { terms: words, accept: (key) => key % 3 > 0, wanted: 20, prefixes: false };
  const worthOf = (terms: readonly string[]) => (terms.includes('w1') ? 0 : 1 / terms.length);
  const all = index.match(query);

  expect(new Set([...all.values()].flatMap(({ terms }) => terms))).toEqual(new Set(words));
  expect(index.best(query, worthOf)).toEqual(
    [...all]
      .map(([key, { score, terms }]) => ({ key, score: score * worthOf(terms) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, 20),
  );
  expect(index.best(query, () => 0)).toEqual([]);
});
