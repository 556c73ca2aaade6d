import { limits, present } from '@steward/api';
import { QueueStateServiceDefinition, type StoreDecisionRequest } from '@steward/api/internal/task/v1/queue';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { steward, type Context } from '../context';
import { toGateRun } from '../gates/gate';
import { lookOrStandAside } from '../issues/last-look';
import { pullRequestHandlers } from '../pull-requests/rpc';
import { changeTasks } from '../tasks/change';
import { storeDecision } from './decision';
import { findLandedRun } from './landed-run';
import { releaseUnpushed } from './landing';
import { listActiveQueues, loadQueue, toLanding } from './load';
import { named, readQueue } from './queue';
import { landingOutcomes, settleLanding } from './settle';

const detail = z.string().transform((text) => text.slice(0, limits.note));

export function queueStateEndpoint(context: Context): Endpoint {
  const { store, findStewards } = context;
  return endpoint(QueueStateServiceDefinition, {
    ...pullRequestHandlers(context),

    listActiveQueues: rpc(
      'runner',
      z.object({ projectId: field.reference.optional() }),
      async ({ projectId }, { cluster }) => ({
        queues: await listActiveQueues(store, cluster, projectId, projectId !== undefined),
      }),
    ),

    loadQueue: rpc(
      'runner',
      named.extend({
        gateDigest: z.string(),
        approvalRules: z.string(),
        tip: z.string(),
      }),
      (input, { cluster }) => loadQueue(context, cluster, input.queue, input),
    ),

    // Checked against the stored state by the rule itself, which matters more than its shape.
    storeDecision: rpc('runner', z.custom<StoreDecisionRequest>(), async (decision, { cluster, signal }) => {
      const { projectId } = present(decision.queue);
      // A pull request's turn comes when it is to be merged.
      if (decision.landing && !decision.landing.viaPullRequest && !decision.landing.viaOwnPullRequest)
        await lookOrStandAside(context, { cluster, projectId, changes: decision.landing.changes }, signal);
      const { queue, started } = await storeDecision(context, cluster, present(decision.queue), decision);
      return { started: started.map(toGateRun), landing: await toLanding(store, queue) };
    }),

    releaseUnpushed: rpc(
      'runner',
      named.extend({ version: z.number(), base: field.commitId.optional() }),
      async (input, { cluster, signal }) => {
        const { projectId } = input.queue;
        const { unpushed } = await readQueue(store, cluster, input.queue);
        if (unpushed && unpushed.base === input.base)
          await lookOrStandAside(context, { cluster, projectId, changes: unpushed.changes }, signal);
        const stewards = await findStewards(cluster, projectId, 'fresh');
        await releaseUnpushed(store, cluster, input.queue, input.version, input.base, stewards);
        return {};
      },
    ),

    settleLanding: rpc(
      'runner',
      named.extend({ landingId: field.reference, outcome: field.oneOf(landingOutcomes), detail }),
      async ({ queue, ...report }, { cluster }) => {
        await settleLanding(store, cluster, queue, report);
        const active = await listActiveQueues(store, cluster, queue.projectId);
        return { idle: !active.some(({ target }) => target === queue.target) };
      },
    ),

    findLandedRun: rpc(
      'service',
      z.object({ projectId: field.reference, commit: field.commitId }),
      async ({ projectId, commit }, { cluster }) => ({
        runId: await findLandedRun(store, cluster, projectId, commit),
      }),
    ),

    reportFault: rpc('runner', named.extend({ detail }), async (input, { cluster }) => {
      await changeTasks(store, steward(cluster), async (change) => {
        // The fault may be that its project has just been removed.
        const { projectId } = input.queue;
        if (!(await store.tasks.findOne({ projectId }, { projection: { _id: 1 }, hint: 'listing' }))) return;
        // A queue that cannot use a slot must not keep the other targets from it.
        Object.assign(await change.queue(input.queue), { fault: input.detail, starvedSince: undefined });
      });
      return {};
    }),
  });
}
