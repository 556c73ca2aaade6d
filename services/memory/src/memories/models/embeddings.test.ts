import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { describeSearch } from '@steward/api/search-status';
import { Embeddings } from './embeddings';
import type { Source } from './source';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** It takes texts in turn, at twice the real model's time. */
function setUp() {
  let freeAt = Date.now();
  const source: Source = {
    kind: 'local',
    model: 'model',
    isMeasured: true,
    status: { state: 'ready' },
    loaded: () => Promise.resolve(),
    async embed(texts) {
      freeAt = Math.max(freeAt, Date.now()) + 0.2 * texts.join('').length;
      await new Promise((resolve) => setTimeout(resolve, freeAt - Date.now()));
      return { outcome: 'ok', embeddings: texts.map(() => ({ vector: Int8Array.of(1), isFamiliar: true })) };
    },
  };
  const warn = jest.fn();
  const embeddings = new Embeddings(source, { warn });
  let made = 0;
  async function embeddedOf(count: number, length: number) {
    const asked = Array.from({ length: count }, () => embeddings.ofSubject(String(made++).padEnd(length)));
    await jest.advanceTimersByTimeAsync(3000);
    return (await Promise.all(asked)).filter(Boolean).length;
  }
  return { embeddings, warn, embeddedOf };
}

test('a director who adds 30 tasks, and then 30 workers and 30 more who start at once, all get meaning', async () => {
  const { embeddings, warn, embeddedOf } = setUp();

  expect([await embeddedOf(30, 60), await embeddedOf(30, 360), await embeddedOf(30, 360)]).toEqual([
    30, 30, 30,
  ]);
  expect(embeddings.wasBusy).toBe(false);
  expect(warn).not.toHaveBeenCalled();
});

test.each([
  ['too many', 1000, 40],
  ['too slow', 60, 360],
])('tasks that are %s for the model go by words, and that is told for a while', async (_, count, length) => {
  const { embeddings, warn, embeddedOf } = setUp();

  expect(await embeddedOf(count, length)).toBeLessThan(count);

  expect(warn).toHaveBeenCalledTimes(1);
  expect(
    describeSearch({ mode: 'hybrid', state: 'ready', waiting: 0, wasBusy: embeddings.wasBusy }),
  ).toContain('matched by words only');
  await jest.advanceTimersByTimeAsync(600_000);
  expect(embeddings.wasBusy).toBe(false);
});
