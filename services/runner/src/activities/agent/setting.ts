import { delimiter } from 'node:path';
import { providers, type AgentProcess, type AgentProgram } from '@steward/agent-client';
import type { AgentPrompt } from '@steward/api/agent_registry/v1/role';
import type { Program, Session } from '@steward/api/internal/agent_registry/v1/session';
import type { Context } from '../../host';
import type { Reporter } from './reporter';

/** All that an agent's program is started with. */
export interface Setting {
  session: Session;
  token: string;
  prompt: AgentPrompt;
  process: AgentProcess & { env: Record<string, string> };
  /** Its working directory, and the other folders that are its own. */
  folders: string[];
  secrets: string[];
  reporter: Reporter;
  signal: AbortSignal;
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
