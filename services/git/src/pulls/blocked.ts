// Keeps a change from landing a commit on which a reviewer has requested changes in another pull request.
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import { requestsForChanges, type PullSummary } from '@steward/forge';
import { resolve } from '../mirror/refs';
import { FETCH } from '../origin/origin';
import { withoutUpdates } from './heads';
import { isStewards } from './open-pulls';
import { waiting, type Scene } from './scene';
import { LAG_MS } from './turn';

type Change = Pick<Watched, 'target' | 'commits' | 'source' | 'pull'>;

/** An update that is this old has shown its review, even if the forge's clock is somewhat wrong. */
const LONG_AGO_MS = 600_000;

/**
 * Every open pull request is asked about, since a force-push leaves nothing in git to show that one had a commit.
 * Merely sharing commits is no reason to wait, or two that grow from one commit would wait for each other.
 */
export async function waitForBlocker(scene: Scene, change: Change): Promise<Admission | undefined> {
  const { watch } = scene;
  const others = [...watch.open.all.values()].filter((it) => !isItsOwn(it, change));
  await readBlocked(
    scene,
    others.filter((it) => !isKnown(scene, it)),
  );
  const blocks = (other: PullSummary) => holdsBlocked(scene, change, other);
  for (const other of others) {
    if (!(await blocks(other))) continue;
    // A dismissal may not show as an update.
    await readBlocked(scene, [other]);
    if (await blocks(other))
      return waiting(`a new review of ${other.url}, where changes to its commits were requested`, true);
  }
  return undefined;
}

/** One branch may be offered to two targets, and then the reviews of each decide for it. */
function isItsOwn(
  { number, target, branch, head, isFork }: PullSummary,
  { pull, ...change }: Change,
): boolean {
  if (!pull) return false;
  const isTwin = (!isFork && branch === pull.branch) || pull.heads.some((it) => it.head === head);
  return number === pull.number || (isTwin && target !== change.target);
}

/** A list may show an update before its review shows, so a fresh one is read again with each list. */
function isKnown({ watch }: Scene, pull: PullSummary): boolean {
  const known = watch.blocked.get(pull.number);
  if (known?.updatedAt !== pull.updatedAt) return false;
  const { at, updatedAt } = known;
  return at > watch.listedAt || at - watch.open.seenAt(pull) > LAG_MS || at - updatedAt > LONG_AGO_MS;
}

async function readBlocked({ forge, pulls, watch }: Scene, wanted: PullSummary[]): Promise<void> {
  const at = Date.now();
  const doubtful = await pulls.mayBeBlocked(wanted.map(({ number }) => number));
  for (const { number, updatedAt } of wanted) {
    const requests = doubtful.includes(number) ? requestsForChanges(await forge.reviews(number)) : [];
    watch.blocked.set(number, { updatedAt, at, commits: requests.flatMap(({ commit }) => commit ?? []) });
  }
}

/** A rebase makes a copy of a commit. One for another target is a backport, whose review is about that target. */
async function holdsBlocked(scene: Scene, { commits, target }: Change, other: PullSummary): Promise<boolean> {
  const blocked = scene.watch.blocked.get(other.number)?.commits ?? [];
  if (blocked.some((id) => commits.includes(id))) return true;
  if (blocked.length === 0 || other.target !== target || isStewards(other)) return false;
  const own = new Set<string>();
  for (const id of commits) own.add(await patchIdOf(scene, id, target));
  own.delete('');
  for (const id of blocked) if (own.has(await patchIdOf(scene, id, target))) return true;
  return false;
}

/** A mere update from the target stands for the commit that it updates. */
async function patchIdOf({ origin, watch }: Scene, commit: string, target: string): Promise<string> {
  const known = watch.patchIds.get(commit);
  if (known !== undefined) return known;
  const { mirror } = origin;
  const isHere = async () => (await resolve(mirror, [`${commit}^{commit}`]))[0] === commit;
  if (!(await isHere())) await origin.run([...FETCH, origin.url, commit], [1, 128]);
  let id = '';
  if (await isHere()) {
    const line = await withoutUpdates(mirror, commit, (await origin.resolve(target)).commit);
    // Without the lines around it, which a rebase may have changed.
    const diff = ['diff-tree', '-p', '-U0', '--no-commit-id', '--full-index', line.at(-1) ?? commit];
    const { stdout: input } = await mirror.git(diff);
    id = (await mirror.git(['patch-id', '--stable'], { input })).stdout.split(' ', 1)[0] ?? '';
  }
  watch.patchIds.set(commit, id);
  return id;
}
