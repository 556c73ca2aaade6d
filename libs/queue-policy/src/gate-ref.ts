export interface GateRef {
  tree: string;
  /** Counts from 1 for each tree. */
  attempt: number;
}
