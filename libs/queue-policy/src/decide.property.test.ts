import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { seeded, type Patch } from './repository.fixture';
import { GATE_MS, naming, Simulator, type Settings } from './simulator.fixture';

// The simulator itself refuses an untested landing, too many gates, an oversized batch and a queue
// that never rests. These properties add that every change gets the right verdict.

const BUSY_MS = 15 * GATE_MS;
const LONG_AFTER_MS = 24 * 3600_000;
const time = fc.oneof(fc.constant(0), fc.nat(BUSY_MS));
const seldom = <T>(value: fc.Arbitrary<T>, freq: number) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: freq }, value);

const arrival = fc.record({
  at: time,
  priority: fc.integer({ min: 1, max: 5 }),
  needsApproval: seldom(fc.constant(true), 6),
  trait: seldom(fc.constantFrom('bad', 'bad', 'failsWith', 'conflictsWith', 'duplicates'), 2),
  other: fc.nat(),
  beneath: seldom(fc.nat(), 3),
  withdrawnAfter: seldom(fc.nat(BUSY_MS), 10),
});
const scenario = fc.record({
  seed: fc.nat(),
  slots: fc.integer({ min: 1, max: 6 }),
  maxBatch: seldom(fc.integer({ min: 1, max: 4 }), 2),
  arrivals: fc.array(arrival, { minLength: 1, maxLength: 25, size: 'max' }),
  jitter: fc.constantFrom(0, 0.1, 0.9),
  flakiness: fc.constantFrom(0, 0.2),
  evidence: fc.constantFrom('none', 'first', 'all', 'hostile'),
  probes: fc.constantFrom('none', 'true', 'always_fail', 'always_pass', 'random'),
  refusals: fc.constantFrom(0, 0.3),
  isEager: fc.boolean(),
  losses: fc.array(time, { maxLength: 4 }),
  slotChanges: fc.array(fc.tuple(time, fc.nat(6)), { maxLength: 3 }),
  pushes: fc.array(time, { maxLength: 3 }),
});
type Scenario = typeof scenario extends fc.Arbitrary<infer Value> ? Value : never;

function patchesOf({ arrivals }: Scenario): Patch[] {
  const plain = arrivals.flatMap(({ trait }, index) => (trait ? [] : [`c${index}`]));
  return arrivals.map(({ priority, needsApproval, trait, other, beneath }, index) => {
    const stackedOn = beneath === undefined || index === 0 ? undefined : `c${beneath % index}`;
    const patch = { id: `c${index}`, priority, needsApproval, stackedOn };
    if (trait === 'bad') return { ...patch, bad: true };
    return trait ? { ...patch, [trait]: plain[other % plain.length] } : patch;
  });
}

/** What failures say, and how probes come out. */
function evidenceOf(given: Scenario): Pick<Settings, 'evidence' | 'probes'> {
  const random = seeded(given.seed + 1);
  const causes = ['named', 'named', 'like_name', 'imported', 'history'] as const;
  const pointing = (lineup: string[], culprits: string[]) =>
    ({
      none: {},
      first: naming(culprits.slice(0, 1)),
      all: naming(culprits),
      hostile: {
        ...naming(
          lineup.filter(() => random() < 0.3),
          causes[Math.floor(random() * causes.length)],
        ),
        flakeRetries: random() < 0.3 ? 3 : 0,
      },
    })[given.evidence];
  return {
    evidence: ({ lineup }, culprits) => ({
      ...pointing(lineup, culprits),
      retestable: given.probes !== 'none',
    }),
    probes: (_, passes) =>
      given.probes === 'random'
        ? random() < 0.5
        : given.probes === 'true'
          ? passes
          : given.probes === 'always_pass',
  };
}

/** Two flakes cannot be told from a bad change, so a change meets one at most. */
function flakingOnce(chance: number, random: () => number): Settings['flakes'] {
  const flaked = new Set();
  return ({ tree, lineup }) => {
    const keys = [tree, ...lineup];
    if (keys.some((key) => flaked.has(key)) || random() >= chance) return false;
    for (const key of keys) flaked.add(key);
    return true;
  };
}

function prepare(given: Scenario): Simulator {
  const random = seeded(given.seed);
  const queue = new Simulator({
    ...evidenceOf(given),
    slots: given.slots,
    maxBatch: given.maxBatch,
    isEager: given.isEager,
    duration: () => Math.round(GATE_MS * (1 + given.jitter * (2 * random() - 1))),
    refusesPush: () => random() < given.refusals,
    flakes: flakingOnce(given.flakiness, random),
  });
  patchesOf(given).forEach((patch, index) => {
    const { at, withdrawnAfter } = given.arrivals[index]!;
    queue.at(at, () => queue.submit(patch));
    if (withdrawnAfter !== undefined) queue.at(at + withdrawnAfter, () => queue.withdraw(patch.id));
  });
  given.losses.forEach((at, index) => queue.at(at, () => queue.loseGate(index)));
  given.pushes.forEach((at, index) => queue.at(at, () => queue.push({ id: `outside${index}` })));
  for (const [at, slots] of given.slotChanges) queue.at(at, () => (queue.settings.slots = slots));
  return queue.at(BUSY_MS + 1, () => (queue.settings.slots = given.slots));
}

