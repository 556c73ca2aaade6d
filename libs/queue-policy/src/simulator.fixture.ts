import {
  decide,
  type Change,
  type Clue,
  type Decision,
  type Gate,
  type GateRef,
  type GateStart,
  type PolicyMemory,
} from './index';
import { Repository, type Patch } from './repository.fixture';

export interface Settings {
  slots: number;
  stopped?: boolean;
  maxBatch?: number;
  /** Decides again after it has started or cancelled a gate. The real driver does so only if something wakes it. */
  isEager?: boolean;
  /** How many finished gates the driver keeps. */
  keptGates: number;
  duration: (gate: GateStart, passes: boolean) => number;
  flakes: (gate: GateStart) => boolean;
  refusesPush: () => boolean;
  /** What is read from a failure's output. `culprits` are the changes that really broke it, none for a flake. */
  evidence: (gate: GateStart, culprits: string[]) => Evidence;
  /** Whose tests a failure reports. */
  failedTests: (culprits: string[]) => string[];
  /** Whether a probe passes, given whether it should. */
  probes: (gate: GateStart, passes: boolean) => boolean;
}

export interface Evidence {
  suspects?: Clue[];
  retestable?: boolean;
  flakeRetries?: number;
}

export function naming(ids: string[], cause: Clue['cause'] = 'named'): Evidence {
  return { suspects: ids.map((id) => ({ id, cause, path: `${id}.js` })) };
}

export const GATE_MS = 2000;

/** A driver and runners on a simulated clock. It throws when a decision is unsafe. */
export class Simulator extends Repository {
  now = 0;
  settings: Settings;
  environmentBroken = false;
  /** As while the origin cannot be reached: decisions are followed, but for their landings. */
  holdsLandings = false;
  queue: Change[] = [];
  memory?: PolicyMemory;
  last?: Decision;
  /** How many lineups each decision asked for. */
  readonly builds: number[] = [];
  readonly started: GateStart[] = [];
  readonly cancelled: string[] = [];
  readonly landings: { at: number; lineup: string[] }[] = [];
  readonly ejected: Decision['eject'] = [];
  readonly passedAlone: string[] = [];
  readonly flakes: Decision['flakes'] = [];

  private awaitingApproval: Change[] = [];
  private finished: Gate[] = [];
  private running: { gate: Gate; endsAt: number; passes: boolean; read: Evidence }[] = [];
  /** By a gate's id, the changes whose tests failed in it. */
  private readonly failedTests = new Map<string, string[]>();
  /** The changes of each whole gate that failed. */
  private readonly everFailed: string[][] = [];
  private readonly contentsOf = new Map<string, string[]>();
  private events: { at: number; act: () => void }[] = [];
  private readonly everPassed = new Set<string>();
  private revisions = 0;

  constructor(settings: Partial<Settings> = {}) {
    super();
    const defaults = {
      slots: 4,
      keptGates: 300,
      duration: () => GATE_MS,
      flakes: () => false,
      refusesPush: () => false,
      evidence: () => ({}),
      failedTests: (culprits: string[]) => culprits,
      probes: (_: GateStart, passes: boolean) => passes,
    };
    this.settings = { ...defaults, ...settings };
  }

  get landed(): string[] {
    return this.landings.flatMap(({ lineup }) => lineup);
  }

  get blamed(): string[] {
    return this.ejected.filter(({ reason }) => reason === 'test_failed').map(({ id }) => id);
  }

  submit(...patches: Patch[]): this {
    for (const patch of patches) {
      const { id, priority = 3, needsApproval = false } = patch;
      this.patches.set(id, patch);
      this.withdraw(id);
      this.queue.push({ id, priority, needsApproval, revision: `${++this.revisions}`, queuedAt: this.now });
    }
    return this;
  }

  withdraw(id: string): void {
    this.queue = this.queue.filter((change) => change.id !== id);
    this.awaitingApproval = this.awaitingApproval.filter((change) => change.id !== id);
  }

