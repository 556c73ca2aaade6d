import { agentCalls, type AgentCalls } from './agents';
import type { ConnectOptions } from './connection/access';
import { openConnection, type Connection } from './connection/connection';
import { lockCalls, type LockCalls } from './locks';
import { presenceCalls, type PresenceCalls } from './presence';
import { memoryCalls, type MemoryCalls } from './memories';
import { documentCalls, type DocumentCalls } from './documents';
import { errorCalls, type ErrorCalls } from './errors';
import { digestCalls, type DigestCalls } from './digest';
import { eventCalls, type EventCalls } from './events';
import { messageCalls, type MessageCalls } from './messages';
import { reviewCalls, type ReviewCalls } from './reviews';
import { roleCalls, type RoleCalls } from './roles';
import { playbookCalls, type PlaybookCalls } from './playbooks';
import { runCalls, type RunCalls } from './runs';
import { issueCalls, type IssueCalls } from './issues';
import { planCalls, type PlanCalls } from './plans';
import { projectCalls, type ProjectCalls } from './projects';
import { queueCalls, type QueueCalls } from './queue';
import { sessionCalls, type SessionCalls } from './sessions';
import { limitCalls, type LimitCalls } from './limits';
import { taskCalls, type TaskCalls } from './tasks';
import { taskMessageCalls, type TaskMessageCalls } from './task-messages';
import { tokenCalls, type TokenCalls } from './tokens';
import { completion } from './waits/completion';
import type { WaitCalls } from './waits/contract';
import { firstVerdicts } from './waits/verdicts';
import { wait } from './waits/wait';
import { whyCalls, type WhyCalls } from './why';

/**
 * A connection to a stack, for one project. Every failure is a `StewardError`: `InvalidInputError` for bad
 * input, `NotFoundError` for an unknown id, `RefusedError` with a `reason` when the answer is no.
 */
export interface Steward
  extends
    ProjectCalls,
    TokenCalls,
    AgentCalls,
    TaskCalls,
    TaskMessageCalls,
    PlanCalls,
    IssueCalls,
    WhyCalls,
    QueueCalls,
    ReviewCalls,
    LockCalls,
    PresenceCalls,
    MemoryCalls,
    DocumentCalls,
    ErrorCalls,
    EventCalls,
    DigestCalls,
    MessageCalls,
    RoleCalls,
    SessionCalls,
    LimitCalls,
    PlaybookCalls,
    RunCalls,
    WaitCalls {
  /** The same connection, for the project of this name or id. Closing either closes both. */
  forProject(project: string): Steward;
  /** Ends the connection, and with it any wait. */
  close(): void;
}

/**
 * Connects to a stack. Nothing is sent until the first call. Throws `UnavailableError` if there is no
 * address and no local stack, and `UnauthenticatedError` if there is no token for the address.
 */
export function connect(options: ConnectOptions = {}): Steward {
  return scope(openConnection(options), options.project ?? process.env.STEWARD_PROJECT ?? '');
}

function scope(api: Connection, project: string): Steward {
  return {
    ...projectCalls(api, project),
    ...tokenCalls(api),
    ...agentCalls(api, project),
    ...taskCalls(api, project),
    ...taskMessageCalls(api, project),
    ...planCalls(api, project),
    ...issueCalls(api, project),
    ...whyCalls(api),
    ...queueCalls(api, project),
    ...reviewCalls(api),
    ...lockCalls(api, project),
    ...presenceCalls(api, project),
    ...memoryCalls(api, project),
    ...documentCalls(api, project),
    ...errorCalls(api, project),
    ...digestCalls(api, project),
    ...eventCalls(api, project),
    ...messageCalls(api, project),
    ...roleCalls(api, project),
    ...sessionCalls(api, project),
    ...limitCalls(api, project),
    ...playbookCalls(api, project),
    ...runCalls(api, project),
    waitForTasks: (ids, options) => wait(api, ids, completion(ids), options),
    waitForVerdicts: (ids, options) => wait(api, ids, firstVerdicts(ids), options),
    forProject: (other) => scope(api, other),
    close: () => api.close(),
  };
}
