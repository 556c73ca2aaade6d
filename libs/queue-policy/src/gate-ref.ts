export interface GateRef {
  tree: string;
  /** Set on a probe, which runs only the tests that failed in another gate: that gate's id. */
  probeOf?: string;
  /** Counts from 1 for each tree, and apart for each tree's probes. */
  attempt: number;
}

/** What a run's results are filed under. For a whole gate it is the tree. */
export function keyOf({ tree, probeOf }: Omit<GateRef, 'attempt'>): string {
  return probeOf === undefined ? tree : `${tree}/${probeOf}`;
}
