import { NotFoundError, PermissionDeniedError } from '@steward/api';
import { retryWhileUnavailable } from '../../../host';
import { gitOnTheirs, readRefs, type Worktree } from '../../../workspace';
import type { RunContext } from '../workspace';

export interface StepResult {
  output: string;
  exitCode?: number;
  failure?: string;
}

const refsOf = (name: string) => [`refs/heads/${name}`, `refs/remotes/origin/${name}`];

/**
 * Runs a step with the project's task branches in its worktree, where people and agents look for them. Those that a
 * successful step has deleted are deleted in the mirror. The rest are taken away again, or they would count as its work.
 */
export async function withTaskBranches(context: RunContext, work: () => Promise<StepResult>) {
  const { peers, run, workspace, signal } = context;
  const { worktree } = workspace;
  const { branches } = await retryWhileUnavailable(signal, () =>
    peers.projects.listBranches({ project: run.projectId }),
  );
  if (branches.length === 0) return work();

  const commits = branches.map(({ commit }) => commit);
  await workspace.fetch(commits, signal);
  const before = await readRefs(worktree);
  // An earlier step may have made its own branch of that name.
  const lent = branches.filter(({ name }) => refsOf(name).every((ref) => !before.has(ref)));
  const refs = lent.flatMap(({ name, commit }) => refsOf(name).map((ref) => ({ ref, commit })));
  await updateRefs(worktree, 'update', refs);

  let result: StepResult;
  let after: Map<string, string>;
  try {
    result = await work();
  } finally {
    after = await readRefs(worktree);
    const head = after.get('HEAD');
    const unmoved = refs.filter(({ ref, commit }) => after.get(ref) === commit);
    const isAway = head !== after.get(`refs/heads/${worktree.branch}`);
    await updateRefs(
      worktree,
      'delete',
      unmoved.filter(({ commit }) => !isAway || commit !== head),
    );
  }
  if (result.failure) return result;

  const [head, own] = [after.get('HEAD'), after.get(`refs/heads/${worktree.branch}`)];
  const visited = branches.find(({ commit }) => commit === head && head !== own && head !== workspace.target);
  if (visited) {
    const failure = `It left ${visited.name} checked out, whose work would land as the run's. End the step with: git switch ${worktree.branch}`;
    return { ...result, failure };
  }
  const gone = lent.map(({ name }) => name).filter((name) => !after.has(`refs/heads/${name}`));
  return deleteBranches(context, gone, result);
}

async function deleteBranches({ peers, run, signal }: RunContext, names: string[], result: StepResult) {
  const [deleted, kept]: [string[], string[]] = [[], []];
  for (const name of names) {
    try {
      await retryWhileUnavailable(signal, () =>
        peers.projects.deleteBranch({ project: run.projectId, name }),
      );
      deleted.push(name);
    } catch (error) {
      if (error instanceof PermissionDeniedError) kept.push(name);
      else if (!(error instanceof NotFoundError)) throw error;
    }
  }
  const said = deleted.length > 0 ? `Task branches deleted from the project: ${deleted.length}` : '';
  const failure = `Only the branch of a closed task can be deleted, so these stay: ${kept.slice(0, 20).join(', ')}.`;
  return { ...result, output: `${result.output}\n${said}`.trim(), ...(kept.length > 0 && { failure }) };
}

function updateRefs(worktree: Worktree, verb: 'update' | 'delete', refs: { ref: string; commit: string }[]) {
  const { gitDir } = worktree;
  const input = refs.map(({ ref, commit }) => `${verb} ${ref} ${commit}\n`).join('');
  return gitOnTheirs(worktree, gitDir, ['update-ref', '--no-deref', '--stdin'], { env: { GIT_DIR: gitDir }, input });
}
