import { afterEach, expect, jest, test } from '@jest/globals';
import { limitPerTool } from './concurrency';

afterEach(() => jest.useRealTimers());

test('calls beyond 16 wait for an end or a slow call, unless they are of another tool or their client has left', async () => {
  jest.useFakeTimers();
  const limited = limitPerTool();
  const endings = [];
  const call = (tool, signal = new AbortController().signal) =>
    limited(tool, signal, () => new Promise((resolve) => endings.push(resolve)));
  const begunAfter = async (ms) => (await jest.advanceTimersByTimeAsync(ms), endings.length);

  const [first] = Array.from({ length: 17 }, () => call('a'));
  const left = call('a', AbortSignal.abort()).catch(({ name }) => name);
  void call('a');
  void call('b');
  expect(await begunAfter(1)).toBe(17);

  endings[0]('answer');
  expect(await first).toBe('answer');
  expect(await begunAfter(1)).toBe(18);
  expect(await begunAfter(5000)).toBe(19);
  expect(await left).toBe('AbortError');
});
