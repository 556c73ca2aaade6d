import { StewardError, type CallOptions } from '@steward/api';
import type { Guidance } from '@steward/api/memory/v1/memory';
import type { Task } from '@steward/api/task/v1/task';
import type { Caller, Projects } from '@steward/service';
import type { Api } from '../api';

const EXTRA_TIMEOUT_MS = 5000;

/** One call of a tool, with the arguments that all tools share. */
export interface Context {
  api: Api;
  projects: Projects;
  /** The guidance for a task that the caller has been given, with no need to read it again. */
  guide: (task: Task, options: CallOptions) => Promise<{ guidance?: Guidance }>;
  caller: Caller;
  /** Always set for a tool whose schema requires `agent_id`. */
  agent: string | undefined;
  /** Empty for the cluster's only project. */
  project: string;
  requestId: string | undefined;
  /** Aborted when the client leaves. */
  signal: AbortSignal;
}

/** Each declares the arguments that its schema in `tools/` has let through. */
export type Handlers = Record<string, (args: never, context: Context) => Promise<object>>;

/** For a part of a result that is not worth failing the call for. */
export async function extra<T>(
  what: string,
  ask: (options: CallOptions) => Promise<T>,
): Promise<{ value?: T; notice?: string }> {
  try {
    return { value: await ask({ timeoutMs: EXTRA_TIMEOUT_MS }) };
  } catch (error) {
    if (!(error instanceof StewardError)) throw error;
    return { notice: `${what} could not be read: ${error.message}` };
  }
}
