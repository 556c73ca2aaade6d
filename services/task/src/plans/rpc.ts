import { PlanServiceDefinition } from '@steward/api/task/v1/plan';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { actorOf, type Context } from '../context';
import type { PlanRecord } from '../records';
import { taskFields } from '../tasks/fields';
import { activatePlan, createPlan, describePlans, getPlan } from './plans';

const byId = z.object({ id: field.reference });
const inProject = z.object({ project: field.projectReference });

export function planEndpoint({ store, findProject }: Context): Endpoint {
  const reply = async (plan: PlanRecord) => ({ plan: (await describePlans(store, [plan]))[0] });

  return endpoint(PlanServiceDefinition, {
    createPlan: rpc(
      'agent',
      inProject.extend({
        title: taskFields.title,
        description: taskFields.description,
        draft: z.boolean(),
        requestId: field.requestId,
      }),
      async ({ project, requestId, ...fields }, call) => {
        const { id: projectId } = await findProject(call.cluster, project);
        return reply(await createPlan(store, actorOf(call, 'plan', requestId), { projectId, ...fields }));
      },
    ),

    getPlan: rpc('reader', byId, async ({ id }, { cluster }) => reply(await getPlan(store, cluster, id))),

    listPlans: rpc(
      'reader',
      inProject.extend({ brief: z.boolean() }),
      async ({ project, brief }, { cluster }) => {
        const { id: projectId } = await findProject(cluster, project);
        return {
          plans: await describePlans(
            store,
            await store.plans
              .find({ projectId })
              .sort({ createdAt: 1 })
              .map((plan) => (brief ? { ...plan, description: '' } : plan))
              .toArray(),
          ),
        };
      },
    ),

    activatePlan: rpc('operator', byId, async ({ id }, call) => reply(await activatePlan(store, call, id))),
  });
}
