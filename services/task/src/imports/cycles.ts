import { present } from '@steward/api';

/** Which lines come after which, as numbers alone, so that a graph of a whole file stays small. */
export function lineGraph() {
  const starts = [0];
  const targets: number[] = [];
  return {
    /** Call it for each line in turn, with the positions of those that it comes after. */
    add(after: number[]): void {
      starts.push(targets.push(...after));
    },

    /** Lines of which each comes after the next, and the last after the first. */
    findCycle(): number[] | undefined {
      const [ON_PATH, FINISHED] = [1, 2];
      const marks = new Uint8Array(starts.length);
      const next = Int32Array.from(starts);
      // Depth first, with a stack of its own, since a chain can be 100,000 tasks long.
      const path: number[] = [];
      for (let start = 0; start < starts.length - 1; start++) {
        for (let top: number | undefined = start; top !== undefined && marks[top] !== FINISHED;) {
          marks[top] = ON_PATH;
          const edge: number = present(next[top]);
          const blocker: number | undefined = edge === starts[top + 1] ? undefined : targets[edge];
          next[top] = edge + 1;
          if (blocker === undefined) {
            marks[top] = FINISHED;
            top = path.pop();
          } else if (marks[blocker] === ON_PATH) {
            path.push(top);
            return path.slice(path.indexOf(blocker));
          } else if (marks[blocker] !== FINISHED) {
            path.push(top);
            top = blocker;
          }
        }
      }
      return undefined;
    },
  };
}
