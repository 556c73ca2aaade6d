import { expect, test } from '@jest/globals';
import { streamLog } from './log';

test('a long output is sent as its beginning and its end, in pieces that the service takes', async () => {
  const pieces: string[] = [];
  const log = streamLog((_, text) => Promise.resolve(void pieces.push(text)));
  log.write('first\n');
  for (let count = 0; count < 100; count++) log.write('€'.repeat(100_000));
  log.write('last\n');

  await log.close();

  expect(pieces.join('').replace(/€+/g, '€')).toBe('first\n€\n[… 7640715 characters left out …]\n€last\n');
  expect(Math.max(...pieces.map((piece) => Buffer.byteLength(piece)))).toBeLessThanOrEqual(256 * 1024);
});

test('a piece whose call failed is sent again under its number', async () => {
  const calls: [number, string][] = [];
  const log = streamLog((...call) =>
    calls.push(call) === 1 ? Promise.reject(new Error('away')) : Promise.resolve(),
  );
  log.write('one');
  await expect(log.close()).rejects.toThrow('away');
  log.write('two');

  await log.close();

  expect(calls).toEqual([
    [1, 'one'],
    [1, 'one'],
    [2, 'two'],
  ]);
});
