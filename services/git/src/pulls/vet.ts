import { present } from '@steward/api';
import type { Candidate } from '@steward/api/internal/git/v1/mirror';
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import { locate } from '@steward/forge';
import { isAncestor } from '../mirror/refs';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';
import { askAround, judgeByList } from './around';
import { hasUnheard } from './feedback';
import { endingOf, judge } from './judge';
import { isTrouble, refresh, sceneOf, siteOf, waiting, waitingOn, type Scene } from './scene';

export const READ_AGAIN = waiting('Steward to read what has happened to it');

/**
 * Asks the forge once more about the changes that are to be pushed, or offered in one pull request. Each that it
 * objects to is kept out of the line. Returns the first objection. An objection closes a `proposed` batch's pull
 * request, with its approvals, so for that it throws if the forge does not answer.
 */
export async function vetLanding(
  context: Context,
  project: ProjectRecord,
  { base, candidates, proposed = false }: { base: string; candidates: Candidate[]; proposed?: boolean },
): Promise<string | undefined> {
  const adding = candidates.filter(
    ({ candidate }, index) => candidate !== (candidates[index - 1]?.candidate ?? base),
  );
  if (!locate(project.origin) || adding.length === 0) return undefined;
  const site = await siteOf(context, project);
  const { watch, tasks } = site;
  return watch.lock(async () => {
    watch.landings++;
    watch.rules.clear();
    const { changes } = await tasks.listPulls({
      projectId: project._id,
      taskIds: adding.map(({ taskId }) => taskId),
    });
    const needsForge = proposed || changes.some(({ pull }) => pull);
    let judgeLoose: (change: Watched) => Admission | Promise<Admission>;
    let scene: Scene | undefined;
    try {
      if (needsForge) await refresh((scene = await sceneOf(site)));
      judgeLoose = (needsForge ? undefined : await askAround(site)) ?? judgeByList(site);
    } catch (error) {
      // The push would not reach an origin that cannot be asked, and says so in its own way.
      if (!isTrouble(error) || !needsForge || proposed) throw error;
      [scene, judgeLoose] = [undefined, () => waitingOn(error)];
    }

    let objection: string | undefined;
    for (const { taskId, candidate } of adding) {
      const watched = present(changes.find(({ change }) => change?.taskId === taskId));
      const admission = await (async () => {
        if (watched.pull && scene) return vetPull(scene, watched, candidate);
        return project.settings.review === 'forge' && !watched.pull
          ? waiting('its pull request to be opened')
          : judgeLoose(watched);
      })().catch((error: unknown) => {
        if (isTrouble(error) && !proposed) return waitingOn(error);
        throw error;
      });
      if (!admission.waitsFor) continue;
      await tasks.admitPull({ change: watched.change, admission });
      objection ??= `${taskId} waits for ${admission.waitsFor}`;
    }
    return objection;
  });
}

async function vetPull(scene: Scene, watched: Watched, candidate: string): Promise<Admission> {
  const { watch, origin, pulls } = scene;
  const { number, heads } = present(watched.pull);
  const now = number === undefined ? undefined : await pulls.read(number);
  if (now) watch.open.note(now);
  if (!now || endingOf(watched, now) || now.head !== watched.admission?.head) return READ_AGAIN;
  // Its candidate was rewritten without a secret, so the forge will have to squash it.
  if (!(await isAncestor(origin.mirror, now.head, candidate))) watch.unpushable.set(now.head, true);
  const judgement = await judge(scene, watched, now, heads);
  const { admission } = judgement;
  if (await hasUnheard(scene, watched, judgement)) return READ_AGAIN;
  return admission.waitsFor || admission.byPush ? admission : READ_AGAIN;
}
