import { present } from '@steward/api';
import type { Change } from '@steward/api/internal/git/v1/mirror';
import type { Style } from '../chain/drafts';
import { stack, type Step, type Top } from '../chain/stack';
import { scanCommits, unapprovedIn, type Scanned } from './history';
import { reportHits } from './report';
import { rewrite } from './rewrite';
import type { Scanner } from './scanner';
import { traceSecrets } from './taint';

/** As `stack`, but no commit that it gives holds a secret. All are checked at once, since a hit is rare. */
export async function stackWithoutSecrets(
  scanner: Scanner,
  style: Style,
  start: Top,
  changes: Change[],
): Promise<Step[]> {
  const done: Step[] = [];
  const top = () => done.at(-1)?.top ?? start;
  while (done.length < changes.length) {
    const steps = await stack(scanner.mirror, style, top(), changes.slice(done.length));
    const commits = await scanCommits(scanner, top().commit, present(steps.at(-1)).top.commit);
    if (unapprovedIn(commits).size === 0) return [...done, ...steps];

    const left = new Map(commits.map((commit) => [commit.id, commit]));
    for (const step of steps) {
      const change = present(changes[done.length]);
      const reached = new Set([step.top.commit]);
      for (const id of reached) for (const parent of left.get(id)?.parents ?? []) reached.add(parent);
      const own = commits.filter(({ id }) => reached.has(id) && left.delete(id));
      const hasHits = unapprovedIn(own, change.approvedSecrets).size > 0;
      done.push(hasHits ? await settle(scanner, style, top(), { change, step, own }) : step);
      // The rest stand on commits that will not land.
      if (hasHits) break;
    }
  }
  return done;
}

/** Takes out of the history what the change itself has taken back, and refuses a change that still has a secret. */
async function settle(
  scanner: Scanner,
  style: Style,
  below: Top,
  { change, step, own }: { change: Change; step: Step; own: Scanned[] },
): Promise<Step> {
  const taints = await traceSecrets(scanner, own, unapprovedIn(own, change.approvedSecrets));
  const { files } = present(taints.get(step.top.commit));
  const inMessage = [...taints.values()].flatMap((taint) => taint.inMessage);
  let left = { files, inMessage };

  // A hit in a message goes back first, so that its author can reword it or a person can approve it.
  if (files.size === 0 && (inMessage.length === 0 || change.isFix)) {
    const commit = await rewrite(scanner, style, own, taints);
    const again = await scanCommits(scanner, below.commit, commit);
    const missed = unapprovedIn(again, change.approvedSecrets);
    if (missed.size === 0) return { ...step, top: { ...step.top, commit } };
    const all = [...(await traceSecrets(scanner, again, missed)).values()];
    left = {
      files: new Map(all.flatMap((it) => [...it.files])),
      inMessage: all.flatMap((it) => it.inMessage),
    };
  }
  const report = await reportHits(scanner, below.commit, change, left);
  return { outcome: 'conflict', top: below, conflicts: [], edits: [], isFiltered: true, ...report };
}
