import { expect, test } from '@jest/globals';
import { fuse } from './fuse';

const neighbours = [
  { key: 1, score: 0.9 },
  { key: 2, score: 0.2 },
];

/** Which leads: 0, which has this one term of the query, or 1, which is nearest in meaning. */
function leader(query: string, term: string, { isFamiliar = true, hasVector = true } = {}) {
  const matches = new Map([[0, { score: 4, terms: [term] }]]);
  const relevance = fuse(matches, query, { neighbours, isFamiliar, hasVector: () => hasVector });
  return [...relevance].sort((a, b) => b[1] - a[1])[0][0];
}

test('a memory with the whole query and no vector leads the nearest neighbour', () => {
  expect(leader('zebra', 'zebra', { hasVector: false })).toBe(0);
});

test('the nearest neighbour leads a match of one word in four, unless that is an identifier', () => {
  expect(leader('saving orders gives zebra', 'zebra')).toBe(1);
  expect(leader('saving orders gives E4711', 'e4711')).toBe(0);
  expect(leader('saving orders calls verifyToken', 'verifytoken')).toBe(0);
});

test('words lead in a language that the model does not know', () => {
  expect(leader('Bestellung speichern liefert Zebra', 'zebra', { isFamiliar: false })).toBe(0);
});
