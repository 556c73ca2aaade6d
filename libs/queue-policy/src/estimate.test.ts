import { expect, test } from '@jest/globals';
import { estimate } from './index';
import { patches } from './repository.fixture';
import { GATE_MS, Simulator } from './simulator.fixture';

test('a calm queue lands in one round, or as fast as its batches allow', () => {
  expect(estimate(100, GATE_MS, { slots: 4 })).toBe(GATE_MS);
  expect(estimate(9, GATE_MS, { slots: 4, maxBatch: 1 })).toBe(3 * GATE_MS);
});

test.each([1, 4, 8])('with failures and %i slots it is within a factor of 1.5 of what happens', (slots) => {
  const all = patches(200).map((patch, index) => ({ ...patch, bad: index % 10 === 3 }));
  const queue = new Simulator({ slots }).submit(...all.slice(0, 100)).run();
  const { now, memory } = queue;
  const ratio =
    estimate(100, GATE_MS, { slots, memory })! / (queue.submit(...all.slice(100)).run().now - now);
  expect(Math.max(ratio, 1 / ratio)).toBeLessThan(1.5);
});

test('there is none without slots or on a red target', () => {
  const { memory } = new Simulator()
    .push({ id: 'breakage', bad: true })
    .submit({ id: 'a' })
    .run(5 * GATE_MS);
  expect(estimate(1, GATE_MS, { slots: 4, memory })).toBeUndefined();
  expect(estimate(1, GATE_MS, { slots: 0 })).toBeUndefined();
});
