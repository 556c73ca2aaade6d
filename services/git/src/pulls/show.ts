import { createHash } from 'node:crypto';
import { present } from '@steward/api';
import type { PullReport, Watched } from '@steward/api/internal/task/v1/pull';
import { ForgeError, RateLimitedError, type CommitStatus, type PullSummary } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { branchOnOrigin } from '../origin/listing';
import { mayWrite, type Scene } from './scene';

export const COMMENT_KEY = 'queue';
/** Left for opening pull requests. */
const RESERVE = 5;
/** Left by the first comments of those that wait for a person, so that a flood of them holds up no other. */
const FOR_NEWS = 15;
/** How long a forge may take to see that a push has merged a pull request. */
const NOTICE_MS = 120_000;

/** A token may lack the right, or a conversation may be locked. Neither keeps a change from landing. */
async function unlessRefused({ context, project }: Scene, writing: Promise<void>): Promise<void> {
  await writing.catch((err: unknown) => {
    if (!(err instanceof ForgeError && [403, 404, 422].includes(err.status))) throw err;
    context.runtime.log.warn(
      { err, project: project._id },
      "a pull request does not show its change's state",
    );
  });
}

export function setStatus(
  scene: Scene,
  { state, summary: description }: PullReport,
  head: string,
): Promise<void> {
  return unlessRefused(
    scene,
    scene.forge.setStatus(head, { state: state as CommitStatus['state'], description }),
  );
}

/** A push may arrive while the head before it lands. Its status could let it be merged without a gate. */
export function reportFor({ report, pull }: Watched, { head, state }: PullSummary): PullReport {
  const isLanded = state === 'merged' || pull?.heads.some((it) => it.head === head);
  if (isLanded || report?.state !== 'success') return present(report);
  const summary = 'Its last push came too late, and has not landed';
  const wayOut = state === 'open' ? 'Submit it again, or label it again.' : 'Submit its branch.';
  return {
    state: 'pending',
    summary,
    comment: `**${summary}.** ${wayOut} Before that push:\n\n${report.comment}`,
  };
}

/** Brings a pull request's one status and one comment up to date. Returns false if that has to wait. */
export async function show(scene: Scene, watched: Watched, now: PullSummary): Promise<boolean> {
  const { change, pull } = watched;
  const report = reportFor(watched, now);
  const { comment } = report;
  const reported = createHash('sha1').update(`${now.head}${comment}`).digest('hex');
  if (reported === pull?.reported) return true;
  const isIdle = watched.stage === 'queued' && watched.admission?.needsPerson && !watched.admission.failed;
  if (!mayWrite(scene, 2, isIdle && !pull?.reported ? FOR_NEWS : RESERVE)) return false;
  const text = (await scene.origin.scanner()).mask(comment);
  try {
    await setStatus(scene, report, now.head);
    await unlessRefused(scene, scene.forge.keepComment(now.number, COMMENT_KEY, text));
  } catch (error) {
    // The limit on comments is reached first, and says nothing about the other requests.
    if (error instanceof RateLimitedError) return false;
    throw error;
  }
  await scene.tasks.editPull({ change, reported });
  return true;
}

/** Leaves the forge as it should be once a change has ended, and then lets go of its pull request. */
export async function finish(scene: Scene, watched: Watched): Promise<void> {
  const { pulls, tasks, origin, context, project, watch } = scene;
  const { change, stage, target, source, idleMs } = watched;
  const pull = present(watched.pull);
  // Steward may have been killed between opening it and noting its number.
  const number = pull.number ?? (await scene.forge.find(pull.branch, target))?.number;
  let now: PullSummary | undefined = number === undefined ? undefined : await pulls.read(number);
  if (now?.state === 'open' && (await wasPushed(scene, watched, now)) && idleMs < NOTICE_MS) {
    await pulls.tellOfPushedMerge(now.number, present(watched.mergeCommit)).catch((error: unknown) => {
      if (!(error instanceof ForgeError && error.status < 500)) throw error;
    });
    now = await pulls.read(now.number);
    if (now?.state === 'open') return;
  }
  if (now?.state === 'open' && pull.own && now.target === target) {
    await pulls.close(now.number);
    now = { ...now, state: 'closed' };
  }
  if (now) watch.open.note(now);
  if (now && !(await show(scene, watched, now))) return;

  const hasLanded = stage === 'merged' && project.settings.deleteBranch;
  const mayGo = now?.state !== 'open' && !pull.fork && (pull.own || (hasLanded && now?.state === 'merged'));
  const commit = mayGo ? await branchOnOrigin(origin, pull.branch) : undefined;
  const branches = [
    ...(commit && pull.heads.some(({ head }) => head === commit) ? [{ name: pull.branch, commit }] : []),
    ...(hasLanded && source && !pull.fork && source.name !== pull.branch ? [source] : []),
  ];
  // A forge closes the pull requests from a branch that is deleted, and those that are aimed at it.
  const used = new Set([...watch.open.all.values()].flatMap((it) => [it.target, it.isFork ? '' : it.branch]));
  await context.cleanup.request(
    project,
    branches.filter(({ name }) => !used.has(name)),
  );
  await tasks.editPull({ change, settled: true });
}

async function wasPushed(
  { origin }: Scene,
  { mergeCommit }: Watched,
  { head }: PullSummary,
): Promise<boolean> {
  if (!mergeCommit) return false;
  const commits = await readCommits(origin.mirror, [mergeCommit], ['--no-walk', '--ignore-missing']);
  return commits.get(mergeCommit)?.parents[1] === head;
}
