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
