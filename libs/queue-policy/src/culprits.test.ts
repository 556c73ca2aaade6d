import { describe, expect, test } from '@jest/globals';
import { patches } from './repository.fixture';
import { GATE_MS, naming, Simulator, type Settings } from './simulator.fixture';

const lineups = (queue: Simulator) => queue.started.map(({ lineup }) => lineup.join(' '));
const wholeGates = (queue: Simulator) => queue.started.filter(({ probeOf }) => !probeOf);
const probing: Partial<Settings> = {
  evidence: () => ({ retestable: true }),
  duration: ({ probeOf }) => (probeOf ? GATE_MS / 20 : GATE_MS),
};

/** The mean number of gate times and of whole gates, on new queues with the bad changes in different places. */
function cost(count: number, bad: number, settings: Partial<Settings> = {}) {
  const seeds = 20;
  const total = { rounds: 0, gates: 0 };
  for (let seed = 0; seed < seeds; seed++) {
    const all = patches(count, bad, seed);
    const queue = new Simulator(settings).submit(...all).run();
    expect(queue.blamed).toEqual(all.flatMap((it) => (it.bad ? it.id : [])));
    expect(queue.landed).toHaveLength(count - bad);
    total.rounds += queue.now / GATE_MS;
    total.gates += wholeGates(queue).length;
  }
  return { rounds: total.rounds / seeds, gates: total.gates / seeds };
}

describe('the cost of a search', () => {
  test.each([
    ['5 in 50 with a silent gate', 50, 5, {}, 10.3, 38],
    ['5 in 50 when the first is named', 50, 5, { evidence: (_, bad) => naming(bad.slice(0, 1)) }, 5.6, 21],
    ['5 in 50 when all are named', 50, 5, { evidence: (_, bad) => naming(bad) }, 4.5, 17],
    ['3 in 30 with probes', 30, 3, probing, 3.4, 12],
    ['10 in 30', 30, 10, {}, 14, 54],
    ['1 in 3', 3, 1, {}, 3, 6],
    [
      '5 in 50 when innocents are named',
      50,
      5,
      { evidence: ({ lineup }) => naming(lineup.slice(-1)) },
      20,
      70,
    ],
  ])('%s', (_, count, bad, settings, rounds, gates) => {
    const found = cost(count, bad, settings);
    expect(found.rounds).toBeLessThanOrEqual(rounds);
    expect(found.gates).toBeLessThanOrEqual(gates);
  });

  test.each(['like_name', 'imported', 'history'] as const)('a clue of the kind %s shortens it', (cause) => {
    const evidence = (_, bad) => naming(bad, cause);
    expect(cost(50, 1, { evidence }).rounds).toBeLessThan(cost(50, 1).rounds);
  });
});

