import { describe, expect, test } from '@jest/globals';
import { decide } from './index';
import { patches } from './repository.fixture';
import { GATE_MS, Simulator } from './simulator.fixture';

const lineups = (queue: Simulator) => queue.started.map(({ lineup }) => lineup.join(' '));
const rounds = (queue: Simulator) => queue.landings.at(-1)!.at / GATE_MS;
const MINUTE = 60_000;

describe('batching', () => {
  test('a lone change starts at once and takes one gate', () => {
    const queue = new Simulator().submit({ id: 'a' }).run();
    expect(lineups(queue)).toEqual(['a']);
    expect(queue.landings).toEqual([{ at: GATE_MS, lineup: ['a'] }]);
  });

  test.each([100, 1000])('%i good changes land in one round and one push', (count) => {
    const queue = new Simulator().submit(...patches(count)).run();
    expect(queue.landings).toEqual([{ at: GATE_MS, lineup: patches(count).map(({ id }) => id) }]);
  });

  test('after a long run of good changes, a batch takes one gate', () => {
    const all = patches(400);
    const queue = new Simulator().submit(...all.slice(0, 300)).run();
    const before = queue.started.length;
    queue.submit(...all.slice(300)).run();
    expect(queue.started.length - before).toBe(1);
    expect(queue.landed).toHaveLength(400);
  });

  test.each([
    ['99 follow one after 200 ms', (index: number) => (index === 0 ? 0 : 200)],
    ['100 arrive 5 ms apart', (index: number) => index * 5],
  ])('when %s, nobody waits for a second round', (_, arrival) => {
    const queue = new Simulator();
    patches(100).forEach((patch, index) => queue.at(arrival(index), () => queue.submit(patch)));
    expect(queue.run().landed).toHaveLength(100);
    expect(rounds(queue)).toBeLessThan(1.5);
  });

  test('a batch of 1 gates every commit, in parallel', () => {
    const queue = new Simulator({ maxBatch: 1 }).submit(...patches(8)).run();
    expect(queue.landings).toHaveLength(8);
    expect(queue.started).toHaveLength(8);
    expect(rounds(queue)).toBe(2);
  });

  test('gates that end moments apart make one landing', () => {
    const queue = new Simulator({ duration: ({ lineup }) => GATE_MS + lineup.length });
    expect(queue.submit(...patches(50)).run().landings).toHaveLength(1);
  });

  test('a slow gate does not hold back the rest of its round for long', () => {
    const queue = new Simulator({ duration: ({ lineup }) => (lineup.length === 50 ? MINUTE : GATE_MS) });
    expect(queue.submit(...patches(50)).run().landings[0]!.at).toBeLessThan(1.2 * GATE_MS);
  });

  test('a refused push is asked for again, without another gate', () => {
    let refusals = 3;
    const queue = new Simulator({ refusesPush: () => refusals-- > 0 }).submit({ id: 'a' }).run();
    expect([lineups(queue), queue.landed]).toEqual([['a'], ['a']]);
  });

  test('an outside push cancels the gate, and the change is tested on the new target', () => {
    const queue = new Simulator().submit({ id: 'a' });
    queue.at(500, () => queue.push({ id: 'outside' })).run();
    expect(queue.cancelled).toHaveLength(1);
    expect(queue.landings).toEqual([{ at: 500 + GATE_MS, lineup: ['a'] }]);
  });

  test('without slots changes wait, and running gates are cancelled', () => {
    const queue = new Simulator().submit({ id: 'a' });
    queue.at(500, () => (queue.settings.slots = 0)).run();
    expect(queue.cancelled).toHaveLength(1);
    expect(queue.last!.waiting).toEqual([{ id: 'a', reason: 'no_slots' }]);
  });

  test('when failures are common, a long queue is not built to its end', () => {
    const all = patches(1050, 105);
    const queue = new Simulator().submit(...all.slice(0, 50)).run();
    const before = queue.linksBuilt;
    queue.submit(...all.slice(50)).run(queue.now);
    expect(queue.linksBuilt - before).toBeLessThan(100);
  });
});

