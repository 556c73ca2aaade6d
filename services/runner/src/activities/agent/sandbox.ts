import { mkdirSync } from 'node:fs';
import { programFiles, type AgentProgram } from '@steward/agent-client';
import type { Session } from '@steward/api/internal/agent_registry/v1/session';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import type { Sandbox } from '@steward/process';
import { projectStore } from '../../workspace/checkout/stores';
import { SandboxError, sandboxFor } from '../../workspace/sandbox';
import type { Context, Slot } from '../../host';
import type { Worktree } from '../../workspace/worktree/worktree';
import { agentProgram } from './setting';

/** A session's two sandboxes, if its project has them. Only the agent's shows its login. */
export async function sandboxesFor(
  context: Context,
  session: Session,
  settings: GetRunSettingsResponse,
  worktree: Worktree,
  slot: Slot,
): Promise<{ setup?: Sandbox; agent?: Sandbox }> {
  const borrowed = projectStore(context, session.projectId, 'agent').clone.objects;
  const setup = await sandboxFor(context.machine, settings, worktree, { borrowed, writable: [slot.TMPDIR] });
  const program = agentProgram(session.program);
  return { setup, agent: setup && program ? withProgram(setup, program, settings.env) : setup };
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
  return {
    ...sandbox,
    writable: [...sandbox.writable, ...folders],
    readable: [...(sandbox.readable ?? []), ...readable],
    copied: homeFiles,
  };
}
