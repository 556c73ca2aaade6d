import { expect, test } from '@jest/globals';
import { lastingCallers } from './lasting';

function setUp() {
  const world = { ms: 0 };
  const callers = lastingCallers(() => ++world.ms);
  const load = (name, revocations) =>
    callers.load(name, () => Promise.resolve({ caller: { name }, revocations }));
  return { world, callers, load };
}

test("one token's look-up vouches for the others, for two seconds and while none is revoked", async () => {
  const { world, callers, load } = setUp();
  await load('a', 0);
  world.ms += 2000;
  expect(callers.get('a')).toBeUndefined();
  await load('b', 0);
  expect(callers.get('a')).toEqual({ name: 'a' });
  await load('b', 1);
  expect([callers.get('a'), callers.get('b')]).toEqual([undefined, { name: 'b' }]);
});

test('after a second, one caller is sent to look again while the others are still vouched for', async () => {
  const { world, callers, load } = setUp();
  await load('a', 0);
  world.ms += 1000;
  expect([callers.get('a'), callers.get('a')]).toEqual([undefined, { name: 'a' }]);
});

test('an announced revocation counts at once, even against an answer that was on its way', async () => {
  const { callers, load } = setUp();
  await load('a', 0);
  const late = load('b', 0);
  callers.forget();
  await late;
  expect([callers.get('a'), callers.get('b')]).toEqual([undefined, undefined]);
});

test("a session's token is not remembered", async () => {
  const { callers, load } = setUp();
  await load('a', 0);
  await load('session', undefined);
  expect(callers.get('session')).toBeUndefined();
});