describe('blame', () => {
  test('a culprit is retried beside the target and the chain without it', () => {
    const queue = new Simulator({ maxBatch: 1 }).submit({ id: 'bad', bad: true }, { id: 'b' }).run(GATE_MS);
    expect(lineups(queue)).toEqual(['bad', 'bad b', '', 'b', 'bad']);
    expect(queue.last!.waiting).toMatchObject([{ id: 'bad', reason: 'retrying' }]);
    expect(queue.run().ejected).toEqual([
      {
        id: 'bad',
        reason: 'test_failed',
        gate: { tree: queue.started[0]!.tree, attempt: 2 },
        failures: [1, 2].map((attempt) => ({ tree: queue.started[0]!.tree, attempt })),
        basePass: { tree: queue.started[2]!.tree, attempt: 1 },
        suspicion: { cause: 'search', gateId: 'gate-0' },
        testedWith: [],
      },
    ]);
    expect(queue.landings).toEqual([{ at: 2 * GATE_MS, lineup: ['b'] }]);
  });

  test('a change that fails once and then passes lands, and the flake is reported once', () => {
    const queue = new Simulator({ flakes: ({ lineup, attempt }) => lineup.length > 0 && attempt === 1 });
    expect(queue.submit({ id: 'a' }).run().landed).toEqual(['a']);
    expect(queue.flakes).toEqual([{ tree: queue.started[0]!.tree, attempt: 1 }]);
  });

  test('of two changes that fail only together, the first lands and the second is told of it', () => {
    const queue = new Simulator().submit({ id: 'rename' }, { id: 'caller', failsWith: 'rename' }).run();
    expect(queue.landed).toEqual(['rename']);
    expect(queue.ejected).toMatchObject([{ id: 'caller', reason: 'test_failed', testedWith: ['rename'] }]);
  });

  test.each([
    [undefined, ['a', 'b'], []],
    [1, ['b'], ['a']],
  ])(
    'a longer prefix that passes overrules a failure, if a batch of %s allows it',
    (maxBatch, landed, blamed) => {
      const queue = new Simulator({ maxBatch }).submit({ id: 'a', bad: true });
      queue.at(1000, () => queue.submit({ id: 'b', repairs: 'a' })).run();
      expect([queue.landed, queue.blamed]).toEqual([landed, blamed]);
    },
  );

  test('a lost gate is run again and is no failure', () => {
    const queue = new Simulator().submit({ id: 'a' });
    for (const at of [500, 1000, 1500]) queue.at(at, () => queue.loseGate(0));
    expect(queue.run().started.map(({ attempt }) => attempt)).toEqual([1, 1, 1, 1]);
    expect(queue.landed).toEqual(['a']);
  });
});

describe('a red target', () => {
  const red = (settings = {}) => new Simulator(settings).push({ id: 'breakage', bad: true });

  test('nobody is blamed, and then only the target is tested, ever more seldom', () => {
    const queue = red({ keptGates: 20 }).submit(...patches(30));
    const searched = queue.run(3 * MINUTE).started.length;
    const later = queue.run(60 * MINUTE).started.slice(searched);
    expect(later.map(({ lineup }) => lineup)).toEqual([[], [], [], []]);
    expect(queue.ejected).toEqual([]);
    expect(queue.last!.targetRed).toEqual({ tree: later[0]!.tree, attempt: later.at(-1)!.attempt });
    expect(queue.last!.waiting).toEqual(patches(30).map(({ id }) => ({ id, reason: 'target_red' })));
  });

  test('a repair lands from behind a bad change, and then the others are judged', () => {
    const queue = red().submit({ id: 'bad', bad: true }, { id: 'a' }, { id: 'repair', repairs: 'breakage' });
    expect([queue.run().landed, queue.blamed]).toEqual([['repair', 'a'], ['bad']]);
    expect(queue.last!.targetRed).toBeUndefined();
  });

  test('a repair that takes two changes lands', () => {
    const queue = red()
      .push({ id: 'second', bad: true })
      .submit({ id: 'a' })
      .run(10 * GATE_MS);
    queue.submit({ id: 'b', repairs: 'breakage' }, { id: 'c', repairs: 'second' }, { id: 'bad', bad: true });
    expect([queue.run().landed, queue.blamed]).toEqual([['a', 'b', 'c'], ['bad']]);
  });

  test('a failed retry waits for the slower check of the target', () => {
    const queue = new Simulator({ duration: ({ lineup }) => (lineup.length === 0 ? 3 : 1) * GATE_MS });
    queue.submit({ id: 'first' }).run();
    queue.at(MINUTE, () => (queue.submit({ id: 'a' }).environmentBroken = true)).run(2 * MINUTE);
    expect(queue.ejected).toEqual([]);
    expect(queue.last!.waiting).toEqual([{ id: 'a', reason: 'target_red' }]);
  });

  test('an environment that breaks under a passed target costs nobody their place', () => {
    const queue = new Simulator().submit({ id: 'first' }).run();
    queue.at(MINUTE, () => (queue.environmentBroken = true));
    queue.at(MINUTE, () => queue.submit(...patches(6)));
    queue.at(10 * MINUTE, () => (queue.environmentBroken = false)).run();
    expect(queue.landed).toHaveLength(7);
    expect(queue.flakes).toEqual([]);
  });
});