describe('suspects', () => {
  const named: Partial<Settings> = { evidence: (_, bad) => naming(bad) };

  test('good changes pass a suspect before its verdict, which says why it was suspected', () => {
    const queue = new Simulator({ ...named, slots: 1 }).submit({ id: 'first' }).run();
    queue.submit({ id: 'x', bad: true }, { id: 'y', bad: true }, ...patches(6)).run(5 * GATE_MS);
    expect([queue.landed.length, queue.blamed]).toEqual([7, []]);
    expect(queue.last!.waiting[0]).toEqual({
      id: 'x',
      reason: 'retrying',
      suspicion: { cause: 'named', path: 'x.js', gateId: 'gate-1' },
    });
    expect(queue.run().ejected).toMatchObject([
      { suspicion: { path: 'x.js' } },
      { suspicion: { path: 'y.js' } },
    ]);
  });

  test('changes that are stacked on a suspect or conflict with it do not pass it', () => {
    const queue = new Simulator({
      ...named,
      flakes: ({ lineup }) => lineup.includes('a') && queue.now < 2 * GATE_MS,
    });
    queue.settings.evidence = () => naming(['a']);
    queue.submit(
      { id: 'a' },
      { id: 'above', stackedOn: 'a' },
      { id: 'rival', conflictsWith: 'a' },
      { id: 'b' },
    );
    expect(queue.run().landed).toEqual(['b', 'a', 'above']);
    expect(queue.ejected).toEqual([{ id: 'rival', reason: 'conflict' }]);
  });

  test('a suspect is not blamed while a change that it may need waits for a culprit ahead', () => {
    const queue = new Simulator(named);
    queue.submit({ id: 'x', bad: true }, { id: 'rival', conflictsWith: 'x' }, { id: 'a', needs: 'rival' });
    expect([queue.run().landed, queue.blamed]).toEqual([['rival', 'a'], ['x']]);
  });

  test('a change that is stacked on a suspect keeps its place', () => {
    const flakes = ({ lineup, attempt }) => lineup.join() === 'a' && attempt === 1;
    const queue = new Simulator({ flakes, duration: (_, passes) => (passes ? GATE_MS : GATE_MS / 10) });
    queue.submit({ id: 'first' }).run().submit({ id: 'a' });
    queue.at(1.2 * GATE_MS, () => queue.submit({ id: 'above', stackedOn: 'a' }, { id: 'b', needs: 'above' }));
    expect(queue.run().landed).toEqual(['first', 'a', 'above', 'b']);
  });

  test('a culprit is blamed though the changes behind it undo each other', () => {
    const queue = new Simulator().submit({ id: 'x', bad: true }, { id: 'a' });
    queue.submit({ id: 'b', stackedOn: 'a', undoes: 'a' }).run(20 * GATE_MS);
    expect([queue.landed, queue.blamed]).toEqual([['a', 'b'], ['x']]);
  });

  test('a suspect without a slot says so, which claims one from the other targets', () => {
    const queue = new Simulator().submit({ id: 'x', bad: true });
    queue.at(GATE_MS, () => (queue.settings.slots = 0));
    expect(queue.run().last!.waiting).toMatchObject([{ id: 'x', reason: 'no_slots' }]);
  });

  test.each([1, 4])('with %i slots, a stream of arrivals does not starve a verdict', (slots) => {
    const queue = new Simulator({ ...named, slots }).submit({ id: 'x', bad: true });
    patches(200).forEach((patch, index) => queue.at(index * 500, () => queue.submit(patch)));
    expect(queue.run(10 * GATE_MS).blamed).toEqual(['x']);
  });

  test('a flood of arrivals with named culprits does not keep the head from landing', () => {
    const queue = new Simulator({ ...named, slots: 1 });
    for (const [index, { id }] of patches(100).entries())
      queue.at(index * 400, () => queue.submit({ id, bad: index % 5 === 4 }));
    expect(queue.run(12 * GATE_MS).landed).toEqual(expect.arrayContaining(['c1', 'c2', 'c3']));
  });

  test('the memory stays small when many changes are searched', () => {
    const queue = new Simulator().submit(...patches(1000, 3, 1)).run(4 * GATE_MS);
    const { batches } = queue.memory!;
    expect(batches.length).toBeGreaterThan(0);
    expect(JSON.stringify(batches).length).toBeLessThan(10_000);
  });
});

test('a decision has no lineup built twice', () => {
  const queue = new Simulator().submit(...patches(20)).run();
  expect(Math.max(...queue.builds)).toBe(1);
});

test('a red target claims a slot from the other targets only while it has something to gate', () => {
  const queue = new Simulator()
    .push({ id: 'breakage', bad: true })
    .submit({ id: 'a' })
    .run(10 * GATE_MS);
  queue.settings.slots = 0;
  expect(queue.run(10 * GATE_MS).last!.waiting).toEqual([{ id: 'a', reason: 'target_red' }]);
  queue.submit({ id: 'repair', repairs: 'breakage' }).run(10 * GATE_MS);
  expect(queue.last!.waiting).toContainEqual({ id: 'repair', reason: 'no_slots' });
});

