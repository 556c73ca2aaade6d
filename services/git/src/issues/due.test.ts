import { expect, test } from '@jest/globals';
import { isDue, type Looks } from './due';

function looksInAnHour(looks: Omit<Looks, 'times'>): number {
  const times: number[] = [];
  for (let now = 0; now < 3600_000; now += 1000) if (isDue({ ...looks, times }, now)) times.push(now);
  return times.length;
}

test('webhooks without end add few looks at a tracker that counts requests', () => {
  expect(looksInAnHour({})).toBe(120);
  expect(looksInAnHour({ isWoken: true })).toBeGreaterThan(120);
  expect(looksInAnHour({ isWoken: true })).toBeLessThanOrEqual(190);
  expect(looksInAnHour({ isWoken: true, isFree: true })).toBe(1800);
});
