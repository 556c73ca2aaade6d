/** With no failure in sight, a stretch is only split if each part is this likely to hold the first bad change. */
const WORTH_A_GATE = 0.12;

/** Changes whose prefixes are gated, to find the first bad one among them. */
export interface Stretch {
  ids: readonly string[];
  /** One of them is known to be bad. */
  failed: boolean;
  /** The lengths of the prefixes that are being gated. */
  marks: readonly number[];
}

export function chanceOfFailure(count: number, rate: number): number {
  return 1 - (1 - rate) ** count;
}

/** How many changes fail together half of the time. A gate on so many tells the most. */
export function groupSize(rate: number): number {
  return Math.max(1, Math.round(Math.LN2 / -Math.log1p(-rate)));
}

interface Gap {
  ids: readonly string[];
  from: number;
  to: number;
  /** That the first bad change of its stretch is in it. */
  chance: number;
  failed: boolean;
  cuts: number;
}

/**
 * Picks up to `count` prefixes of the stretches, each where it tells the most. Within a gap they are placed so that
 * the first bad change is about equally likely to be between any two.
 */
export function placeGates(stretches: readonly Stretch[], rate: number, count: number): string[][] {
  const gaps = stretches.flatMap(({ ids, failed, marks }) => {
    const ends = [...new Set([0, ...marks, ids.length])].sort((a, b) => a - b);
    const scale = failed ? chanceOfFailure(ids.length, rate) : 1;
    return ends.slice(1).map((to, index): Gap => {
      const from = ends[index] ?? 0;
      const chance = (chanceOfFailure(to, rate) - chanceOfFailure(from, rate)) / scale;
      return { ids, from, to, chance, failed, cuts: 0 };
    });
  });
  const bits = ({ chance, cuts }: Gap) => chance * Math.log2((cuts + 2) / (cuts + 1));
  const hasRoom = ({ from, to, cuts, chance, failed }: Gap) =>
    from + cuts + 1 < to && (failed || chance / (cuts + 2) >= WORTH_A_GATE);

  for (let placed = 0; placed < count; placed++) {
    const [best] = gaps.filter(hasRoom).sort((a, b) => bits(b) - bits(a));
    if (best) best.cuts++;
  }

  return gaps.flatMap(({ ids, from: start, to, cuts }) => {
    const prefixes: string[][] = [];
    for (let from = start, left = cuts; left > 0; left--) {
      const even = Math.log1p(-chanceOfFailure(to - from, rate) / (left + 1)) / Math.log1p(-rate);
      from = Math.min(from + Math.max(1, Math.round(even)), to - left);
      prefixes.push(ids.slice(0, from));
    }
    return prefixes;
  });
}