describe('probes', () => {
  test.each([
    ['do not reproduce the failure', () => true],
    ['fail on the target too', () => false],
  ])('when they %s, whole gates take over', (_, probes) => {
    const queue = new Simulator({ ...probing, probes }).submit(...patches(30, 1, 1)).run();
    expect([queue.landed.length, queue.blamed.length]).toEqual([29, 1]);
    expect(queue.now).toBeLessThan(7 * GATE_MS);
  });

  test('they are given up when they take as long as a long gate', () => {
    const queue = new Simulator({ ...probing, duration: () => 60_000 }).submit(...patches(30, 1, 1)).run();
    expect([queue.blamed.length, queue.started.length - wholeGates(queue).length]).toEqual([1, 4]);
  });

  test('a change that a clue points to is probed first', () => {
    const all = patches(30, 1, 1);
    const evidence = (_, bad) => ({ ...naming(bad, 'like_name'), retestable: true });
    const queue = new Simulator({ ...probing, evidence }).submit(...all).run(GATE_MS);
    const ends = queue.started.flatMap(({ probeOf, lineup }) => (probeOf ? [lineup.at(-1)] : []));
    expect(ends).toContain(all.find(({ bad }) => bad)!.id);
  });

  test('a culprit that they missed is found after the whole gate fails', () => {
    const all = patches(30, 3, 2);
    const queue = new Simulator(probing);
    // As with a runner that stops at its first failure.
    queue.settings.failedTests = (culprits) => culprits.slice(0, 1);
    expect(queue.submit(...all).run().blamed).toEqual(all.flatMap((it) => (it.bad ? it.id : [])));
    expect(queue.now).toBeLessThan(7 * GATE_MS);
  });
});

describe('changes that fail only together', () => {
  test('do not fail every later run, once each has passed without the other', () => {
    const clashes = { c16: 'c13', c24: 'c14', c27: 'c24' };
    const all = patches(50, 3, 2).map((it) => ({ ...it, failsWith: clashes[it.id] }));
    const queue = new Simulator({ evidence: (_, bad) => naming(bad.slice(0, 1)) }).submit(...all);
    expect(queue.run(20 * GATE_MS).queue).toEqual([]);
  });

  test('are found by probes, though each group of them passes', () => {
    const all = patches(50).map((it) => (it.id === 'c37' ? { ...it, failsWith: 'c20' } : it));
    const queue = new Simulator(probing).submit(...patches(1)).run();
    queue.submit(...all.slice(1)).run(8 * GATE_MS);
    expect([queue.landed.length, queue.blamed]).toEqual([49, ['c37']]);
  });
});

test('verdicts come though there are more suspects than the driver keeps gates', () => {
  const queue = new Simulator({ evidence: (_, bad) => naming(bad), keptGates: 110 });
  expect(queue.submit(...patches(400, 150, 1)).run(45 * GATE_MS).blamed).not.toEqual([]);
});

describe('a known flaky test', () => {
  const evidence = () => ({ flakeRetries: 4 });

  test('is run again on the same tree, with no search and no blame', () => {
    const queue = new Simulator({ evidence, flakes: ({ attempt }) => attempt <= 4 });
    expect(queue.submit({ id: 'a' }, { id: 'b' }).run().landed).toEqual(['a', 'b']);
    expect(lineups(queue)).toEqual(Array(5).fill('a b'));
  });

  test('does not excuse a change that breaks it for good', () => {
    const queue = new Simulator({ evidence }).submit({ id: 'a' }, { id: 'x', bad: true }).run();
    expect([queue.landed, queue.blamed]).toEqual([['a'], ['x']]);
  });

  test('does not repeat a real failure while a landing is held, beyond the two that blame', () => {
    const queue = new Simulator({
      evidence: ({ lineup }) => (lineup.includes('c0') ? {} : evidence()),
    });
    queue.holdsLandings = true;
    queue.submit(...patches(50).map((it) => ({ ...it, bad: it.id === 'c20' }))).run(50 * GATE_MS);
    expect(Math.max(...queue.started.map(({ attempt }) => attempt))).toBe(2);
  });

  test('does not make the target red', () => {
    const flakes = ({ lineup, attempt }) => lineup.length === 0 && attempt <= 3;
    const queue = new Simulator({ flakes, evidence: (_, bad) => (bad.length > 0 ? {} : evidence()) });
    expect(queue.submit({ id: 'x', bad: true }).run(10 * GATE_MS).blamed).toEqual(['x']);
  });
});