function expectFairVerdicts(given: Scenario, queue: Simulator): void {
  const patches = patchesOf(given);
  const onTarget = (id?: string) => id !== undefined && queue.target.includes(id);
  const waits = ({ stackedOn }: Patch) => stackedOn !== undefined && !queue.landed.includes(stackedOn);
  expect(queue.queue.filter(({ id }) => !patches.some((it) => it.id === id && waits(it)))).toEqual([]);
  expect(queue.isGreen(queue.target)).toBe(true);

  for (const [index, patch] of patches.entries()) {
    const { id, bad, failsWith, conflictsWith, needsApproval } = patch;
    const verdict =
      queue.ejected.find((ejection) => ejection.id === id)?.reason ??
      (queue.landed.includes(id) ? 'landed' : queue.passedAlone.includes(id) ? 'passed_alone' : 'none');
    const clashes =
      onTarget(failsWith) ||
      patches.some((other) => other.failsWith === (patch.duplicates ?? id) && onTarget(other.id));
    const allowed = [
      bad ? 'test_failed' : needsApproval ? 'passed_alone' : 'landed',
      ...(clashes ? ['test_failed'] : []),
      ...(onTarget(conflictsWith) ? ['conflict'] : []),
      ...(given.arrivals[index]!.withdrawnAfter === undefined && !waits(patch) ? [] : ['none']),
    ];
    if (!allowed.includes(verdict)) throw new Error(`${id} ended as ${verdict}, not ${allowed.join(' or ')}`);
  }
}

const seed = 20_260_101;

test('every change gets the right verdict, whatever else happens to the queue', () => {
  fc.assert(
    fc.property(scenario, (given) => {
      const queue = prepare(given).run();
      expectFairVerdicts(given, queue);
      const reported = queue.flakes.map(({ tree, attempt }) => `${tree} ${attempt}`);
      expect(new Set(reported).size).toBe(reported.length);
      if (given.flakiness === 0) expect(reported).toEqual([]);
    }),
    { seed, numRuns: 200 },
  );
});

test('a red push blames nobody, and its repair lands from anywhere in the queue', () => {
  fc.assert(
    fc.property(scenario, time, time, (given, brokenAt, repairedAfter) => {
      const queue = prepare(given);
      queue.at(brokenAt, () => queue.push({ id: 'breakage', bad: true }));
      queue.at(brokenAt + repairedAfter, () =>
        queue.submit({ id: 'repair', repairs: 'breakage', priority: 5 }),
      );
      expectFairVerdicts(given, queue.run(LONG_AFTER_MS));
      expect(queue.landed).toContain('repair');
    }),
    { seed, numRuns: 50 },
  );
});

test('an outage of the environment blames nobody, and the queue recovers by itself', () => {
  fc.assert(
    fc.property(scenario, time, fc.nat(20 * BUSY_MS), (anyGiven, brokenAt, lasts) => {
      const given = { ...anyGiven, flakiness: 0 };
      const queue = prepare(given);
      queue.at(brokenAt, () => (queue.environmentBroken = true));
      queue.at(brokenAt + lasts, () => (queue.environmentBroken = false));
      expectFairVerdicts(given, queue.run(LONG_AFTER_MS));
    }),
    { seed, numRuns: 50 },
  );
});

test('while landings are held, the gates come to rest', () => {
  fc.assert(
    fc.property(scenario, time, (given, heldAt) => {
      const queue = prepare(given);
      queue.at(heldAt, () => (queue.holdsLandings = true));
      queue.run().holdsLandings = false;
      expectFairVerdicts(given, queue.run());
    }),
    { seed, numRuns: 50 },
  );
});

test('a change that needs one ahead of it lands, wherever the search and the evidence cut the queue, and though it flakes', () => {
  fc.assert(
    fc.property(scenario, (anyGiven) => {
      const random = seeded(anyGiven.seed);
      const [good, bad]: [string[], string[]] = [[], []];
      const oneOf = (ids: string[], chance: number) =>
        random() < chance ? ids[Math.floor(random() * ids.length)] : undefined;
      const { slots, maxBatch, isEager } = anyGiven;
      const once = flakingOnce(1, random);
      // The flake comes where it does the most harm: in a gate that could blame the change.
      const flakes = (run) =>
        !!queue.last?.waiting.some((it) => it.id === run.lineup.at(-1) && it.suspicion) && once(run);
      const queue = new Simulator({ ...evidenceOf(anyGiven), slots, maxBatch, isEager, flakes });
      for (const [index, { trait, at }] of anyGiven.arrivals.toSorted((a, b) => a.at - b.at).entries()) {
        const id = `c${index}`;
        const patch =
          trait === 'bad'
            ? { id, bad: true }
            : { id, needs: oneOf(good, 0.3), stackedOn: oneOf(good, 0.2), conflictsWith: oneOf(bad, 0.2) };
        (patch.bad ? bad : good).push(id);
        queue.at(at, () => queue.submit(patch));
      }
      expect(queue.run().landed.toSorted()).toEqual(good.toSorted());
    }),
    { seed, numRuns: 100 },
  );
});

test('of two changes that fail only together, no evidence makes the later one land', () => {
  fc.assert(
    fc.property(scenario, fc.nat(), fc.nat(), (given, first, gap) => {
      const ids = given.arrivals.map((_, index) => `c${index}`).concat('last');
      const earlier = first % (ids.length - 1);
      const later = earlier + 1 + (gap % (ids.length - 1 - earlier));
      const patches = ids.map((id, index) => ({ id, failsWith: index === earlier ? ids[later] : undefined }));
      const queue = new Simulator({ ...evidenceOf(given), slots: given.slots, maxBatch: given.maxBatch });
      expect(queue.submit(...patches).run().blamed).toEqual([ids[later]]);
    }),
    { seed, numRuns: 100 },
  );
});
