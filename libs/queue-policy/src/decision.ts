import type { PolicyMemory, Suspicion } from './memory';
import type { GateRef } from './state';

export interface Decision {
  /** May fail: nothing else in the decision depends on it. */
  land?: Landing;
  start: GateStart[];
  /** Running gates to end. Their slots may already be given away in `start`. */
  cancel: GateRef[];
  eject: Ejection[];
  /** Changes that need approval and passed on the target (or add nothing to it). */
  passedAlone: string[];
  /** Failed gates whose tree passed at the next attempt. Each is reported once. */
  flakes: GateRef[];
  /** The target's latest failed gate, for as long as it is red. */
  targetRed?: GateRef;
  /** Every change that is not ejected, in queue order. */
  order: string[];
  waiting: Wait[];
  /** Decide again at this time if nothing else happens first. It may be a fraction of a second away. */
  wakeAt?: number;
  memory: PolicyMemory;
}

export interface Landing {
  /** Holds no conflicting change, and may hold empty ones. It builds to `gate.tree`. */
  lineup: string[];
  /** The gate that passed. Absent when every change is empty, so that there is nothing to push. */
  gate?: GateRef;
}

export interface GateStart extends GateRef {
  /** Builds to `tree`. Empty for the target alone. */
  lineup: string[];
  /** To be handed back in `Gate.startedAt`. */
  startedAt: number;
}

export type Ejection =
  | {
      id: string;
      reason: 'test_failed';
      /** Its latest failure on a base that passed. */
      gate: GateRef;
      /** All the failures that count against it, oldest first. */
      failures: GateRef[];
      /** The gate that passed that base. */
      basePass: GateRef;
      /** Why it was singled out. Unset if it was tested alone in any case. */
      suspicion?: Suspicion;
      /** The last few changes that it failed with. They are on the target now. */
      testedWith: string[];
    }
  | { id: string; reason: 'conflict' };

export interface Wait {
  id: string;
  /** `retrying`: it is suspected, and others may pass it until it has its verdict. */
  reason: 'conflicts_ahead' | 'stacked' | 'retrying' | 'target_red' | 'no_slots';
  suspicion?: Suspicion;
}
