import { expect, test } from '@jest/globals';
import { isUnchanged, wholeTree } from './reads';

const treeOf = (ids: Record<string, string>) =>
  new Map(Object.entries(ids).map(([path, id]) => [path, { type: 'blob', id }]));

test('a setup whose reads were not seen fits only the same tree', () => {
  const read = wholeTree(treeOf({ a: '1' }));

  const fits = [treeOf({ a: '1' }), treeOf({ a: '2' }), treeOf({ a: '1', b: '1' })].map((tree) =>
    isUnchanged(read, tree),
  );

  expect(fits).toEqual([true, false, false]);
});
