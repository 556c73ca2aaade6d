import { present, RefusedError } from '@steward/api';
import type { InvertRequest, InvertResponse, Landed } from '@steward/api/internal/git/v1/change';
import type { Dependant } from '@steward/api/task/v1/review';
import { commitTree } from '../chain/commit-tree';
import { readCommits, type Commit } from '../chain/commits';
import { nameOf, readEdits, touchesFile } from '../chain/diffs';
import type { Style } from '../chain/drafts';
import { revertOf } from '../chain/reverted';
import { tryAlone } from '../chain/trial';
import { keep } from '../mirror/keep';
import type { Mirror } from '../mirror/mirror';
import { isAncestor, resolve, type Tip } from '../mirror/refs';
import { readLanding } from './landing';

type Request = Omit<InvertRequest, 'projectId' | 'landed'> & { landed: Landed };

const LISTED_FILES = 100;

/** Commits the tree from before a landing on top of that landing. Merged with the target, that is `git revert`. */
export async function invert(
  mirror: Mirror,
  { committer, signing }: Style,
  tip: Tip,
  request: Request,
): Promise<InvertResponse> {
  const { target, landed, revertedBy } = request;
  const { taskId, commit: last } = landed;
  const refuse = (reason: string, why: string) => new RefusedError(`${taskId} ${why}`, { reason });
  if (!(await isAncestor(mirror, last, tip.commit)))
    throw refuse('not_landed', `landed as ${last.slice(0, 12)}, which is no longer on ${target}`);
  const landing = await readLanding(mirror, landed);
  const before = landing.at(-1)?.parents[0];
  if (!before)
    throw refuse(
      'not_landed',
      landed.viaPullRequest
        ? `has no commit of its own on ${target}, so its part of ${last.slice(0, 12)} is unknown. Run "git revert" on a branch, and submit that.`
        : `added nothing to ${target}, so there is nothing to undo`,
    );

  const committedAt = Math.max(Math.floor(request.timeMs / 1000), present(landing[0]).time);
  const authorship = { author: committer, authorDate: `${committedAt} +0000`, committer, committedAt };
  const [tree] = await resolve(mirror, [`${before}^{tree}`]);
  const message = revertMessage(landing, request);
  const commit = await commitTree(
    mirror,
    { parents: [last], ...authorship, message },
    present(tree),
    signing,
  );

  const history = await readCommits(mirror, [tip.commit, `^${last}`]);
  const [outcome] = await tryAlone(mirror, tip, [commit]);
  const reverts = landing.map(({ id }) => revertOf([...history.values()], id));
  const by = reverts.every(Boolean) ? (reverts[0]?.taskId ?? reverts[0]?.id.slice(0, 12)) : revertedBy;
  // If the inverse merges cleanly and changes something, the work is there, whatever the history says.
  if (outcome === 'empty' || (outcome === 'conflict' && by))
    throw refuse('already_reverted', `has been undone on ${target} already${by ? `, by ${by}` : ''}`);

  if (!request.dryRun) await keep(mirror, [commit]);
  return { commit, later: await touchingSameFiles(mirror, { from: before, to: last }, tip.commit, history) };
}

/** In git's own words, which release tools and `revertOf` read. */
function revertMessage(landing: Commit[], { title, reason }: Request): string {
  const subject = landing.length === 1 ? present(landing[0]).subject : title.trim().replace(/\s+/g, ' ');
  const sentences = landing.map(({ id, parents: [first = '', merged] }) =>
    merged ? `This reverts commit ${id}, reversing\nchanges made to ${first}.` : `This reverts commit ${id}.`,
  );
  return `${[`Revert "${subject}"`, sentences.join('\n'), reason.trim()].filter(Boolean).join('\n\n')}\n`;
}

async function touchingSameFiles(
  mirror: Mirror,
  landing: { from: string; to: string },
  tip: string,
  history: Map<string, Commit>,
): Promise<Dependant[]> {
  const line: Commit[] = [];
  for (let next = history.get(tip); next; next = history.get(next.parents[0] ?? '')) line.push(next);
  line.reverse();
  const pairs = line.map(({ id, parents: [from = ''] }) => ({ from, to: id }));
  const [own, ...later] = (await readEdits(mirror, [landing, ...pairs])).map((edits) =>
    edits.filter(touchesFile).map(nameOf),
  );
  const changed = new Set(own);
  const found = new Map<string, Dependant>();
  for (const [index, { id, taskId, subject, parents }] of line.entries()) {
    const shared = present(later[index]).filter((path) => changed.has(path));
    // A forge's merge commit may be what brought the landing itself onto this line.
    if (shared.length === 0 || (index === 0 && parents[0] !== landing.to)) continue;
    const files = [...new Set([...(found.get(taskId ?? id)?.files ?? []), ...shared])].slice(0, LISTED_FILES);
    found.set(taskId ?? id, { taskId, title: subject, reasons: ['same_files'], commit: id, files });
  }
  return [...found.values()];
}
