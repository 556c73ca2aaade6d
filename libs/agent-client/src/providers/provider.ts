import type { ClientContext, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ConversationOptions, Obstacle, PermissionRequest, Usage } from '../contract';
import type { Needs, User } from '../sandbox/needs';

/** All that differs from one program to the next. */
export interface Provider {
  title: string;
  /** The program that speaks ACP. */
  adapter?: { program: string; args: string[]; install: string };
  /** The agent's own command, where that is not the adapter: how the adapter is told of it, and runs its own copy. */
  cli?: { program: string; variable: string; throughAdapter: string };
  /** The arguments that log in to the agent's own command, and the variable that takes a key instead. */
  login?: { args: string; key?: string; onMac?: string };
  /** For an adapter that opens a conversation without a login: arguments that make it print its status. */
  status?: { args: string[]; isLoggedOut(output: string): boolean };
  /** The variables of the runner's environment that hold the agent's login and settings. */
  variables?(env: NodeJS.ProcessEnv): RegExp;
  /** What it needs in a sandbox. */
  needs?: (user: User) => Needs;
  /** The paths in a repository from which it takes hooks, plugins and servers to start. */
  projectSettings?: string[];
  /** What the program says when it cannot start because another copy of it is starting. */
  clash?: RegExp;
  /** Called once for each process. */
  quirks?(context: QuirkContext): Quirks | Promise<Quirks>;
}

export interface QuirkContext {
  options: ConversationOptions;
  /** What the program will get. */
  env: NodeJS.ProcessEnv;
  notice: (text: string) => void;
  /** Cancels the turn, which then ends with this trouble. */
  block: (trouble: Trouble) => void;
}

/** An obstacle in the program's own words, which are not yet masked. */
export interface Trouble {
  outcome: Exclude<Obstacle['outcome'], 'missing-program'>;
  said: string;
  resetsAt?: Date;
}

export interface Quirks {
  env?: NodeJS.ProcessEnv;
  /** Added to the default program's. */
  args?: string[];
  secrets?: string[];
  /** The port on loopback at which the program serves the runner. */
  port?: number;
  /** The `_meta` of a new or loaded session. */
  meta?: Record<string, unknown>;
  mode?: string;
  /** Added to the system prompt. */
  instructions?: string;
  /** The model is among the settings above, and need not be on the program's list. */
  setsModel?: boolean;
  mcpName?: string;
  /** Commands outlive a cancelled turn, and end only with their session. */
  cancelLeavesCommands?: boolean;
  /** Gets every notification. */
  hear?(method: string, params: unknown): void;
  readLog?(line: string): void;
  afterLoad?(agent: ClientContext, sessionId: string): Promise<unknown>;
  /** All that the conversation has spent, where the program's reports over ACP would mislead. */
  totals?(sessionId: string): Promise<Usage | undefined> | Usage | undefined;
  /** Corrects what is known of a turn that has ended. */
  review?(trouble: Trouble | undefined): Trouble | undefined;
  describe?(call: ToolCallUpdate, request: PermissionRequest): Partial<PermissionRequest>;
}
