import { limits } from '@steward/api';
import { RecoveryServiceDefinition, type SyncRunTasksRequest } from '@steward/api/internal/task/v1/recovery';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { submitRunWork } from '../queue/run-work';
import { syncRunTasks } from '../tasks/findings';
import { flagTask } from '../tasks/flag';
import { recoverTasks } from './recover';
import { settleStuckTask } from './settle';

const inRun = z.object({ projectId: field.reference, runId: field.reference });
const cut = (length: number) => z.string().transform((text) => text.replaceAll('\0', '').slice(0, length));

export function recoveryEndpoint(context: Context): Endpoint {
  return endpoint(RecoveryServiceDefinition, {
    recoverTasks: rpc('runner', inRun.extend({ dryRun: z.boolean() }), async (input, { cluster }) => {
      const project = await context.findProject(cluster, input.projectId);
      return recoverTasks(context, { ...input, cluster, project, now: new Date() });
    }),

    settleStuckTask: rpc(
      'runner',
      z.object({
        taskId: field.reference,
        agent: field.name,
        cause: cut(limits.note).optional(),
        retry: z.boolean(),
        after: z.array(field.reference),
      }),
      (input, { cluster }) => settleStuckTask(context.store, cluster, input),
    ),

    flagTask: rpc(
      'runner',
      z.object({ taskId: field.reference, message: cut(limits.note) }),
      async ({ taskId, message }, { cluster }) => {
        await flagTask(context.store, cluster, taskId, message);
        return {};
      },
    ),

    syncRunTasks: rpc('runner', z.custom<SyncRunTasksRequest>(), (input, { cluster }) =>
      syncRunTasks(context.store, cluster, input),
    ),

    submitRunWork: rpc(
      'runner',
      inRun.extend({
        key: z.string(),
        agent: field.name,
        commit: field.commitId,
        title: cut(limits.title),
        summary: cut(limits.note),
        series: z.string().optional(),
      }),
      (input, { cluster }) => submitRunWork(context, cluster, input),
    ),
  });
}
