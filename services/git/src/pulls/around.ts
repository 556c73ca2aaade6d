// Keeps a change from landing around a pull request that is open for its commits.
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import { ForgeError, type PullSummary } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { resolve } from '../mirror/refs';
import type { Origin } from '../origin/origin';
import { waitForBlocker } from './blocked';
import { isStewards } from './open-pulls';
import { admitted, isTrouble, refresh, sceneOf, waiting, waitingOn, type Site } from './scene';

type Change = Pick<Watched, 'target' | 'commits' | 'source' | 'pull'>;

/** The pull request that a branch, or its very commit under another name, is to land through. */
export function pullFor(
  open: Iterable<PullSummary>,
  target: string,
  branch: string | undefined,
  commit: string,
) {
  const fitting = [...open].filter((it) => it.target === target && !it.isFork);
  return fitting.find((it) => it.branch === branch) ?? fitting.find((it) => it.head === commit);
}

/** Another pull request whose head or branch this change would land. */
export function pullInside(open: Iterable<PullSummary>, { target, commits, source, pull }: Change) {
  const isPersons = pull !== undefined && !pull.own;
  return [...open].find((other) => {
    if (other.number === pull?.number || (!other.isFork && other.branch === pull?.branch && pull.own))
      return false;
    const isSameBranch = !other.isFork && other.branch === source?.name;
    if (!isSameBranch && !commits.includes(other.head)) return false;
    // Anybody can open one from a fork, and one branch may be offered to two targets. Its own reviews then decide.
    const isTwin = isSameBranch || pull?.heads.some(({ head }) => head === other.head);
    return !(isPersons && (other.isFork || (isTwin && other.target !== target)));
  });
}

export const waitingFor = ({ url }: PullSummary): Admission =>
  waiting(`${url} to be merged or closed, since that is open for some of its commits`, true);

/** By commit, the pull requests to a target that offer it. */
async function offeredTo(
  origin: Origin,
  open: PullSummary[],
  target: string,
): Promise<Map<string, PullSummary[]>> {
  const pulls = open.filter((it) => it.target === target && !it.isFork && !isStewards(it));
  const offered = new Map<string, PullSummary[]>();
  if (pulls.length === 0) return offered;
  const heads = pulls.map(({ head }) => head);
  const found = await resolve(origin.mirror, heads);
  if (found.includes(undefined)) await origin.fetch();
  const { commit: tip } = await origin.resolve(target);
  const commits = await readCommits(origin.mirror, [...heads, `^${tip}`], ['--ignore-missing']);
  for (const pull of pulls) {
    const reached = new Set([pull.head]);
    for (const id of reached) {
      if (!commits.has(id)) continue;
      offered.set(id, [...(offered.get(id) ?? []), pull]);
      for (const parent of commits.get(id)?.parents ?? []) reached.add(parent);
    }
  }
  return offered;
}

/** Judges changes that have no pull request, by the open ones as they were last listed. */
export function judgeByList(site: Site): (change: Change) => Promise<Admission> {
  const { origin, watch } = site;
  const open = [...watch.open.all.values()];
  const byTarget = new Map<string, Map<string, PullSummary[]>>();
  return async (change) => {
    const { target, commits } = change;
    const offered = byTarget.get(target) ?? (await offeredTo(origin, open, target));
    byTarget.set(target, offered);
    const inTheWay = pullInside(open, change) ?? commits.flatMap((id) => offered.get(id) ?? [])[0];
    if (inTheWay) return waitingFor(inTheWay);
    return (await waitForBlocker(await sceneOf(site), change)) ?? admitted;
  };
}

/** By commit, the number of a pull request that has it as its head. Git does not say which are open. */
async function pullRefs(origin: Origin): Promise<Map<string, string>> {
  const { stdout } = await origin.run(['ls-remote', origin.url, 'refs/pull/*/head']);
  return new Map(
    [...stdout.matchAll(/^(\w+)\trefs\/pull\/(\d+)\/head$/gm)].map(([, id = '', n = '']) => [id, n]),
  );
}

/** Lists the open pull requests afresh. If that cannot be done, it returns a judge that does without. */
export async function askAround(site: Site): Promise<((change: Change) => Admission) | undefined> {
  const { origin, watch } = site;
  // An origin that has never had a pull request need not be a forge at all.
  const refs = watch.isForge ? undefined : await pullRefs(origin);
  if (refs?.size === 0) return () => admitted;
  try {
    await refresh(await sceneOf(site));
    return undefined;
  } catch (error) {
    if (!isTrouble(error)) throw error;
    if (error instanceof ForgeError && ![401, 403, 404].includes(error.status)) return () => waitingOn(error);
    // With no token that may read them, only a change that some pull request has had must wait.
    const heads = refs ?? (await pullRefs(origin));
    return ({ commits, source }) => {
      const tip = origin.tips().get(source?.name ?? '')?.commit ?? '';
      const number = [...commits, tip].map((id) => heads.get(id)).find(Boolean);
      const cause = error.message.replace(/\s*\n\s*/g, ' ');
      return number
        ? waiting(`the forge to say whether #${number}, which has its commits, is open (${cause})`, true)
        : admitted;
    };
  }
}
