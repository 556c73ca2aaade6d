import { isRefusal } from '@steward/api';
import { coalesce, coalesceByKey, newId } from '@steward/service';
import { LRUCache } from 'lru-cache';
import type { Feature } from '../../host';
import { pair, type Pair } from './pair';
import { sessionRepairer } from './repair';
import { claimFor, startInteractiveWorkflow, startSessionWorkflow } from './workflows';

const FREEING = ['agent_changed', 'session_ended', 'project_changed'];
const WAKING = {
  task: new Set([...FREEING, 'task_ready', 'files_freed']),
  review: new Set([...FREEING, 'task_review_ready', 'review_wanted']),
};
const kinds = ['task', 'review'] as const;
const BATCH = 32;

/**
 * Gives ready tasks to free workers and submitted changes to free reviewers, and starts the sessions that people ask
 * for. Each step is atomic in its service, so any number of runners may.
 */
export const dispatchFeature: Feature = (context) => {
  const { peers, runtime, machine, announcer } = context;
  const unused = new LRUCache<string, true>({ max: 1000 });
  const withoutFreeWorker = new Set<string>();
  /** Only a change of a project's agents, or the sweep, asks these for a worker, or for a reviewer, again. */
  const unstaffed = { task: new Set<string>(), review: new Set<string>() };
  let staffChanges = 0;
  const repair = sessionRepairer(context);
  runtime.bus.listen(['agent_changed'], ({ projectId }) => {
    staffChanges++;
    for (const kind of kinds) unstaffed[kind].delete(projectId);
  });

  async function readCapacity(projectId: string) {
    const before = staffChanges;
    const capacity = await peers.registry.getCapacity({ projectId });
    const lacks = { task: capacity.hasNoWorkers, review: capacity.reviewerNames.length === 0 };
    for (const kind of kinds) {
      if (lacks[kind] && staffChanges === before) unstaffed[kind].add(projectId);
      else unstaffed[kind].delete(projectId);
    }
    return capacity;
  }

  async function launch(projectId: string, review: boolean, { agent, taskId }: Pair): Promise<boolean> {
    const sessionId = newId('s', 16);
    try {
      await peers.registry.reserveSession({ projectId, agent, sessionId });
    } catch (error) {
      if (isRefusal(error, 'no_free_slot')) return false;
      throw error;
    }
    const input = await claimFor(context, { projectId, sessionId, agent, taskId, review });
    if (input) {
      await startSessionWorkflow(context, input);
    } else {
      unused.set(sessionId, true);
      await peers.registry.endSession({ sessionId });
    }
    return input !== undefined;
  }

  async function dispatch(projectId: string, review: boolean): Promise<void> {
    while (!runtime.stopping.aborted) {
      // A registry that knows of no runner knows of no limit to their sessions either.
      await announcer.ensureKnown();
      // It asks first for what is likely to be missing: a reviewer, a worker if none was free before, or a task.
      const asksFirst = review || withoutFreeWorker.has(projectId);
      const known = asksFirst ? await readCapacity(projectId) : undefined;
      if (known?.[review ? 'reviewers' : 'workers'].length === 0) return;
      if (!review) withoutFreeWorker.delete(projectId);
      const { tasks } = await peers.work.peekReady({ projectId, limit: BATCH, review });
      if (tasks.length === 0) return;
      const [{ paused }, { workers, reviewers, pools, room }] = await Promise.all([
        context.getProject(projectId),
        known ?? readCapacity(projectId),
      ]);
      if (paused) return;
      if (!review && workers.length === 0) withoutFreeWorker.add(projectId);
      const pairs = pair(tasks.slice(0, room), review ? reviewers : workers, pools);
      const launched = await Promise.all(pairs.map((one) => launch(projectId, review, one)));
      if (pairs.length < BATCH || !launched.includes(true)) return;
    }
  }

  const wake = coalesceByKey((projectId: string, kind: (typeof kinds)[number]) =>
    dispatch(projectId, kind === 'review'),
  );
  const wakeAll = coalesce(async () => {
    const projects = await context.listProjects();
    await Promise.all(
      projects.flatMap(({ id, paused }) => (paused ? [] : kinds.map((kind) => wake(id, kind)))),
    );
  });

  return {
    async onEvent({ type, projectId, data }) {
      const { sessionId, agent } = data;
      if (type === 'session_requested' && sessionId && agent)
        await startInteractiveWorkflow(context, { sessionId, projectId, agent });
      if (type === 'session_ended' && unused.has(sessionId ?? '')) return;
      const wanted = kinds.filter(
        (kind) =>
          projectId &&
          WAKING[kind].has(type) &&
          (type === 'agent_changed' || !unstaffed[kind].has(projectId)),
      );
      // Pools, accounts and the runners' slots are shared by the cluster's projects.
      const woken =
        type === 'limits_changed' ||
        data.pool ||
        (type === 'session_ended' && machine.load.slots() !== undefined)
          ? [wakeAll()]
          : wanted.map((kind) => wake(projectId, kind));
      // The sweep tries again and reports a lasting failure, so a flood of events need not come back.
      Promise.all(woken).catch(() => undefined);
    },

    async sweep() {
      await Promise.all([repair(), wakeAll()]);
    },
  };
};
