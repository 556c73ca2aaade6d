import { retryWhileUnavailable } from '../../../host';
import { gitOnTheirs, readRefs, type Worktree } from '../../../workspace';
import { runInBash } from '../shell';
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
  const { workspace, signal } = context;
  const { worktree } = workspace;
  const branches = await listBranches(context);
  if (branches.length === 0) return work();

  const commits = branches.map(({ commit }) => commit);
  await workspace.fetch(commits, signal);
  const before = await readRefs(worktree);
  // An earlier step may have made a branch of that name, and a target called `agent` leaves no room for these.
  const isFree = (ref: string) =>
    ref.split('/').every((_, at, parts) => !before.has(parts.slice(0, at + 1).join('/')));
  const lent = branches.filter(({ name }) => isFree(`refs/heads/${name}`));
  const refs = lent.flatMap(({ name, commit }) =>
    refsOf(name)
      .filter(isFree)
      .map((ref) => ({ ref, commit })),
  );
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
  return gone.length > 0 ? deleteBranches(context, gone, result) : result;
}

/** With the run's own token, since the runner's may not give up work that has not landed. */
async function deleteBranches(context: RunContext, names: string[], result: StepResult): Promise<StepResult> {
  for (const name of names)
    await runInBash(context, {
      command: 'steward branch delete "$BRANCH"',
      env: { BRANCH: name },
      timeoutMs: 600_000,
    });
  const kept = (await listBranches(context)).map(({ name }) => name).filter((name) => names.includes(name));
  const output =
    `${result.output}\nTask branches deleted from the project: ${names.length - kept.length}`.trim();
  const failure = `A run can delete only the branch of a closed task, and these stay: ${kept.slice(0, 20).join(', ')}.`;
  return { ...result, output, ...(kept.length > 0 && { failure }) };
}

async function listBranches({ peers, run, signal }: RunContext) {
  const list = () => peers.projects.listBranches({ project: run.projectId });
  return (await retryWhileUnavailable(signal, list)).branches;
}

function updateRefs(worktree: Worktree, verb: 'update' | 'delete', refs: { ref: string; commit: string }[]) {
  const { gitDir } = worktree;
  const input = refs.map(({ ref, commit }) => `${verb} ${ref} ${commit}\n`).join('');
  return gitOnTheirs(worktree, gitDir, ['update-ref', '--no-deref', '--stdin'], {
    env: { GIT_DIR: gitDir },
    input,
  });
}
