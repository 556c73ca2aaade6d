import { NO_HISTORY, type History } from './history';
import type { GateRef } from './gate-ref';

/** What the policy carries from one decision to the next. Plain JSON, to be stored and not read. */
export interface PolicyMemory {
  history: History;
  /** The target's tree at the last decision. */
  baseTree?: string;
  /** When the target last moved, or a change was last blamed. */
  progressAt: number;
  /** The last landing asked for. It is believed once the target is seen at its tree. */
  lastLanding?: { tree: string; ids: string[] };
  /** The head of the queue that is under test, which later arrivals do not displace. */
  pinned: string[];
  batches: StoredBatch[];
  /** By submission. */
  suspicions: Record<string, Suspicion>;
  /** How many changes that clues pointed to have passed, since a clue last proved right or the search began. */
  falseLeads: number;
  probing?: Probing;
  /** None is started for the rest of this search. */
  probesAreSlow?: boolean;
  /** The gates whose failed tests have been probed with, or have proved of no use. */
  probed: string[];
  trials: Trial[];
  /** Whether the last gate started was for a change that needs approval. A single slot alternates. */
  approvalWentLast: boolean;
  reportedFlakes: string[];
  red?: RedTarget;
  /** When the target last stopped being red. Gates that began earlier and failed say nothing. */
  trustedSince: number;
}

/** A lineup that was gated or probed. Its result is read from the gates. */
export interface Batch<Ids = readonly string[]> extends Omit<GateRef, 'attempt'> {
  /** Its changes that have not landed, in the order of the lineup. */
  ids: Ids;
  /** The latest target that it holds whole. */
  base: string;
  /** It holds more than `base` and `ids`. */
  mixed?: true;
  /** It lacks a change that has landed and was ahead of one of its own. It may have failed for want of that one. */
  partial?: true;
  /** The last few of its changes that have landed. */
  landed: string[];
  /** The suspect that it was started for. */
  trialOf?: string;
}

/** Its changes are ranges of `pinned`, each from its first index to past its last. */
export type StoredBatch = Batch<[number, number][]>;

export interface Suspicion {
  /** A clue's cause; or `search` or `probe`, when every other change of a failed run was cleared. */
  cause: 'named' | 'like_name' | 'imported' | 'history' | 'search' | 'probe';
  path?: string;
  /** The failure that it comes from. */
  gateId: string;
}

export function isFromClue({ path }: Suspicion): boolean {
  return path !== undefined;
}

/** A search with one gate's failed tests. */
export interface Probing {
  probeOf: string;
  /** The changes of that gate. */
  ids: string[];
  /** The trees that must fail and pass these tests, before any other probe is believed. */
  mustFail: string;
  mustPass: string;
  /** Probes had cleared some of these changes in groups. Those may fail only together, which prefixes show. */
  byPrefixes?: boolean;
}

/** A change that needs approval, built alone on the target as it then was. */
export interface Trial {
  change: string;
  tree: string;
  baseTree: string;
}

/** Kept here because the search for a repair can outlast the driver's list of gates. */
export interface RedTarget {
  gate: GateRef;
  failedAt: number;
  rechecks: number;
  /** Failures so far, by candidate tree. */
  tried: Record<string, number>;
}

export const NO_MEMORY: PolicyMemory = {
  history: NO_HISTORY,
  progressAt: 0,
  pinned: [],
  batches: [],
  suspicions: {},
  falseLeads: 0,
  probed: [],
  trials: [],
  approvalWentLast: false,
  reportedFlakes: [],
  trustedSince: 0,
};

/** Names one submission, so that a resubmitted change inherits nothing. */
export function submission({ id, revision }: { id: string; revision: string }): string {
  return `${id}@${revision.slice(0, 12)}`;
}
