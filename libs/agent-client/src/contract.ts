import type { ProcessOptions } from '@steward/process';

export const providers = ['claude-code', 'codex', 'opencode', 'acp'] as const;
export type ProviderName = (typeof providers)[number];

export interface AgentProgram {
  provider: ProviderName;
  /** A shell command that speaks ACP on stdio. Required for `acp`; replaces the others' default program. */
  command?: string;
  /** The agent's own binary, or a wrapper of it for another account. */
  executable?: string;
  model?: string;
}

/** Where a sandboxed program's own files go. No sandbox may show the two folders as a whole. */
export interface Storage {
  /** For what lasts as long as the program. Those that have the same one take turns to refresh a login. */
  scratch: string;
  /** Keeps its conversations, so that they can be resumed. */
  conversations?: string;
  /** Never shown, whatever its command or its settings name. */
  secret: string[];
}

export type AgentProcess = Omit<ProcessOptions, 'program' | 'args' | 'stdio'> & { storage: Storage };

/** A whole message, or some whole lines of a long one. Bounded, with secrets masked. */
export interface Entry {
  kind: 'agent' | 'thought' | 'tool' | 'tool_result' | 'plan' | 'notice';
  text: string;
}

/** What was spent since the last report. Input includes cached tokens. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
}

export interface PermissionRequest {
  /** ACP's kind of tool, such as `edit`, `execute` or `other`. */
  kind: string;
  title: string;
  /** Absolute. */
  paths: string[];
  command?: string;
  isStewardTool: boolean;
  /** The program asks to leave its own sandbox. */
  beyondSandbox: boolean;
}

/** The message names the cause and the command that mends it. */
export type Obstacle =
  | { outcome: 'missing-program' | 'not-logged-in' | 'bad-model' | 'unreachable' | 'failed'; message: string }
  | { outcome: 'usage-limit'; message: string; resetsAt?: Date };

/** `text` is the turn's last message. */
export type TurnEnd =
  { outcome: 'ended'; stopReason: string; text: string } | { outcome: 'interrupted' } | Obstacle;

export interface Conversation {
  id: string;
  resumed: boolean;
  /** Runs one turn, after any that were sent before it. */
  send(text: string): Promise<TurnEnd>;
  /** Cancels the turn. A program that ignores this for some seconds is ended, and later sends fail. */
  interrupt(): Promise<void>;
  readonly alive: boolean;
  /** Interrupts a turn that is running. When this returns, no process is left. */
  close(): Promise<void>;
}

export interface ConversationOptions {
  program: AgentProgram;
  process: AgentProcess;
  /** Folders outside the working directory that the agent must be able to write: git's. */
  writableDirs: string[];
  /** Adds to the provider's own. */
  systemPrompt: string;
  /** Offered as the server `steward`: over HTTP, or as `steward mcp` to a program that has only stdio. */
  mcp?: { url: string; token: string };
  /** A conversation's id. If it cannot be continued, a new one is opened with `resumed` false. */
  resume?: string;
  secrets: string[];
  /** Closes the conversation. A turn that is running ends as `interrupted`. */
  signal: AbortSignal;
  onEntry(entry: Entry): void;
  onUsage(usage: Usage): void;
  /** `signal` aborts when the answer is no longer needed. */
  decide(request: PermissionRequest, signal: AbortSignal): Promise<boolean>;
  /**
   * Says that `decide` would allow every edit in the working directory and every command. Codex then does
   * those inside its own sandbox without asking, which saves it a request for each. With `process.sandbox`
   * it has none of its own, and asks about nothing.
   */
  mayWorkUnasked?: boolean;
  /** Keeps the program from starting what the working directory's own settings name. */
  ignoresProjectSettings?: boolean;
  /** How long the program may take to open the conversation. Default: 5 minutes. */
  startTimeoutMs?: number;
  /** How long the program may take to honour `interrupt`. Default: 5 s. */
  cancelTimeoutMs?: number;
}
