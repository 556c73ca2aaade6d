import type { GateRef } from './gate-ref';
import type { PolicyMemory } from './memory';

export type { GateRef };

/** One project and target. All times are milliseconds on one clock. */
export interface QueueState {
  now: number;
  /** How many gates may run at once. May be 0. */
  slots: number;
  /** Nothing is gated, landed or ejected, not even on results that are in. */
  stopped?: boolean;
  /** The most changes in one landing, 1 or more. No cap by default. */
  maxBatch?: number;
  /** The tree at the target's tip. */
  baseTree: string;
  changes: readonly Change[];
  /**
   * Every running gate and the last few hundred finished ones, under the current gate settings.
   * A lost or cancelled gate is left out, and may be asked for again with the same attempt.
   */
  gates: readonly Gate[];
  /** From the last decision. Drop it together with `gates` when the gate settings change. */
  memory?: PolicyMemory;
}

export interface Change {
  id: string;
  /** The submitted commit. */
  revision: string;
  /** 1 goes first. */
  priority: number;
  queuedAt: number;
  needsApproval: boolean;
  /** It has passed and waits for a person. It is given only so that changes can be tested on top of it. */
  awaitsApproval?: boolean;
  /** The unlanded changes whose commits it holds. It waits for any that is not among the changes. */
  stackedOn?: readonly string[];
  /** A gate that holds it gets no secrets, so it shares none with a change that is owed them. */
  untrusted?: boolean;
}

export interface Gate extends GateRef {
  id: string;
  state: 'running' | 'passed' | 'failed';
  /** Exactly as given in `Decision.start`, not when a runner took it up. */
  startedAt: number;
  /** When the result was recorded. Absent while it runs. */
  finishedAt?: number;
  /** It holds an untrusted change. */
  untrusted?: boolean;
  /** The changes that a failure's output points to. This and the next two may be wrong, which only costs time. */
  suspects?: readonly Clue[];
  /** Its failed tests can be run alone. */
  retestable?: boolean;
  /** Only tests that are known to be flaky failed. Up to this many such failures of one tree count for nothing. */
  flakeRetries?: number;
}

/** Strongest first. */
export const clueCauses = ['named', 'like_name', 'imported', 'history'] as const;

export interface Clue {
  id: string;
  cause: (typeof clueCauses)[number];
  path: string;
}

/**
 * One change of a lineup, stacked on those ahead of it. An empty or conflicting change is skipped
 * and the chain continues without it. `onTarget` says that the same holds on the target alone.
 */
export type Link =
  | { id: string; outcome: 'built'; tree: string }
  | { id: string; outcome: 'empty'; onTarget: boolean }
  | { id: string; outcome: 'conflict'; onTarget: boolean };

/** Yields lineups (change ids, to be stacked in that order on the target) and takes a link for each id. */
export type Building<Result> = Generator<string[], Result, Link[]>;
