import { join } from 'node:path';
import { isRefusal, present, RefusedError } from '@steward/api';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import type { RunInput } from '@steward/workflows';
import { pause, retryWhileUnavailable, type Context } from '../../host';
import { openWorkspace, type Workspace } from '../../workspace';
import { createReporter, type Reporter } from '../agent/reporter';

/** A run's session and its workspace. */
export interface Workplace extends Pick<Workspace, 'worktree' | 'target' | 'slot' | 'setupProblem'> {
  turn: RunInput;
  session: Session;
  token: string;
  workspace: Workspace;
  /** Those of a playbook's commands. */
  settings: GetRunSettingsResponse;
  /** A folder beside the worktree, for files that are not to land. */
  runDir: string;
  reporter: Reporter;
  signal: AbortSignal;
}

interface Wishes {
  signal: AbortSignal;
  commit?: () => Promise<string | undefined>;
  /** Otherwise a full pool is a `no_free_slot` refusal. */
  waitsForPool?: boolean;
}

const POOL_POLL_MS = 2000;

/** Gives `work` a worktree of the target, or of `commit`. Whatever it holds at the end is saved before it is removed. */
export async function inWorkplace<Result>(
  context: Context,
  turn: RunInput,
  { commit, signal: given, waitsForPool = true }: Wishes,
  work: (place: Workplace) => Promise<Result>,
): Promise<Result> {
  const { projectId, runId, number, agent } = turn;
  const settingsFor = (purpose: string) =>
    retryWhileUnavailable(given, () => context.peers.mirror.getRunSettings({ projectId, purpose }));
  const [opened, settings, forAgents] = await Promise.all([
    openSession(context, turn, waitsForPool, given),
    settingsFor('playbook'),
    settingsFor('agent'),
  ]);
  const [session, { token }] = [present(opened.session), opened];
  const stop = new AbortController();
  const signal = AbortSignal.any([given, stop.signal]);
  const name = `${runId}-${number}-${session.generation}`;
  const reporter = createReporter(context, session, [...settings.masked, token], () =>
    stop.abort(overtaken()),
  );
  let workspace: Workspace | undefined;
  try {
    workspace = await openWorkspace(
      context,
      {
        kind: 'run',
        projectId,
        sessionId: session.id,
        agent,
        branch: `agent/${agent}/${runId}`,
        folder: name,
        taskId: name,
        fence: session.generation,
        commit: await commit?.(),
      },
      { settings: forAgents, token, signal },
    );
    const { worktree, target, slot, setupProblem } = workspace;
    const runDir = join(slot.TMPDIR, 'run');
    return await work({
      ...{ turn, session, token, workspace, settings, runDir, reporter, signal },
      ...{ worktree, target, slot, setupProblem },
    });
  } finally {
    const snapshot = await workspace?.close();
    if (snapshot) reporter.note({ commit: snapshot });
    await reporter.close();
  }
}

function overtaken(): RefusedError {
  return new RefusedError('the run has ended, or has passed to another runner', { reason: 'run_ended' });
}

async function openSession({ peers }: Context, turn: RunInput, waits: boolean, signal: AbortSignal) {
  for (; ; await pause(POOL_POLL_MS, signal)) {
    signal.throwIfAborted();
    try {
      return await retryWhileUnavailable(signal, () => peers.runState.openRunSession({ turn }));
    } catch (error) {
      if (!waits || !isRefusal(error, 'no_free_slot')) throw error;
    }
  }
}
