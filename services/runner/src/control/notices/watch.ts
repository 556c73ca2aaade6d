import { coalesce } from '@steward/service';
import { pause, type Notifier } from '../../host';
import { queueInspector } from './holds';

const SETTLE_MS = 1000;
/** A long queue is looked at less often, so that looking takes this share of the time at most. */
const LOOKING_SHARE = 0.02;
const LONGEST_REST_MS = 10_000;
/** A verdict may follow the last event by as long as its chains take to build. */
const LIVELY_MS = 60_000;
const QUIET_LOOK_MS = 5 * 60_000;

/** Holds and waits for approval fire no event, so a queue is looked at for a while after anything stirs it. */
export function queueWatch(notifier: Notifier) {
  const { runtime, peers } = notifier;
  const projects = new Map<string, ReturnType<typeof watch>>();

  function watch(projectId: string) {
    const inspect = queueInspector(notifier, projectId);
    let restMs = SETTLE_MS;
    const state = {
      stirredAt: 0,
      lookedAt: 0,
      look: coalesce(async () => {
        if (!(await pause(restMs, runtime.stopping))) return;
        const began = Date.now();
        try {
          await inspect();
          state.lookedAt = began;
        } catch (err) {
          if (!runtime.stopping.aborted)
            runtime.log.warn({ err, projectId }, 'a queue will be looked at again');
        }
        restMs = Math.min(LONGEST_REST_MS, Math.max(SETTLE_MS, (Date.now() - began) / LOOKING_SHARE));
      }),
    };
    return state;
  }

  function stateOf(projectId: string) {
    const state = projects.get(projectId) ?? watch(projectId);
    projects.set(projectId, state);
    return state;
  }

  function stir(projectId: string): void {
    const state = stateOf(projectId);
    state.stirredAt = Date.now();
    void state.look();
  }

  async function sweep(): Promise<void> {
    const { queues } = await peers.queues.listActiveQueues({});
    for (const { projectId } of queues) stir(projectId);
    for (const { id } of await notifier.listProjects()) {
      const { stirredAt, lookedAt, look } = stateOf(id);
      if (Date.now() - stirredAt < LIVELY_MS || Date.now() - lookedAt > QUIET_LOOK_MS) void look();
    }
  }

  return { stir, sweep };
}
