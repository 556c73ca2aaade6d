import type { Activity } from '@steward/api/internal/task/v1/claim';
import type { Lifecycle } from '../lifecycle/lifecycle';
import type { Peers } from '../rpc/peers';
import { outsideTrace } from '../telemetry/tracing';
import { EVERY_AGENT, hasRole, type Caller } from './caller';

/** Counts a call as a sign of life of the agent that it names, or of every agent of its token. It returns at once. */
export type NoteActivity = (
  caller: Pick<Caller, 'cluster' | 'role' | 'tokenId' | 'sessionId'>,
  agent: string | undefined,
  /** It is work too, which keeps the recovery steward away. */
  progress?: boolean,
) => void;

const SHORTEST_REST_MS = 100;
const LONGEST_REST_MS = 1000;
const REST_PER_AGENT_MS = 25;
const TIMEOUT_MS = 5000;

export function activityNoter(peers: (cluster: string) => Peers, lifecycle: Lifecycle): NoteActivity {
  // Apart, so that neither service waits while the other is unreachable.
  const tellClaims = batcher(lifecycle, (cluster, activities) =>
    peers(cluster).claims.renewClaims({ activities }, { timeoutMs: TIMEOUT_MS }),
  );
  const tellPresence = batcher(lifecycle, (cluster, activities) =>
    peers(cluster).names.recordActivity({ activities }, { timeoutMs: TIMEOUT_MS }),
  );
  return ({ cluster, role, tokenId, sessionId }, agent, progress) => {
    // A person's token is no agent unless the call says so.
    if (hasRole({ role }, 'runner') || (agent === undefined && role !== 'agent')) return;
    const activity = { tokenId, agent: agent === EVERY_AGENT ? undefined : agent, progress };
    // A session's runner vouches for its life.
    if (!sessionId || progress) tellClaims(cluster, activity);
    if (!sessionId) tellPresence(cluster, activity);
  };
}

/**
 * MongoDB filters, over the fields that hold a token's id and an agent's name, for the agents that these activities
 * name and for those of the tokens that named none. One write then serves any number of agents.
 */
export function agentsOf(activities: Activity[], tokenField: string, nameField: string) {
  const tokensOf = (some: Activity[]) => ({ [tokenField]: { $in: some.map(({ tokenId }) => tokenId) } });
  const [named, others] = [activities.filter(({ agent }) => agent), activities.filter(({ agent }) => !agent)];
  const pairs = named.map(({ tokenId, agent }) => [tokenId, agent]);
  const isNamed = { $in: [[`$${tokenField}`, `$${nameField}`], { $literal: pairs }] };
  return {
    named: named.length > 0 ? { ...tokensOf(named), $expr: isNamed } : undefined,
    everyOf: others.length > 0 ? tokensOf(others) : undefined,
  };
}

/** Sends what has gathered, and rests for longer the more that was and the longer it took. */
function batcher(lifecycle: Lifecycle, send: (cluster: string, activities: Activity[]) => Promise<unknown>) {
  let waiting = new Map<string, Map<string, Activity>>();
  let timer: NodeJS.Timeout | undefined;

  async function flush(): Promise<void> {
    const [batches, began] = [[...waiting], Date.now()];
    waiting = new Map();
    if (batches.length === 0 || lifecycle.stopping.aborted) {
      timer = undefined;
      return;
    }
    await Promise.all(
      batches.map(async ([cluster, batch]) => {
        try {
          await send(cluster, [...batch.values()]);
        } catch (err) {
          // The agents' next calls make up for it, and an outage of the task service is added to claims.
          lifecycle.log.debug({ err, cluster }, "agents' activity was not recorded");
        }
      }),
    );
    const agents = batches.reduce((sum, [, batch]) => sum + batch.size, 0);
    rest(Math.min(LONGEST_REST_MS, SHORTEST_REST_MS + REST_PER_AGENT_MS * agents + 2 * (Date.now() - began)));
  }

  function rest(ms: number): void {
    timer = outsideTrace(() => setTimeout(() => void flush(), ms).unref());
  }

  return (cluster: string, activity: Activity): void => {
    const batch = waiting.get(cluster) ?? new Map<string, Activity>();
    const key = `${activity.tokenId}/${activity.agent ?? ''}`;
    if (!batch.get(key)?.progress) waiting.set(cluster, batch.set(key, activity));
    if (!timer) rest(0);
  };
}
