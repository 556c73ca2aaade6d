import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { lineGraph } from './cycles';

function cycleOf(after) {
  const graph = lineGraph();
  for (const positions of after) graph.add(positions);
  return graph.findCycle();
}

test('a cycle is found exactly when the lines cannot be put in order, and is a real one', () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(5), { maxLength: 2 }), { minLength: 6, maxLength: 6 });
  const thinned = fc
    .tuple(graphs, fc.nat(63))
    .map(([all, bits]) => all.map((it, n) => ((bits >> n) & 1 ? it : [])));
  fc.assert(
    fc.property(thinned, (after) => {
      const done = new Set();
      for (const _ of after)
        for (const [line, blockers] of after.entries())
          if (blockers.every((it) => done.has(it))) done.add(line);

      const cycle = cycleOf(after) ?? [];

      expect(cycle.length === 0).toBe(done.size === after.length);
      expect(cycle.filter((line, n) => !after[line].includes(cycle[(n + 1) % cycle.length]))).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a chain too long for recursion is followed to its end', () => {
  const chain = (last) => Array.from({ length: 100_000 }, (_, n) => (n < 99_999 ? [n + 1] : last));

  expect(cycleOf(chain([]))).toBeUndefined();
  expect(cycleOf(chain([99_998]))).toEqual([99_998, 99_999]);
});
