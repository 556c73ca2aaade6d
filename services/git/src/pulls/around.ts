// Keeps a change from landing around a pull request that is open for its commits.
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import { ForgeError, requestsForChanges, type PullSummary } from '@steward/forge';
import { readCommits } from '../chain/commits';
import { resolve } from '../mirror/refs';
import type { Origin } from '../origin/origin';
import { admitted, isTrouble, refresh, sceneOf, waiting, waitingOn, type Scene, type Site } from './scene';

type Change = Pick<Watched, 'target' | 'commits' | 'source' | 'pull'>;

/** Steward opened it, for a batch or for a task. */
export const isStewards = ({ isFork, branch }: PullSummary): boolean =>
  !isFork && /^steward\/[lt]-[0-9a-z]+(-[0-9a-z]+)?$/.test(branch);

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

/**
 * Another pull request on which a reviewer has blocked a commit that this one would land. Merely sharing commits is
 * no reason to wait, or two that grow from one commit would wait for each other.
 */
export async function blockerOf({ origin, watch, forge }: Scene, { target, commits, pull }: Change) {
  const others = [...watch.open.all.values()].filter(
    (it) => it.target === target && it.number !== pull?.number,
  );
  const offered = await offeredTo(origin, others, target);
  const sharing = new Set([
    ...others.filter(({ head }) => commits.includes(head)),
    ...commits.flatMap((id) => offered.get(id) ?? []),
  ]);
  for (const other of sharing) {
    const requests = requestsForChanges(await forge.reviews(other.number));
    if (requests.some(({ commit = '' }) => commits.includes(commit))) return other;
  }
  return undefined;
}

/** Judges changes that have no pull request, by the open ones as they were last listed. */
export function judgeByList({ origin, watch }: Site): (change: Change) => Promise<Admission> {
  const open = [...watch.open.all.values()];
  const byTarget = new Map<string, Map<string, PullSummary[]>>();
  return async (change) => {
    const { target, commits } = change;
    const offered = byTarget.get(target) ?? (await offeredTo(origin, open, target));
    byTarget.set(target, offered);
    const inTheWay = pullInside(open, change) ?? commits.flatMap((id) => offered.get(id) ?? [])[0];
    return inTheWay ? waitingFor(inTheWay) : admitted;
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
