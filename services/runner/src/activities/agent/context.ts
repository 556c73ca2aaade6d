import { mkdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { programFiles, providers, type AgentProgram } from '@steward/agent-client';
import type { AgentPrompt } from '@steward/api/agent_registry/v1/role';
import type { Program, Session } from '@steward/api/internal/agent_registry/v1/session';
import { programsNamedBy, type Sandbox } from '@steward/process';
import type { Context } from '../../host';
import { SandboxError, widen, type Shell, type Worktree } from '../../workspace';
import type { Reporter } from './reporter';

/** All that an agent's program is started with. */
export interface AgentContext {
  session: Session;
  token: string;
  prompt: AgentPrompt;
  reporter: Reporter;
  signal: AbortSignal;
  /** Runs commands as the agent does. It has no signal. */
  shell: Shell;
  /** Its working directory, and the other folders that are its own. */
  folders: string[];
}

/** Gives a workspace's shell the session's token and `env`, and shows its sandbox the agent's login. */
export function agentContext(
  context: Context,
  { shell, worktree }: { shell: Shell; worktree?: Worktree },
  { session, token, prompt, reporter, signal }: Omit<AgentContext, 'shell' | 'folders'>,
  env: Record<string, string> = {},
): AgentContext {
  const program = agentProgram(session.program);
  const sandbox =
    shell.sandbox &&
    (program
      ? withProgram(shell.sandbox, program, shell.env)
      : widen(shell.sandbox, { readable: programsNamedBy(session.program?.command ?? '') }));
  return {
    ...{ session, token, prompt, reporter, signal },
    shell: {
      ...shell,
      sandbox,
      onHindrance: (sentence) => reporter.write('notice', sentence),
      env: withSteward(context, { ...shell.env, ...env }, session.projectId, token),
    },
    folders: [shell.cwd, worktree?.gitDir, shell.env.TMPDIR].filter((folder) => folder !== undefined),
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

/** Adds an agent's program and its login to a sandbox. Throws `SandboxError`. */
export function withProgram(sandbox: Sandbox, program: AgentProgram, env: NodeJS.ProcessEnv): Sandbox {
  const { readable, folders, homeFiles } = programFiles(program, env);
  // One that the program made for itself would be lost with the private home, and its conversations with it.
  try {
    for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new SandboxError(
      `the agent's login folder cannot be made (${(cause as Error).message}). Give the runner's user a home that it can write to.`,
      { cause },
    );
  }
  return { ...widen(sandbox, { writable: folders, readable }), copied: homeFiles };
}
