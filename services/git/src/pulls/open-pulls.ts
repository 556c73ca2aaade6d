import type { Pulls, PullSummary } from '@steward/forge';

/** A forge's list may show an update a while after those that came later. */
const OVERLAP_MS = 60_000;
const READ_ALL_EVERY_MS = 600_000;

/** Steward opened it, for a batch or for a task. */
export const isStewards = ({ isFork, branch }: PullSummary): boolean =>
  !isFork && /^steward\/[lt]-[0-9a-z]+(-[0-9a-z]+)?$/.test(branch);

/** A repository's open pull requests, kept up to date from the top of one list that is sorted by update. */
export function openPulls() {
  const all = new Map<number, PullSummary>();
  const seen = new WeakMap<PullSummary, number>();
  let [newest, wholeAt] = [0, 0];

  /** Returns whether it is news. */
  function note(pull: PullSummary): boolean {
    const before = all.get(pull.number);
    if (pull.state !== 'open') return all.delete(pull.number);
    all.set(pull.number, pull);
    const isNews = before?.updatedAt !== pull.updatedAt || before.head !== pull.head;
    seen.set(pull, (isNews ? undefined : seen.get(before)) ?? Date.now());
    return isNews;
  }

  return {
    all: all as ReadonlyMap<number, PullSummary>,
    note,
    /** When its last update was first seen. */
    seenAt: (pull: PullSummary) => seen.get(pull) ?? 0,
    /** Returns whether anything has changed. */
    async refresh(pulls: Pulls): Promise<boolean> {
      let changed = false;
      if (Date.now() - wholeAt > READ_ALL_EVERY_MS) {
        // This comes first, so that whatever moves between the pages is read again below.
        const [last] = await pulls.listUpdated();
        const open = await pulls.listOpen();
        const numbers = new Set(open.map(({ number }) => number));
        for (const number of all.keys()) if (!numbers.has(number)) changed = all.delete(number);
        for (const pull of open) changed = note(pull) || changed;
        [newest, wholeAt] = [last?.updatedAt ?? 0, Date.now()];
      }
      for (const pull of (await pulls.listUpdated(newest - OVERLAP_MS)).toReversed()) {
        changed = note(pull) || changed;
        newest = Math.max(newest, pull.updatedAt);
      }
      return changed;
    },
  };
}
