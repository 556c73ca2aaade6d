import { present } from '@steward/api';
import type { BuildChainRequest, Link } from '@steward/api/internal/git/v1/mirror';
import type { Submission } from '@steward/api/internal/task/v1/queue';
import type { Peers } from '@steward/service';

const BUILD_TIMEOUT_MS = 600_000;

export interface Chains {
  /** Stacks these changes on the base, and gives a link for each, under its own task's id. */
  build(lineup: string[]): Promise<Link[]>;
  /** As `build`, for a lineup that is likely the start of one built before, less its conflicts. */
  recall(lineup: string[]): Promise<Link[]>;
  /** The link in which a change was last seen to conflict. */
  conflictOf(taskId: string): Link | undefined;
}

/** The candidate chains that one decision looks at. */
export function chainsOn(
  peers: Peers,
  on: Omit<BuildChainRequest, 'changes'>,
  submissions: Map<string, Submission>,
  forgeMerges: boolean,
): Chains {
  const built: Link[][] = [];

  async function build(lineup: string[]): Promise<Link[]> {
    if (lineup.length === 0) return [];
    const changes = lineup.map((id) => {
      const { rootId, commit, message, commitMessage, branch, arrival, rebuilds, approvedSecrets } = present(
        submissions.get(id),
      );
      const timeMs = Math.floor(arrival / 1000);
      const isFix = rootId !== id;
      return {
        taskId: rootId,
        commit,
        message,
        commitMessage,
        branch,
        timeMs,
        rebuilds,
        isFix,
        inert: submissions.get(id)?.inert === true,
        approvedSecrets,
        mergeParent: forgeMerges ? undefined : submissions.get(id)?.pullHead,
      };
    });
    const { links } = await peers.mirror.buildChain({ ...on, changes }, { timeoutMs: BUILD_TIMEOUT_MS });
    const own = lineup.map((taskId, index) => ({ ...present(links[index]), taskId }));
    built.push(own);
    return own;
  }

  return {
    build,
    async recall(lineup) {
      const known = built
        .map((links) => links.filter(({ outcome }) => outcome !== 'conflict'))
        .find((links) => lineup.every((id, index) => links[index]?.taskId === id));
      return known ? known.slice(0, lineup.length) : build(lineup);
    },
    conflictOf: (id) =>
      built.flat().findLast(({ taskId, outcome }) => taskId === id && outcome === 'conflict'),
  };
}