describe('changes that do not build', () => {
  test('a conflict with the target is ejected at once', () => {
    const queue = new Simulator().push({ id: 'old' }).submit({ id: 'a' }, { id: 'b', conflictsWith: 'old' });
    expect(queue.run(0).ejected).toEqual([{ id: 'b', reason: 'conflict' }]);
  });

  test.each([
    [false, ['a'], 'b'],
    [true, ['b'], 'a'],
  ])('a conflict with a change ahead waits for its verdict (bad: %s)', (bad, landed, ejected) => {
    const queue = new Simulator().submit({ id: 'a', bad }, { id: 'b', conflictsWith: 'a' }).run(0);
    expect(queue.last!.waiting).toEqual([{ id: 'b', reason: 'conflicts_ahead' }]);
    expect([queue.run().landed, queue.ejected.map(({ id }) => id)]).toEqual([landed, [ejected]]);
  });

  test('a change stacked on a suspect is kept while the suspect may pass', () => {
    const queue = new Simulator({
      maxBatch: 1,
      flakes: ({ lineup, attempt }) => lineup.join() === 'a' && attempt === 1,
    });
    expect(queue.submit({ id: 'a' }, { id: 'b', stackedOn: 'a' }).run().landed).toEqual(['a', 'b']);
  });

  test('an empty change lands without a gate, but not before the change that it repeats', () => {
    const queue = new Simulator().push({ id: 'old' });
    queue.submit({ id: 'a' }, { id: 'copy', duplicates: 'a' }, { id: 'stale', duplicates: 'old' }).run();
    expect([lineups(queue), queue.landed]).toEqual([['a'], ['stale', 'a', 'copy']]);
  });
});

describe('changes that need approval', () => {
  test('each is gated alone and never lands', () => {
    const queue = new Simulator();
    queue.submit(
      { id: 'a' },
      { id: 'good', needsApproval: true },
      { id: 'bad', needsApproval: true, bad: true },
    );
    expect(new Set(lineups(queue.run()))).toEqual(new Set(['a', 'good', 'bad', '']));
    expect([queue.landed, queue.passedAlone, queue.blamed]).toEqual([['a'], ['good'], ['bad']]);
  });

  test.each([1, 4])('with %i slots, neither kind starves the other', (slots) => {
    const all = patches(80).map((patch, index) => ({ ...patch, needsApproval: index < 40 }));
    const queue = new Simulator({ slots, maxBatch: 1 }).submit(...all).run(10 * GATE_MS);
    expect([queue.passedAlone.length, queue.landed.length]).toEqual([5 * slots, 5 * slots]);
  });

  test('they are judged although the target moves during every gate', () => {
    const queue = new Simulator({ slots: 8 });
    patches(40).forEach((patch, index) => queue.at(index * 700, () => queue.submit(patch)));
    queue.at(5000, () =>
      queue.submit({ id: 'good', needsApproval: true }, { id: 'bad', needsApproval: true, bad: true }),
    );
    queue.run(5000 + 3 * GATE_MS);
    expect([queue.passedAlone, queue.blamed]).toEqual([['good'], ['bad']]);
  });
});

