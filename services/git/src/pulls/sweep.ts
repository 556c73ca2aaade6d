import { present } from '@steward/api';
import type { Watched } from '@steward/api/internal/task/v1/pull';
import { ForgeError, locate, RateLimitedError } from '@steward/forge';
import type { EventType } from '@steward/service';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';
import { askAround, judgeByList, pullFor } from './around';
import { admit, follow } from './follow';
import { takeIfLabelled } from './labels';
import { isStewards } from './open-pulls';
import { backOff } from './pace';
import { isStrangers } from './pin';
import { isTrouble, refresh, rootOf, sceneOf, siteOf, waitingOn, type Scene, type Site } from './scene';

const TICK_MS = 250;
const LONGEST_POLL_MS = 15_000;
/** For a project with nothing to watch, in case an event was missed. */
const IDLE_MS = 30_000;
const AFTER_FAULT_MS = 5000;
const WAKING: EventType[] = [
  'task_review_ready',
  'queue_changed',
  'merge_failed',
  'task_merged',
  'task_deferred',
  'project_changed',
];

/** Keeps the changes that have pull requests of their own in step with their forges. */
export function startPullSweep(context: Context): void {
  const { runtime, store } = context;
  const dueAt = new Map<string, number>();
  const [woken, busy] = [new Set<string>(), new Set<string>()];
  runtime.bus.listen(WAKING, ({ projectId }) => woken.add(projectId));

  runtime.every('the sweep of pull requests', TICK_MS, async () => {
    for (const project of await store.all()) {
      const { _id } = project;
      if (busy.has(_id) || !locate(project.origin)) continue;
      if (!woken.delete(_id) && Date.now() < (dueAt.get(_id) ?? 0)) continue;
      busy.add(_id);
      void sweep(context, project)
        .catch((err: unknown) => {
          if (!runtime.stopping.aborted)
            runtime.log.warn({ err, project: _id }, 'the sweep of pull requests failed');
          return AFTER_FAULT_MS;
        })
        .then((waitMs) => {
          dueAt.set(_id, Date.now() + waitMs);
          busy.delete(_id);
        });
    }
  });
}

/** After a webhook's delivery, everything is looked at as soon as the limits allow. */
export function hurry({ watchOf }: Context, project: ProjectRecord): void {
  const watch = watchOf(project);
  [watch.changedAt, watch.listedAt] = [Date.now(), 0];
  for (const look of watch.looks.values())
    if (look.admission?.waitsFor && !look.admission.needsPerson) look.dueAt = 0;
}

/** Returns how soon to sweep again. */
async function sweep(context: Context, project: ProjectRecord): Promise<number> {
  const site = await siteOf(context, project);
  const { watch, tasks } = site;
  const { mergeLabel, review } = project.settings;
  const landings = watch.landings;
  const { changes } = await tasks.listPulls({ projectId: project._id });
  const lacksPull = ({ pull, stage }: Watched) => !pull && stage === 'queued';
  const loose = changes.filter((it) => lacksPull(it) && (review === 'forge' || it.admission?.waitsFor));
  const bound = changes.filter(({ pull }) => pull);
  if (!mergeLabel && loose.length + bound.length === 0) return IDLE_MS;

  const pollMs = () => backOff(Date.now() - watch.changedAt, LONGEST_POLL_MS);
  const isDue = watch.listedAt === 0 || Date.now() - watch.listedAt >= pollMs() - TICK_MS;
  let [again, forgeTrouble] = [false, undefined as Error | undefined];

  /** One change's trouble must not keep the others waiting. */
  async function step(watched: Watched | undefined, work: () => Promise<unknown>): Promise<void> {
    await watch.lock(async () => {
      if (watched && watch.landings !== landings) return void (again = true);
      try {
        if (forgeTrouble) throw forgeTrouble;
        if ((await work()) === true) [again, watch.changedAt] = [true, Date.now()];
      } catch (err) {
        const isOutage =
          err instanceof RateLimitedError || (err instanceof ForgeError && [0, 401].includes(err.status));
        if (err !== forgeTrouble)
          context.runtime.log.warn(
            { err, project: project._id, ...watched?.change },
            'a pull request could not be followed',
          );
        if (isOutage) forgeTrouble = err;
        if (watched) await noteTrouble(site, watched, err);
      }
    });
  }

  let scene: Scene;
  try {
    scene = await sceneOf(site);
    if ((isDue && scene.pace.list(0, 1)) || !watch.isListed) await watch.lock(() => list(scene));
  } catch (error) {
    if (!isTrouble(error)) throw error;
    const judge =
      review === 'forge' || loose.length === 0 ? undefined : await watch.lock(() => askAround(site));
    for (const it of [...bound, ...loose])
      await (judge && !it.pull ? admit(site, it, judge(it)) : noteTrouble(site, it, error));
    if (!(error instanceof RateLimitedError))
      context.runtime.log.warn({ err: error, project: project._id }, 'pull requests could not be listed');
    return Math.max(AFTER_FAULT_MS, pollMs());
  }

  const byNumber = new Map(bound.map((it) => [it.pull?.number, it]));
  const judge = judgeByList(site);
  for (const it of loose) await step(it, () => place(scene, it, byNumber, judge));
  const dueAt = (it: Watched) => watch.looks.get(rootOf(it))?.dueAt ?? 0;
  for (const it of bound.toSorted((a, b) => dueAt(a) - dueAt(b))) await step(it, () => follow(scene, it));
  // Oldest first, since that is their order in the queue.
  const open = mergeLabel ? [...watch.open.all.values()].sort((a, b) => a.number - b.number) : [];
  for (const pull of open)
    await step(undefined, () => takeIfLabelled(scene, pull, byNumber.get(pull.number)));
  return again ? 0 : pollMs();
}

async function list(scene: Scene): Promise<void> {
  const counted = scene.forge.api.counted();
  await refresh(scene);
  if (scene.forge.api.counted() > counted) scene.pace.list();
}

/** A change that is in line stays there, since its landing asks the forge again. */
async function noteTrouble(site: Site, watched: Watched, error: unknown): Promise<void> {
  const { stage, admission } = watched;
  if (stage !== 'queued' || admission?.waitsFor === '' || !(error instanceof Error)) return;
  await admit(site, watched, waitingOn(error));
}

/** Gives a change the pull request that is open for it, or one of its own, or says why it waits. */
async function place(
  scene: Scene,
  watched: Watched,
  taken: Map<number | undefined, Watched>,
  judge: ReturnType<typeof judgeByList>,
): Promise<boolean> {
  const { tasks, watch, project } = scene;
  const { change, target, source } = watched;
  const commit = source?.commit ?? present(change).commit;
  const found = pullFor(watch.open.all.values(), target, source?.name, commit);
  // A task would lose its fix tasks to a pull request that nobody has asked for.
  const isFree = found && !isStewards(found) && !taken.has(found.number);
  if (isFree && !(await isStrangers(scene.forge, found))) {
    const { number, url, branch, author } = found;
    taken.set(number, watched);
    await tasks.editPull({
      change,
      pull: { number, url, branch, target, author, heads: [{ head: commit, commit }] },
    });
    return true;
  }
  const admission = await judge(watched);
  if (admission.waitsFor || project.settings.review !== 'forge') return admit(scene, watched, admission);
  // A task that is reopened gets another, and a branch's name finds its pull request in any state.
  const branch = `steward/${rootOf(watched)}-${Date.now().toString(36).slice(-5)}`;
  await tasks.editPull({ change, pull: { branch, target, own: true } });
  return true;
}
