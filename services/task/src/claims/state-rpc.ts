import { present } from '@steward/api';
import { ClaimServiceDefinition, type Claim as ClaimMessage } from '@steward/api/internal/task/v1/claim';
import { activities, endpoint, field, relayedCaller, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { getTask } from '../tasks/read';
import type { Claim } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { findClaim } from './holding';
import { renewClaim, renewClaimsOf, renewHeld } from './leases';
import { asAgentOn, noteWorkUnder } from './names';
import { claimReference } from './rpc';

function toClaim({ _id, projectId, title, fence }: TaskRecord, claim: Claim): ClaimMessage {
  const { agent, term = 0, expiresAt, leaseMs } = claim;
  // The grace after an outage can put it in the future.
  const renewedAt = new Date(Math.min(Date.now(), expiresAt.getTime() - leaseMs));
  return { taskId: _id, projectId, taskTitle: title, agent, fence, term, renewedAt, expiresAt };
}

export function claimStateEndpoint(context: Context): Endpoint {
  const { store } = context;
  return endpoint(ClaimServiceDefinition, {
    findClaim: rpc(
      'service',
      z.object({ taskId: field.reference, ...claimReference, caller: relayedCaller, renew: z.boolean() }),
      async ({ taskId: id, caller: relayed, renew, ...reference }, { cluster }) => {
        const asker = { ...relayed, cluster };
        const current = await (renew ? renewHeld(store, asker, id, reference) : getTask(store, cluster, id));
        const caller = await asAgentOn(context, asker, { id, ...reference }, current);
        const task = current ?? (await renewClaim(store, caller, id, reference));
        const claim = findClaim(task, caller, reference);
        noteWorkUnder(context, cluster, claim);
        return { claim: toClaim(task, claim) };
      },
    ),

    listClaims: rpc(
      'service',
      z.object({
        projectId: field.reference,
        taskIds: z.array(field.reference),
        agent: field.name.optional(),
      }),
      async ({ projectId, taskIds, agent }, { cluster }) => ({
        claims: await store.tasks
          .find(
            {
              cluster,
              projectId,
              status: 'in_progress',
              'claim.agent': agent ?? { $exists: true },
              ...(taskIds.length > 0 && { _id: { $in: taskIds } }),
            },
            {
              hint: taskIds.length > 0 ? { _id: 1 } : 'listing',
              projection: { projectId: 1, title: 1, fence: 1, claim: 1 },
            },
          )
          .map((task) => toClaim(task, present(task.claim)))
          .toArray(),
      }),
    ),

    renewClaims: rpc('service', z.object({ activities }), async (input, { cluster }) => {
      await renewClaimsOf(store, cluster, input.activities);
      return {};
    }),
  });
}
