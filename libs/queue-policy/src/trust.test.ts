import { expect, test } from '@jest/globals';
import { GATE_MS, Simulator } from './simulator.fixture';

const fork = (id: string, more = {}) => ({ id: `fork-${id}`, untrusted: true, ...more });
const isFork = (id: string) => id.startsWith('fork-');
const mixed = ({ started }: Simulator) =>
  started.map(({ lineup }) => lineup).filter((lineup) => lineup.some(isFork) && !lineup.every(isFork));

test('forks and trusted changes take turns, by the oldest that is stacked on nothing', () => {
  const queue = new Simulator().submit({ id: 'top', stackedOn: 'fork-a' }, fork('a'), { id: 'b' }, fork('c'));

  expect(queue.run().landings.map(({ lineup }) => lineup.toSorted())).toEqual([
    ['fork-a', 'fork-c'],
    ['b', 'top'],
  ]);
  expect(mixed(queue)).toEqual([]);
});

test.each([
  ['a trusted change', { id: 'repair', repairs: 'breakage' }],
  ['a fork', fork('repair', { repairs: 'breakage' })],
])('on a red target they share no gate, and %s can repair it from behind the others', (_, repair) => {
  const queue = new Simulator().push({ id: 'breakage', bad: true });
  queue.submit({ id: 'a' }, fork('b'), { id: 'top', stackedOn: 'fork-b' }).run(20 * GATE_MS);
  expect(queue.last!.targetRed).toBeDefined();

  queue.submit(repair).run();

  expect([queue.landed.length, queue.blamed, mixed(queue)]).toEqual([4, [], []]);
});

test('a target that has passed only without secrets is tested with them before a change is blamed', () => {
  const queue = new Simulator().submit(fork('a')).run();
  queue.submit({ id: 'bad', bad: true }).run();

  expect(queue.blamed).toEqual(['bad']);
  expect(queue.started.map(({ lineup }) => lineup)).toContainEqual([]);
});

test("a fork's failures say nothing of a trusted change that has the same tree", () => {
  const queue = new Simulator({ flakes: ({ lineup }) => lineup.some(isFork) });
  queue.submit(fork('a')).run(GATE_MS);
  queue.withdraw('fork-a');
  const before = queue.started.length;

  queue.submit({ id: 'b', duplicates: 'fork-a' }).run();

  expect([queue.landed, queue.blamed, queue.flakes]).toEqual([['b'], [], []]);
  expect(queue.started.slice(before).map(({ lineup }) => lineup)).toContainEqual(['b']);
});
