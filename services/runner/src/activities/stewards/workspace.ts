import { once } from 'node:events';
import { join } from 'node:path';
import { isRefusal } from '@steward/api';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import type { CloseActivities, OpenRequest, RunInput, WorkspaceActivities } from '@steward/workflows';
import { ApplicationFailure } from '@temporalio/common';
import { declineIfShort, isUnexpected, messageOf, ownTaskQueueOf, type Context } from '../../host';
import { openWorkspace, type Shell, type Workspace } from '../../workspace';
import { withSteward } from '../agent/context';
import { createReporter, type Reporter } from '../agent/reporter';
import { failure, notYet, requireSaved } from './activity';
import { writeRunFiles } from './playbook/files';

/** What the activities of a run share while it has a workspace on this runner. */
export interface RunContext extends Context {
  run: RunInput;
  session: Session;
  token: string;
  workspace: Workspace;
  /** For the run's own commands, which get the secrets that are set for playbooks. */
  shell: Shell;
  /** A folder beside the worktree, for files that are not to land. */
  runDir: string;
  reporter: Reporter;
  signal: AbortSignal;
}

/** Activities as they are written: each takes the run's context in place of its input. */
export type InWorkspace<Activities> = {
  [Name in keyof Activities]: Activities[Name] extends (run: RunInput, ...args: infer Args) => infer Result
    ? (context: RunContext, ...args: Args) => Result
    : never;
};

type Step = (context: RunContext, ...args: unknown[]) => Promise<unknown>;

interface Held {
  opened: Promise<RunContext | undefined>;
  /** The work outlives an activity that timed out, as when a laptop sleeps, and the next try joins it. */
  calls: Map<string, Promise<unknown>>;
  stop: AbortController;
  closed: Promise<void>;
}

/** Keeps the workspaces of runs open from one activity to the next. */
export function runWorkspaces(context: Context) {
  const { runtime, cluster, machine } = context;
  const held = new Map<string, Held>();
  const keyOf = ({ runId, attempt }: RunInput) => `${runId}/${attempt}`;
  runtime.onStop(() => Promise.all([...held.values()].map(({ closed }) => closed)));

  function hold(run: RunInput, request: OpenRequest): Held {
    const [stop, calls] = [new AbortController(), new Map<string, Promise<unknown>>()];
    const signal = AbortSignal.any([stop.signal, runtime.stopping]);
    const opened = open(context, run, request, signal, () => stop.abort());
    async function closeWhenStopped(): Promise<void> {
      const own = await opened.catch(() => undefined);
      if (!own) return;
      if (!signal.aborted) await once(signal, 'abort');
      await Promise.allSettled(calls.values());
      own.reporter.note({ commit: await own.workspace.close() });
      await own.reporter.close();
    }
    const closed = machine.load.carry('run', closeWhenStopped()).finally(() => held.delete(keyOf(run)));
    const entry = { opened, calls, stop, closed };
    held.set(keyOf(run), entry);
    return entry;
  }

  async function closeWorkspace(run: RunInput): Promise<void> {
    const entry = held.get(keyOf(run));
    entry?.stop.abort();
    await entry?.closed;
  }

  const activities: WorkspaceActivities = {
    async openWorkspace(run, request) {
      if (held.get(keyOf(run))?.stop.signal.aborted) await closeWorkspace(run);
      const known = held.get(keyOf(run));
      if (!known && request.now && machine.shortage()) throw failure('The runner is short of room.', 'busy');
      if (!known) declineIfShort(context);
      try {
        return (await (known ?? hold(run, request)).opened) && ownTaskQueueOf(cluster, machine.id);
      } catch (error) {
        if (!isRefusal(error, 'no_free_slot')) throw error;
        throw request.now ? failure(error.message, 'busy') : notYet(error.message);
      }
    },
  };

  async function call(run: RunInput, name: string, step: Step, args: unknown[]): Promise<unknown> {
    const entry = held.get(keyOf(run));
    const own = await entry?.opened.catch(() => undefined);
    const lost = () => failure('Its workspace has been closed.', 'runnerLost');
    if (!entry || !own || own.signal.aborted) throw lost();
    const key = JSON.stringify([name, args]);
    try {
      return await (entry.calls.get(key) ?? entry.calls.set(key, step(own, ...args)).get(key));
    } catch (error) {
      if (error instanceof ApplicationFailure) throw error;
      const isOvertaken = isRefusal(error, 'run_ended', 'session_ended');
      entry.calls.delete(key);
      if (!(own.signal.aborted as boolean) && !isUnexpected(error)) throw error;
      const isStopped = isOvertaken || own.signal.aborted;
      await closeWorkspace(run);
      const message = `The runner could not carry it out: ${messageOf(error)}`;
      throw isStopped ? lost() : ApplicationFailure.nonRetryable(message, 'runnerFault');
    }
  }

  /** Turns steps into the activities of this runner's own task queue. */
  function serve(steps: object): CloseActivities {
    const served = Object.entries(steps as Record<string, Step>).map(
      ([name, step]) => [name, (run: RunInput, ...args: unknown[]) => call(run, name, step, args)] as const,
    );
    return { ...Object.fromEntries(served), closeWorkspace };
  }

  return { activities, serve };
}

/** Undefined while the run has no slot. Calls `stop` once its session has ended or passed to another runner. */
async function open(
  context: Context,
  run: RunInput,
  request: OpenRequest,
  signal: AbortSignal,
  stop: () => void,
): Promise<RunContext | undefined> {
  const { mirror, runState } = context.peers;
  const { projectId, runId, agent } = run;
  const { session, token } = await runState.openRunSession({ run });
  if (!session) return undefined;
  // The snapshot is read only now, when the runner that had the run before can record nothing more.
  const [{ commit, files, unsaved }, settings, forPlaybooks] = await Promise.all([
    runState.loadRun({ run }),
    mirror.getRunSettings({ projectId, purpose: 'agent' }),
    mirror.getRunSettings({ projectId, purpose: 'playbook' }),
  ]);
  requireSaved({ unsaved });
  const folder = `${runId}-${session.id.slice(-6)}-${session.generation}`;
  const reporter = createReporter(context, session, [...settings.masked, token], stop);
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
        folder,
        taskId: folder,
        fence: session.generation,
        commit: request.commit ?? commit,
      },
      { settings, token, signal, reporter },
    );
    const runDir = join(workspace.slot.TMPDIR, 'run');
    await writeRunFiles(runDir, files);
    const env = withSteward(context, { ...forPlaybooks.env, ...workspace.slot }, projectId, token);
    const shell = { ...workspace.shell, env, signal };
    return { ...context, run, session, token, workspace, shell, runDir, reporter, signal };
  } catch (error) {
    await workspace?.close();
    await reporter.close();
    throw error;
  }
}
