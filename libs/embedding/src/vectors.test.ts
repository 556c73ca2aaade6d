import { expect, test } from '@jest/globals';
import { VectorSet } from './vectors';

const at = (degrees: number) =>
  Int8Array.from([Math.cos, Math.sin], (part) => Math.round(127 * part((degrees * Math.PI) / 180)));
const keys = (found) => found.map(([key]) => key);

test('the nearest are found after removals, past any number that are refused, and in a copy', () => {
  const set = new VectorSet<number>(2);
  for (let degrees = 0; degrees < 180; degrees += 3) set.set(degrees, at(degrees));
  for (const key of [0, 6, 177]) set.delete(key);
  set.set(90, at(0));
  const { keys: copied, matrix } = set.copy();

  for (const each of [set, new VectorSet(2, copied, matrix)]) {
    expect(keys(each.nearest(at(0), 3))).toEqual([90, 3, 9]);
    expect(keys(each.nearest(at(0), 2, -1, (key) => key > 170))).toEqual([171, 174]);
    expect(keys(each.nearest(at(0), 10, Math.cos(0.1)))).toEqual([90, 3]);
    // A query may be a view into a larger buffer.
    expect(keys(each.nearest(each.get(45)!, 1))).toEqual([45]);
  }
});
