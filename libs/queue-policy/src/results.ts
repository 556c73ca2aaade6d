import { keyOf } from './gate-ref';
import type { Gate, GateRef } from './state';

/** What the gates say. A key is a tree, or what `keyOf` gives for a probe. */
export interface Results {
  /** The latest result, if that is a pass. */
  pass(key: string): Gate | undefined;
  /** The failures since it last passed, oldest first, unless they are all excused. */
  failures(key: string): readonly Gate[];
  /** It has a pass, or failures that count. */
  hasResult(key: string): boolean;
  /** It has failed, but only in known flaky tests and not too often. */
  isExcused(key: string): boolean;
  running(key: string): Gate | undefined;
  lastAttempt(key: string): number;
  /** Whether a whole gate of any tree began within these times and passed. */
  anyPassBetween(from: number, to: number): boolean;
  flakes: readonly Gate[];
}

interface Record {
  pass?: Gate;
  failures: Gate[];
  running?: Gate;
  lastAttempt: number;
}

export function readResults(gates: readonly Gate[], trustedSince: number): Results {
  const records = new Map<string, Record>();
  const flakes: Gate[] = [];
  for (const gate of gates.toSorted((a, b) => a.attempt - b.attempt)) {
    const record = records.get(keyOf(gate)) ?? { failures: [], lastAttempt: 0 };
    records.set(keyOf(gate), record);
    record.lastAttempt = gate.attempt;
    if (gate.state === 'running') {
      record.running = gate;
    } else if (gate.state === 'passed') {
      if (!gate.probeOf) flakes.push(...record.failures.slice(-1));
      record.failures = [];
      record.pass = gate;
    } else if (gate.startedAt >= trustedSince) {
      record.failures.push(gate);
      record.pass = undefined;
    }
  }

  function failures(key: string): readonly Gate[] {
    const all = records.get(key)?.failures ?? [];
    const real = all.filter(({ flakeRetries = 0, probeOf }) => flakeRetries === 0 || probeOf);
    // A flaky test that fails this often in a row has been broken.
    return all.some(({ flakeRetries = 0 }) => flakeRetries > 0 && all.length > flakeRetries) ? all : real;
  }

  return {
    pass: (key) => records.get(key)?.pass,
    failures,
    hasResult: (key) => !!records.get(key)?.pass || failures(key).length > 0,
    isExcused: (key) => !!records.get(key)?.failures.length && failures(key).length === 0,
    running: (key) => records.get(key)?.running,
    lastAttempt: (key) => records.get(key)?.lastAttempt ?? 0,
    anyPassBetween: (from, to) =>
      gates.some(
        ({ state, startedAt, probeOf }) =>
          state === 'passed' && !probeOf && from <= startedAt && startedAt <= to,
      ),
    flakes,
  };
}

export function refTo({ tree, probeOf, attempt }: GateRef): GateRef {
  return { tree, attempt, ...(probeOf !== undefined && { probeOf }) };
}
