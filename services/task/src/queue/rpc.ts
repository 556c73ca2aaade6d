import { limits } from '@steward/api';
import { QueueServiceDefinition } from '@steward/api/task/v1/queue';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { claimReference } from '../claims/rpc';
import { actorOf, type Context } from '../context';
import { gateHandlers } from '../gates/rpc';
import { submitReview } from '../reviews/verdict';
import { changeTask } from '../tasks/change';
import { reviewedCommit, taskFields } from '../tasks/fields';
import { toTask } from '../tasks/task';
import { approveTask, pauseQueue, requestPush, resumeQueue } from './control';
import { describeQueue } from './status';
import { submitBranches } from './submit';

const submitted = field.requiredText(2000).superRefine((text, context) => {
  const message = /^https?:\/\//i.test(text)
    ? undefined
    : field.branchName.safeParse(text).error?.issues[0]?.message;
  if (message) context.addIssue({ code: 'custom', message });
});
const inProject = z.object({ project: field.projectReference });

export function queueEndpoint(context: Context): Endpoint {
  const { store, findProject } = context;
  return endpoint(QueueServiceDefinition, {
    ...gateHandlers(context),

    submitBranches: rpc(
      'agent',
      inProject.extend({
        branches: field.list(submitted, limits.submittedBranches).min(1, 'must name a branch'),
        title: taskFields.title.optional(),
        priority: taskFields.priority.optional(),
        target: field.branchName.optional(),
        fix: z.boolean(),
        requestId: field.requestId,
      }),
      async (input, call) => ({
        tasks: (await submitBranches(context, call, actorOf(call, 'submit', input.requestId), input)).map(
          toTask,
        ),
      }),
    ),

    getQueue: rpc(['reader', 'runner'], inProject, async ({ project }, { cluster }) => ({
      queue: await describeQueue(context, cluster, await findProject(cluster, project)),
    })),

    pauseQueue: rpc('operator', inProject, async ({ project }, { cluster }) => {
      await pauseQueue(store, (await findProject(cluster, project)).id);
      return {};
    }),

    resumeQueue: rpc('operator', inProject, async ({ project }, call) => {
      const { id, target } = await findProject(call.cluster, project);
      await resumeQueue(store, call, id, target);
      return {};
    }),

    approveTask: rpc(
      'operator',
      z.object({
        id: field.reference,
        commit: reviewedCommit,
        requestId: field.requestId,
      }),
      async ({ id, commit, requestId }, call) => ({
        task: toTask(
          await changeTask(store, actorOf(call, 'approve', requestId), id, (task, change) =>
            approveTask(change, task, commit),
          ),
        ),
      }),
    ),

    submitReview: rpc(
      ['agent', 'runner'],
      z.object({
        id: field.reference,
        verdict: field.oneOf(['approve', 'reject']),
        summary: field.requiredText(limits.note),
        fence: claimReference.fence,
        requestId: field.requestId,
      }),
      async ({ id, requestId, ...review }, call) => ({
        task: toTask(
          await changeTask(store, actorOf(call, 'review', requestId), id, (task, change) =>
            submitReview(change, task, call, review),
          ),
        ),
      }),
    ),

    pushQueue: rpc('operator', inProject, async ({ project }, call) => ({
      tasks: (await requestPush(store, call, (await findProject(call.cluster, project)).id)).map(toTask),
    })),
  });
}