describe('stacked changes', () => {
  const tower = (count: number) =>
    patches(count).map((it, index) => ({ ...it, stackedOn: index > 0 ? `c${index - 1}` : undefined }));

  test('a stack lands in one round and in order, however it arrives', () => {
    const queue = new Simulator().submit(...tower(200).toReversed()).run();
    expect(queue.landings).toEqual([{ at: GATE_MS, lineup: patches(200).map(({ id }) => id) }]);
  });

  test('an urgent change takes the one beneath it forward', () => {
    const queue = new Simulator({ maxBatch: 1 });
    queue.submit({ id: 'other' }, { id: 'a', priority: 5 }, { id: 'b', priority: 1, stackedOn: 'a' });
    expect(queue.run().landed).toEqual(['a', 'b', 'other']);
  });

  test.each([{ bad: true }, { conflictsWith: 'old' }, { needsApproval: true }])(
    'a change waits for one that is %o, and others pass it',
    (trait) => {
      const queue = new Simulator().push({ id: 'old' });
      queue.submit({ id: 'a', ...trait }, { id: 'b', stackedOn: 'a' }, { id: 'other' }).run();
      expect(queue.landed).toEqual(['other']);
      expect(queue.last!.waiting).toEqual([{ id: 'b', reason: 'stacked' }]);
      expect(queue.submit({ id: 'a' }).run().landed).toEqual(['other', 'a', 'b']);
    },
  );

  test('each is tested on top of those that await approval, and blamed only for its own fault', () => {
    const queue = new Simulator().submit(
      ...tower(3).map((it) => ({ ...it, needsApproval: true, bad: it.id === 'c2' })),
    );
    expect([queue.run().passedAlone, queue.blamed]).toEqual([['c0', 'c1'], ['c2']]);
    expect(queue.approve('c1').run().landed).toEqual([]);
    expect(queue.approve('c0').run().landings).toMatchObject([{ lineup: ['c0', 'c1'] }]);
  });

  test('changes that are stacked on each other both wait', () => {
    const queue = new Simulator().submit(
      { id: 'a', stackedOn: 'b' },
      { id: 'b', stackedOn: 'a' },
      { id: 'c' },
    );
    expect(queue.run().landed).toEqual(['c']);
  });

  test('a repair of a red target does not land without the change beneath it', () => {
    const queue = new Simulator().push({ id: 'breakage', bad: true });
    queue.submit({ id: 'a', needsApproval: true }, { id: 'repair', repairs: 'breakage', stackedOn: 'a' });
    expect(queue.run(10 * MINUTE).landed).toEqual([]);
    expect(queue.approve('a').run().landed).toEqual(['a', 'repair']);
  });
});

test('a stopped queue does not even land what has passed or is empty, or eject a conflict', () => {
  const queue = new Simulator().push({ id: 'old' }).submit({ id: 'passed' });
  queue.at(GATE_MS, () => {
    Object.assign(queue.settings, { stopped: true, slots: 0 });
    queue.submit({ id: 'empty', duplicates: 'old' }, { id: 'clash', conflictsWith: 'old' });
  });
  expect([queue.run().landed, queue.ejected]).toEqual([[], []]);

  Object.assign(queue.settings, { stopped: false, slots: 1 });
  expect([queue.run().landed, lineups(queue)]).toEqual([['passed', 'empty'], ['passed']]);
});

describe('order', () => {
  test('is by priority, then arrival, until a change has waited for hours', () => {
    const queue = new Simulator({ slots: 0 }).submit({ id: 'old', priority: 5 });
    queue.at(1000, () => queue.submit({ id: 'first' }));
    queue.at(2000, () => queue.submit({ id: 'second' }, { id: 'urgent', priority: 1 }));
    queue.at(180 * MINUTE, () => queue.submit({ id: 'late', priority: 1 }));
    expect(queue.run().last!.order).toEqual(['urgent', 'first', 'second', 'old', 'late']);
  });

  test('urgent arrivals pass those that wait, but not those under test', () => {
    const queue = new Simulator({ slots: 1, maxBatch: 1 }).submit({ id: 'tested' }, { id: 'waiting' });
    queue.at(500, () => queue.submit({ id: 'urgent', priority: 1 })).run();
    expect([queue.landed, queue.cancelled]).toEqual([['tested', 'urgent', 'waiting'], []]);
  });
});

describe('bad input', () => {
  const change = { id: 'a', revision: '1', priority: 3, queuedAt: 0, needsApproval: false };
  const state = { now: 0, slots: 1, baseTree: 'base', changes: [change], gates: [] };

  test.each([{ slots: -1 }, { slots: NaN }, { maxBatch: 0 }, { maxBatch: 1.5 }])(
    '%o is refused by name',
    (setting) => {
      expect(() => decide({ ...state, ...setting }).next()).toThrow(`${Object.keys(setting)[0]} must be`);
    },
  );

  test('links that do not match the lineup are refused', () => {
    const deciding = decide(state);
    deciding.next();
    expect(() => deciding.next([{ id: 'other', outcome: 'built', tree: 't' }])).toThrow('one link for each');
  });
});
