import { present } from '@steward/api';
import type { Agent, FoundProvider, Permissions, Trigger } from '@steward/api/agent_registry/v1/agent';
import { SLOW, type Connection } from './connection/connection';

/** An empty provider, command, model, executable, pool or role definition is removed. */
export interface AgentSettings {
  /** Workers: `ephemeral` (the default, given tasks by dispatch) or `persistent` (never dispatched). */
  workerMode?: string;
  /** Stewards: `merge`, `docs`, `recovery`, `cleanup` or `custom`. */
  stewardFocus?: string;
  /** `claude-code`, `codex`, `opencode`, `acp`, or `command`, the default when there is a command. */
  provider?: string;
  /** Runs through the shell in the worktree. For `acp`, it speaks the Agent Client Protocol. */
  command?: string;
  /** Defaults to the provider's own choice. */
  model?: string;
  /** The provider's own binary, or a wrapper of it that picks an account. */
  executable?: string;
  /** Used in turn while the accounts before them are paused. */
  fallbackExecutables?: string[];
  /** `allow`, `deny` or `ask` for each kind. Kinds that are left out stay as they are. */
  permissions?: Permissions;
  /** How long a question waits for a person before it is denied. Defaults to 10 minutes. */
  permissionTimeoutMs?: number;
  /** How long a turn may go without progress. Defaults to 30 minutes. */
  stuckAfterMs?: number;
  pool?: string;
  /** The name or id of a role definition. */
  roleDefinitionRef?: string;
  /** A stopped agent is given no task, review or run. A steward's sessions and runs end, and it serves no queue. */
  stopped?: boolean;
  /** Defaults to 1, and 0 disables the agent. For a merge steward, its gate slots and its reviews at once. */
  maxConcurrentTasks?: number;
  /** Each `{type: 'cron', schedule, timezone?}` or `{type: 'event', event, condition?}`. A condition is CEL. */
  triggers?: Trigger[];
  /** For a custom steward: a playbook's id or title. */
  playbookId?: string;
  /** Values for the playbook's variables, added to those that it has. An empty one is removed. */
  options?: Record<string, string>;
}

export interface NewAgent extends AgentSettings {
  name: string;
  /** Defaults to the name of the caller's token. */
  createdBy?: string;
}

/** `agent` is a name or an id. Registering a name that the project has throws `AlreadyExistsError`. */
export interface AgentCalls {
  /** `role` is `director`, `worker` or `steward`. */
  registerAgent(input: NewAgent & { role: string }): Promise<Agent>;
  registerDirector(input: Omit<NewAgent, 'workerMode' | 'stewardFocus'>): Promise<Agent>;
  registerWorker(input: Omit<NewAgent, 'stewardFocus'>): Promise<Agent>;
  registerSteward(input: Omit<NewAgent, 'workerMode'> & { stewardFocus: string }): Promise<Agent>;
  getAgent(agent: string): Promise<Agent>;
  /** By name. */
  listAgents(filter?: { role?: string }): Promise<Agent[]>;
  /** By name. */
  getStewards(): Promise<Agent[]>;
  /** Changes the settings that are given. Running sessions are not disturbed. */
  updateAgent(agent: string, settings: AgentSettings): Promise<Agent>;
  /** Has a runner try its program and login, at no cost in tokens. Returns what is wrong, if anything. */
  checkAgent(agent: string): Promise<string[]>;
  /** Says of Claude Code, Codex and OpenCode whether a runner has it and is logged in, at no cost in tokens. */
  checkProviders(): Promise<FoundProvider[]>;
  /** Its tasks and reviews finish, and its runs and its interactive session are stopped. */
  removeAgent(agent: string): Promise<Agent>;
}

export function agentCalls(api: Connection, project: string): AgentCalls {
  const registerAgent: AgentCalls['registerAgent'] = async ({ name, role, createdBy, ...settings }) =>
    present(
      (await api.agents.registerAgent({ project, name, role, createdBy, settings: toWire(settings) })).agent,
    );
  const listAgents: AgentCalls['listAgents'] = async (filter) =>
    (await api.agents.listAgents({ project, ...filter })).agents;

  return {
    registerAgent,
    registerDirector: (input) => registerAgent({ ...input, role: 'director' }),
    registerWorker: (input) => registerAgent({ ...input, role: 'worker' }),
    registerSteward: (input) => registerAgent({ ...input, role: 'steward' }),
    getAgent: async (agent) => present((await api.agents.getAgent({ project, agent })).agent),
    listAgents,
    getStewards: () => listAgents({ role: 'steward' }),
    updateAgent: async (agent, settings) =>
      present((await api.agents.updateAgent({ project, agent, settings: toWire(settings) })).agent),
    checkAgent: async (agent) => (await api.agents.checkAgent({ project, agent }, SLOW)).problems,
    checkProviders: async () => (await api.agents.checkProviders({ project }, SLOW)).providers,
    removeAgent: async (agent) => present((await api.agents.removeAgent({ project, agent })).agent),
  };
}

function toWire({ triggers, fallbackExecutables: values, ...settings }: AgentSettings) {
  return {
    ...settings,
    triggers: triggers && { values: triggers },
    fallbackExecutables: values && { values },
  };
}