  approve(id: string): this {
    return this.submit({ ...this.patch(id), needsApproval: false });
  }

  loseGate(index: number): void {
    this.running.splice(index % this.running.length, 1);
  }

  at(time: number, act: () => unknown): this {
    this.events = [...this.events, { at: time, act }].sort((a, b) => a.at - b.at);
    return this;
  }

  /** Runs until nothing is left to happen, or until the given time. */
  run(until = Infinity): this {
    for (let wakeUps = 0; wakeUps < 5000; wakeUps++) {
      while (this.events[0] && this.events[0].at <= this.now) this.events.shift()?.act();
      this.finishGates();
      this.drive();
      const ends = this.running.map(({ endsAt }) => endsAt);
      const next = Math.min(this.events[0]?.at ?? Infinity, this.last?.wakeAt ?? Infinity, ...ends);
      check(next > this.now, 'wakeAt is not in the future');
      if (next === Infinity || next > until) return this;
      this.now = next;
    }
    throw new Error('The queue never came to rest');
  }

  private finishGates(): void {
    for (const { gate, passes, read } of this.running.filter(({ endsAt }) => endsAt <= this.now)) {
      this.finished.push({ ...gate, ...read, state: passes ? 'passed' : 'failed', finishedAt: this.now });
      if (gate.probeOf) continue;
      if (passes) this.everPassed.add(gate.tree);
      else this.everFailed.push(this.contentsOf.get(gate.tree) ?? []);
    }
    this.running = this.running.filter(({ endsAt }) => endsAt > this.now);
    this.finished = this.finished.slice(-this.settings.keptGates);
  }

  private drive(): void {
    for (let calls = 0; calls < 200; calls++) {
      const { slots, stopped, maxBatch } = this.settings;
      const gates = [...this.finished, ...this.running.map(({ gate }) => gate)];
      const baseTree = this.stack([]).tree;
      const deciding = decide({
        now: this.now,
        slots,
        stopped,
        maxBatch,
        baseTree,
        changes: [...this.queue, ...this.awaitingApproval].map((change) => ({
          ...change,
          stackedOn: this.unlandedBases(change.id),
          untrusted: this.patch(change.id).untrusted,
        })),
        gates,
        memory: this.memory,
      });
      let step = deciding.next();
      let builds = 0;
      for (; !step.done; builds++) step = deciding.next(this.stack(step.value).links);
      this.builds.push(builds);
      const decision = this.holdsLandings ? { ...step.value, land: undefined } : step.value;
      this.apply(decision);
      const { land, start, cancel, eject, passedAlone } = decision;
      const gatesChanged = this.settings.isEager && start.length + cancel.length > 0;
      if (!land && !gatesChanged && eject.length + passedAlone.length === 0) return;
    }
    throw new Error('The policy keeps changing its mind');
  }

  private apply(decision: Decision): void {
    this.last = decision;
    this.memory = JSON.parse(JSON.stringify(decision.memory)) as PolicyMemory;
    this.flakes.push(...decision.flakes);
    for (const cancelled of decision.cancel) {
      check(
        this.running.some(({ gate }) => isSameRun(gate, cancelled)),
        'cancelled a gate that is not running',
      );
      this.running = this.running.filter(({ gate }) => !isSameRun(gate, cancelled));
      this.cancelled.push(cancelled.tree);
    }
    for (const start of decision.start) this.start(start);
    check(this.running.length <= this.settings.slots, 'more gates than slots');
    for (const ejection of decision.eject) this.checkEjection(ejection);
    // As the task service does, so that work which comes back unchanged is run again.
    this.finished = this.finished.filter(
      ({ state, tree }) =>
        state !== 'failed' || !decision.eject.some(({ id }) => this.contentsOf.get(tree)?.includes(id)),
    );
    this.ejected.push(...decision.eject);
    this.passedAlone.push(...decision.passedAlone);
    for (const change of this.queue)
      if (decision.passedAlone.includes(change.id))
        this.awaitingApproval.push({ ...change, awaitsApproval: true });
    this.remove([...decision.eject.map(({ id }) => id), ...decision.passedAlone]);
    if (decision.land && !this.settings.refusesPush()) this.land(decision.land);
  }

