import { expect, test } from '@jest/globals';
import { batchByKey } from './batch';

test('what gathers for a key is worked on together, up to a weight, and a failure ends only its own item', async () => {
  const batches: string[] = [];
  const double = batchByKey(
    (items: number[], key) => {
      batches.push(`${key}: ${items.join()}`);
      return items.includes(0)
        ? Promise.reject(new Error('zero'))
        : Promise.resolve(items.map((it) => 2 * it));
    },
    { most: 5, weigh: (item) => item },
  );

  const results = await Promise.all(
    [...[1, 2, 9, 0, 4, 3].map((item) => double('a', item)), double('b', 1)].map((it) => it.catch(String)),
  );

  expect(results).toEqual([2, 4, 18, 'Error: zero', 8, 6, 2]);
  expect(batches.filter((it) => it.startsWith('a'))).toEqual([
    'a: 1,2',
    'a: 9',
    'a: 0,4',
    'a: 0',
    'a: 4',
    'a: 3',
  ]);
  expect(await double('a', 5)).toBe(10);
});
