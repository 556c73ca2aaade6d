import { present } from '@steward/api';
import type { HeedLeftoverRequest, ReportPullRequestRequest } from '@steward/api/internal/task/v1/queue';
import { field, rpc } from '@steward/service';
import { z } from 'zod';
import { steward, type Context } from '../context';
import { lookBeforeLanding, lookOrStandAside } from '../issues/last-look';
import { named, readQueue } from '../queue/queue';
import { changeTasks } from '../tasks/change';
import { endPullRequest, isEnding } from './endings';
import { heedLeftover } from './leftovers';
import { reportOwnLanding } from './own/landing';
import { callOff, isWaiting } from './proposal';
import { commitLanding, noteWait } from './waiting';

const ofLanding = named.extend({ landingId: field.reference });

export function pullRequestHandlers(context: Context) {
  const { store, findStewards } = context;
  return {
    reportPullRequest: rpc('runner', z.custom<ReportPullRequestRequest>(), async (input, { cluster }) => {
      const [queue, standing] = [present(input.queue), present(input.standing)];
      const { outcome } = standing;
      const { landing } = await readQueue(store, cluster, queue);
      if (landing?.id !== input.landingId) return {};
      if (landing.viaOwn) {
        const since = await reportOwnLanding(store, cluster, queue, landing.id, standing);
        return { waitedMs: since && Date.now() - since.getTime() };
      }
      if (!isEnding(outcome)) {
        const since = await noteWait(store, cluster, queue, input.landingId, standing);
        return { waitedMs: Date.now() - since.getTime() };
      }
      await endPullRequest(store, cluster, queue, input.landingId, { ...standing, outcome });
      return {};
    }),

    commitLanding: rpc('runner', ofLanding, async ({ queue, landingId }, { cluster, signal }) => {
      const { landing } = await readQueue(store, cluster, queue);
      if (landing?.id === landingId && !landing.committed) {
        const about = { cluster, projectId: queue.projectId, changes: landing.changes };
        if (landing.viaOwn) await lookOrStandAside(context, about, signal);
        else {
          // A batch that lost a change would lose its pull request, with the approvals.
          const wait = await lookBeforeLanding(context, about, signal);
          if (wait) return wait;
        }
      }
      const stewards = await findStewards(cluster, queue.projectId, 'fresh');
      await commitLanding(store, cluster, queue, landingId, stewards);
      return {};
    }),

    callOffLanding: rpc('runner', ofLanding, async (input, { cluster }) => {
      await changeTasks(store, steward(cluster), async (change) => {
        const queue = await change.queue(input.queue);
        if (queue.landing?.id === input.landingId && isWaiting(queue)) await callOff(change, queue);
      });
      return {};
    }),

    heedLeftover: rpc(
      'runner',
      z.custom<HeedLeftoverRequest>(),
      async ({ queue, branch, standing }, { cluster }) => {
        await changeTasks(store, steward(cluster), async (change) =>
          heedLeftover(change, await change.queue(present(queue)), branch, present(standing)),
        );
        return {};
      },
    ),

    forgetLeftover: rpc('runner', named.extend({ branch: field.branchName }), async (input, { cluster }) => {
      await changeTasks(store, steward(cluster), async (change) => {
        const queue = await change.queue(input.queue);
        const rest = queue.leftovers?.filter(({ proposal }) => proposal.branch !== input.branch);
        queue.leftovers = rest?.length ? rest : undefined;
      });
      return {};
    }),
  };
}
