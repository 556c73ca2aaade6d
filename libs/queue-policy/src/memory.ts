import { NO_HISTORY, type History } from './history';
import type { GateRef } from './gate-ref';

/** What the policy carries from one decision to the next. Plain JSON, to be stored and not read. */
export interface PolicyMemory {
  history: History;
  /** The last landing asked for. It joins `history` once the target is seen at its tree. */
  landing?: { tree: string; size: number };
  /** The head of the queue that is under test, which later arrivals do not displace. */
  pinned: string[];
  /** The changes that the last decision speculated without. */
  suspects: string[];
  /** What stood ahead of a change when its tree was first gated. */
  company: { id: string; tree: string; ahead: string[] }[];
  trials: Trial[];
  /** Whether the last gate started was for a change that needs approval. A single slot alternates. */
  approvalWentLast: boolean;
  reportedFlakes: string[];
  red?: RedTarget;
  /** When the target last stopped being red. Gates that began earlier and failed say nothing. */
  trustedSince: number;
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
  pinned: [],
  suspects: [],
  company: [],
  trials: [],
  approvalWentLast: false,
  reportedFlakes: [],
  trustedSince: 0,
};

/** Names one submission, so that a resubmitted change inherits nothing. */
export function submission({ id, revision }: { id: string; revision: string }): string {
  return `${id}@${revision.slice(0, 12)}`;
}
