import { limits, present } from '@steward/api';
import { WhyServiceDefinition } from '@steward/api/task/v1/why';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { noSuchTask } from '../tasks/task';
import { explain } from './explain';
import type { Facts } from './facts';
import { readFacts, whyProjection } from './read';

export function whyEndpoint(context: Context): Endpoint {
  const { store, findProject } = context;
  return endpoint(WhyServiceDefinition, {
    explainTasks: rpc(
      'reader',
      z.object({ ids: field.list(field.reference, limits.pageSize) }),
      async ({ ids }, { cluster }) => {
        const found = await store.tasks
          .find({ cluster, _id: { $in: ids } }, { projection: whyProjection })
          .toArray();
        const byId = new Map(found.map((task) => [task._id, task]));
        const missing = ids.find((id) => !byId.has(id));
        if (missing !== undefined) throw noSuchTask(missing, 'ids');
        const facts = new Map<string, Facts>();
        for (const projectId of new Set(found.map((task) => task.projectId))) {
          const tasks = found.filter((task) => task.projectId === projectId);
          facts.set(
            projectId,
            await readFacts(context, cluster, await findProject(cluster, projectId), tasks),
          );
        }
        const tasks = ids.map((id) => present(byId.get(id)));
        return { answers: tasks.map((task) => explain(task, present(facts.get(task.projectId)))) };
      },
    ),
  });
}
