import { present, StewardError, UnavailableError } from '@steward/api';
import type { Watched } from '@steward/api/internal/task/v1/pull';
import { hasLabel, inert, type PullSummary } from '@steward/forge';
import { isStewards } from './open-pulls';
import { pinPull } from './pin';
import { mayRead, mayWrite, type Scene } from './scene';
import { COMMENT_KEY } from './show';

/** A forge stamps a label and the update that it causes a moment apart. */
const SAME_ACT_MS = 1000;

/** Whether a label was surely set while a pull request had this head. No forge says when a head was pushed. */
export function wasLabelledAt(
  { head, updatedAt }: Pick<PullSummary, 'head' | 'updatedAt'>,
  labelledAt: number,
  before?: { head: string; wasLabelled: boolean },
): boolean {
  if (before && before.head !== head) return false;
  return before?.wasLabelled === false || updatedAt - labelledAt <= SAME_ACT_MS;
}

/** Submits a pull request that somebody with write access has labelled. Labelling it again submits it again. */
export async function takeIfLabelled(scene: Scene, pull: PullSummary, watched?: Watched): Promise<void> {
  const { considered } = scene.watch;
  const { mergeLabel: label } = scene.project.settings;
  const { number, head, updatedAt } = pull;
  if (!label || isStewards(pull)) return;
  const before = considered.get(number);
  const isSame = before?.updatedAt === updatedAt && before.head === head;
  const wasLabelled = hasLabel(pull, label);
  // An update within the same second does not show, so each is thought over twice.
  if (isSame && before.wasLabelled === wasLabelled && before.twice) return;

  const isInLine =
    watched?.pull?.labelEvent && !watched.pull.unvouched && ['queued', 'landing'].includes(watched.stage);
  if (wasLabelled && !isInLine) {
    if (!mayRead(scene, 2)) return;
    const refusal = await take(scene, pull, label, watched);
    // The comment of a pull request that has a task speaks of that.
    if (refusal && !watched) {
      if (!mayWrite(scene, 1)) return;
      await scene.forge.keepComment(number, COMMENT_KEY, `**Not taken into the queue.**\n\n${refusal}`);
    }
  }
  considered.set(number, { head, updatedAt, wasLabelled, twice: isSame || undefined });
}

/** Returns why it is refused, if it is. */
async function take(
  scene: Scene,
  pull: PullSummary,
  label: string,
  watched?: Watched,
): Promise<string | undefined> {
  const { project, watch, pulls, forge, tasks } = scene;
  const { target } = project.settings;
  const labelling = await pulls.labelling(pull.number, label);
  const labelEvent = String(labelling?.id);
  if (!labelling || (labelEvent === watched?.pull?.labelEvent && watched.target === pull.target))
    return undefined;
  if (!(await forge.hasWriteAccess(labelling.by)))
    return 'Its label was set by somebody without write access.';
  // It is likely stacked on another pull request, whose branch is no place to land.
  if (![target, ...(project.targets ?? [])].includes(pull.target))
    return `It is not aimed at ${inert(target, 'inline')}. It is taken in once it is.`;

  try {
    const work = await pinPull(scene, pull);
    const pinned = present(work.pull);
    const unvouched =
      pinned.unvouched && !wasLabelledAt(pull, labelling.at, watch.considered.get(pull.number));
    await tasks.takePull({
      projectId: project._id,
      work: { ...work, pull: { ...pinned, label, labelEvent, unvouched } },
      by: labelling.by,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof StewardError) || error instanceof UnavailableError) throw error;
    return inert(error.message, 'inline');
  }
}
