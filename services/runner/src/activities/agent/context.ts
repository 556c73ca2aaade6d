import { delimiter } from 'node:path';
import { providers, scriptNeeds, type AgentProgram } from '@steward/agent-client';
import type { AgentPrompt } from '@steward/api/agent_registry/v1/role';
import type { Program, Session } from '@steward/api/internal/agent_registry/v1/session';
import type { Context } from '../../host';
import { stewardSecrets, widen, type Shell, type Workspace } from '../../workspace';
import type { Inbox } from './inbox';
import type { Reporter } from './reporter';

/** All that an agent's program is started with. */
export interface AgentContext {
  session: Session;
  token: string;
  prompt: AgentPrompt;
  reporter: Reporter;
  signal: AbortSignal;
  /** Set for a session that may work on a task. */
  inbox?: Inbox;
  /** Runs commands as the agent does. It has no signal. */
  shell: Shell;
  /** Its working directory, and the other folders that are its own. */
  folders: string[];
  /** Those of these paths in which the work that it starts from differs from the target. */
  changedAmong(paths: string[]): Promise<string[]>;
}

/** Gives a workspace's shell the session's token and `env`, and shows its sandbox a script that works as the agent. */
export function agentContext(
  context: Context,
  {
    shell,
    worktree,
    target,
    start,
  }: { shell: Shell } & Partial<Pick<Workspace, 'worktree' | 'target' | 'start'>>,
  {
    session,
    token,
    prompt,
    reporter,
    signal,
    inbox,
  }: Omit<AgentContext, 'shell' | 'folders' | 'changedAmong'>,
  env: Record<string, string> = {},
): AgentContext {
  const sandbox =
    shell.sandbox && !agentProgram(session.program)
      ? widen(
          shell.sandbox,
          scriptNeeds(session.program?.command ?? '', shell.env, stewardSecrets(context.machine)),
        )
      : shell.sandbox;
  return {
    ...{ session, token, prompt, reporter, signal, inbox },
    shell: {
      ...shell,
      sandbox,
      onHindrance: (sentence) => reporter.write('notice', sentence),
      env: withSteward(context, { ...shell.env, ...env }, session.projectId, token),
    },
    folders: [shell.cwd, worktree?.gitDir, shell.env.TMPDIR].filter((folder) => folder !== undefined),
    async changedAmong(paths) {
      if (!worktree || !start || !target || paths.length === 0) return [];
      const names = await worktree.ask(['diff-tree', '--name-only', target, start.tree, '--', ...paths]);
      return names.split('\n').filter(Boolean);
    },
  };
}

/** Undefined for the `command` provider. */
export function agentProgram(program: Program | undefined): AgentProgram | undefined {
  const provider = providers.find((name) => name === program?.provider);
  if (!program || !provider) return undefined;
  const { command, executable, model } = program;
  // Any other program has no binary apart from its command, so another account is another command.
  return provider === 'acp'
    ? { provider, model, command: executable ?? command }
    : { provider, command, executable, model };
}

/** Adds what `steward` needs to work inside a session. */
export function withSteward(
  { machine, runtime }: Context,
  env: Record<string, string>,
  projectId: string,
  token: string,
): Record<string, string> {
  return {
    ...env,
    PATH: [machine.bin, env.PATH ?? process.env.PATH].join(delimiter),
    STEWARD_ADDRESS: runtime.config.get('STEWARD_GATEWAY_ADDRESS'),
    STEWARD_TOKEN: token,
    STEWARD_PROJECT: projectId,
  };
}
