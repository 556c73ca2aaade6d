import { present } from '@steward/api';
import type { Change, Link } from '@steward/api/internal/git/v1/mirror';
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import { withoutCiSkips, type PullSummary } from '@steward/forge';
import { commitTree } from '../chain/commit-tree';
import { readCommits } from '../chain/commits';
import { publish as pushBranch } from '../forge/publish';
import { pullRequestWording, readContents } from '../forge/wording';
import { deliverObjects } from '../lfs/objects';
import { isAncestor } from '../mirror/refs';
import { chainSettingsOf } from '../projects/update';
import { clear } from '../scan/clear';
import { admitted, mayWrite, waiting, type Scene } from './scene';

const TAKING_IN = waiting('the forge to take in its branch');

/** Builds a change on its target as the queue would, with the same checks for secrets and for the gate. */
export function buildOn(
  { origin, project }: Scene,
  base: string,
  chain: Change[],
  strategy: string,
): Promise<Link[]> {
  const changes = chain.map((change) => ({ ...change, strategy }));
  return origin.buildChain(chainSettingsOf(project.settings), base, changes);
}

/**
 * Makes a change's pull request show its commit, and opens it if it is new. Returns what the change waits for
 * then, or nothing if the task service has been told something else.
 */
export async function publish(
  scene: Scene,
  watched: Watched,
  now?: PullSummary,
): Promise<Admission | undefined> {
  const { origin, forge, tasks, project } = scene;
  const { change, chain, target } = watched;
  const pull = present(watched.pull);
  if (!pull.own && !pull.mayFix)
    return waiting(
      'its author to push the newer commit of its task, or a "/steward fix" that lets Steward do so',
      true,
    );
  if (chain.length === 0) return waiting('its change to be cleared by Steward');

  const { commit: base } = await origin.resolve(target);
  const links = await buildOn(
    scene,
    base,
    chain,
    project.settings.strategy === 'squash' ? 'squash' : 'rebase',
  );
  const link = present(links.at(-1));
  // The forge runs its CI on whatever is pushed, so what needs a person's approval waits for that first.
  const isGuarded = ({ taskId, approvalReasons }: Link) =>
    approvalReasons.length > 0 && !watched.approved.includes(taskId);
  const isHeld = links.slice(0, -1).some((it) => it.outcome === 'conflict' || isGuarded(it));
  if (isHeld || (links.length > 1 && link.outcome !== 'built' && !link.refusal))
    return waiting('a change beneath it');
  if (link.outcome === 'empty') return admitted;
  if (link.outcome === 'conflict' || isGuarded(link)) {
    const status = link.refusal ? 'rejected' : link.outcome === 'conflict' ? 'conflict' : 'awaiting_approval';
    const { refusal, secrets, conflictFiles, approvalReasons: reasons } = link;
    await tasks.judgePull({
      change,
      reasons,
      verdict: { ...change, status, base, refusal, secrets, conflictFiles },
    });
    return undefined;
  }
  if (!now && !mayWrite(scene, 1)) return waiting("its turn among the forge's writes");

  const tip = pull.own
    ? link.commit
    : await onTopOf(scene, present(now).head, base, link, present(chain.at(-1)));
  const cleared = await clear(origin, {
    base,
    tip,
    approvedSecrets: chain.flatMap((it) => it.approvedSecrets),
  });
  if (!cleared) return waiting('its branch to be rid of a secret', true);
  const lacking = await deliverObjects(origin, { target, base, tip: cleared });
  if (lacking) return waiting(`its Git LFS objects (${lacking.detail})`, true);

  // Noted first, or a crash after the push would leave a head that looks like somebody else's.
  const head = { head: tip, commit: present(change).commit, rebuilds: present(chain.at(-1)).rebuilds };
  const heads = [...pull.heads.filter((it) => it.head !== tip), head];
  if (!(await tasks.editPull({ change, heads })).done) return undefined;
  const tips = pull.own ? heads.map((it) => it.head) : [present(now).head];
  const obstacle = await pushBranch(origin, { branch: pull.branch, tips, title: '', body: '' }, cleared);
  if (obstacle?.outcome === 'rejected')
    return waiting(`the origin to accept its branch (${obstacle.detail})`, true);
  if (now || (obstacle && pull.heads.length === 0)) return TAKING_IN;

  const contents = await readContents(origin.mirror, { base: links.at(-2)?.commit ?? base, tip });
  const wording = pullRequestWording(watched, contents, await origin.scanner());
  const opened = (await forge.find(pull.branch, target)) ?? (await forge.open(pull.branch, target, wording));
  if (!opened) return TAKING_IN;
  await tasks.editPull({ change, number: opened.number, url: opened.url });
  return undefined;
}

/** A person's commits stay as they are. The fix is one more, which also merges the target if they lack it. */
async function onTopOf({ origin, project }: Scene, head: string, base: string, link: Link, change: Change) {
  const { mirror } = origin;
  const { committer, signing } = chainSettingsOf(project.settings);
  const { author } = present((await readCommits(mirror, [change.commit], ['--no-walk'])).get(change.commit));
  const [title = ''] = change.message.split('\n', 1);
  const committedAt = Math.floor(change.timeMs / 1000);
  const draft = {
    parents: ((await isAncestor(mirror, base, head)) ? [head] : [head, base]) as [string, ...string[]],
    author,
    authorDate: `${committedAt} +0000`,
    committer,
    committedAt,
    message: withoutCiSkips(`Fix: ${title}\n\nMade by an agent for Steward's task ${change.taskId}.\n`),
  };
  return commitTree(mirror, draft, link.tree, signing);
}
