import { OutcomeServiceDefinition } from '@steward/api/internal/task/v1/outcome';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { readNeeds } from './needs';
import { readOutcomes } from './outcomes';

const inProject = z.object({ projectId: field.reference });

export function outcomeEndpoint(context: Context): Endpoint {
  const { store, findProject } = context;
  return endpoint(OutcomeServiceDefinition, {
    getOutcomes: rpc(
      'service',
      inProject.extend({ since: z.date(), until: z.date(), taskIds: z.array(field.reference) }),
      async (wanted) => ({ outcomes: await readOutcomes(store, wanted) }),
    ),

    getNeeds: rpc('service', inProject.extend({ limit: z.number().min(1) }), async (input, { cluster }) =>
      readNeeds(context, cluster, await findProject(cluster, input.projectId), input.limit),
    ),
  });
}