  private start(start: GateStart): void {
    const { lineup, ...gate } = start;
    const { tree, ids } = this.stack(lineup);
    check(tree === gate.tree, 'a lineup does not build to its tree');
    check(!this.running.some((other) => isSameRun(other.gate, gate)), 'one tree is gated twice at once');
    check(
      !this.finished.some((other) => isSameRun(other, gate) && other.attempt === gate.attempt),
      'an attempt is reused',
    );
    this.contentsOf.set(tree, [...this.target, ...lineup]);
    const { settings } = this;
    const tests = gate.probeOf === undefined ? undefined : this.failedTests.get(gate.probeOf);
    const culprits = this.culprits(ids).filter((id) => tests?.includes(id) ?? true);
    const isSound = culprits.length === 0 && !this.environmentBroken;
    const passes = tests ? settings.probes(start, isSound) : isSound && !settings.flakes(start);
    const id = `gate-${this.started.length}`;
    const read = passes ? {} : settings.evidence(start, culprits);
    this.failedTests.set(id, settings.failedTests(culprits));
    const endsAt = this.now + settings.duration(start, passes);
    const untrusted = start.lineup.some((it) => this.patch(it).untrusted);
    this.running.push({ gate: { ...gate, id, state: 'running', untrusted }, endsAt, passes, read });
    this.started.push(start);
  }

  private checkEjection(ejection: Decision['eject'][number]): void {
    const { id } = ejection;
    if (ejection.reason === 'conflict')
      return check(this.conflicts(id, this.target), `${id} does not conflict with the target`);
    const { gate, basePass, failures } = ejection;
    check(![gate, basePass, ...failures].some(({ probeOf }) => probeOf), `${id} is blamed by a probe`);
    check(this.everFailed.filter((ids) => ids.includes(id)).length > 1, `${id} has not failed twice`);
    check(
      this.everPassed.has(basePass.tree) &&
        this.treeOf([...(this.contentsOf.get(basePass.tree) ?? []), id]) === gate.tree,
      `${id} has not failed alone on a base that passed`,
    );
    if (this.unlandedBases(id).length === 0)
      check(this.everPassed.has(this.stack([]).tree), `${id} is blamed on a target that never passed`);
  }

  private land({ lineup, gate }: NonNullable<Decision['land']>): void {
    const { tree, ids, links } = this.stack(lineup);
    check(lineup.length <= (this.settings.maxBatch ?? Infinity), 'a landing exceeds maxBatch');
    check(
      links.every(({ outcome }) => outcome !== 'conflict'),
      'a landing holds a conflict',
    );
    check(
      !this.queue.some(({ id, needsApproval }) => needsApproval && lineup.includes(id)),
      'landed without approval',
    );
    check(
      gate ? gate.tree === tree && this.everPassed.has(tree) : ids.length === this.target.length,
      'an untested tree landed',
    );
    check(
      lineup.every((id, index) =>
        this.unlandedBases(id).every((base) => lineup.slice(0, index).includes(base)),
      ),
      'a change landed before the one that it is stacked on',
    );
    this.remove(lineup);
    this.target = ids;
    this.landings.push({ at: this.now, lineup });
  }

  private remove(ids: string[]): void {
    const gone = new Set(ids);
    const left = this.queue.filter(({ id }) => !gone.has(id));
    check(left.length === this.queue.length - ids.length, 'a change got two verdicts');
    this.queue = left;
  }

  private unlandedBases(id: string): string[] {
    const { stackedOn } = this.patch(id);
    return stackedOn && !this.landed.includes(stackedOn) ? [stackedOn] : [];
  }
}

function isSameRun(a: GateRef, b: GateRef): boolean {
  return a.tree === b.tree && a.probeOf === b.probeOf;
}

function check(holds: boolean, problem: string): void {
  if (!holds) throw new Error(`Unsafe decision: ${problem}`);
}
