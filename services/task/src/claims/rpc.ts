import { limits, RefusedError } from '@steward/api';
import { WorkServiceDefinition } from '@steward/api/internal/task/v1/work';
import { endpoint, field, requestKey, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { nextTasks } from '../dispatch/collisions';
import { taskStarter } from '../dispatch/start';
import { deliveryHandlers } from '../messages/rpc';
import { peekReviews } from '../reviews/claim';
import { getTask } from '../tasks/read';
import { noSuchTask, toTask } from '../tasks/task';
import { claimTask, nothingReady } from './claim';
import { completeTask, handOffTask } from './finish';
import { findClaim } from './holding';
import { renewClaim } from './leases';
import { asAgentOn, noteWorkUnder } from './names';
import { nextClaimer } from './next';
import { heldAlready, renewSessionClaims } from './own';
import { claimForSession, finishSession, recordWork, sessionOutcomes } from './sessions';

const fence = field.integer(0, 2 ** 31);
export const claimReference = { agent: field.name.optional(), fence: fence.optional() };
const underClaim = z.object({ id: field.reference, ...claimReference });
const ending = underClaim.extend({ branch: field.branchName.optional(), requestId: field.requestId });

export function claimHandlers(context: Context) {
  const { store, findProject, useName } = context;
  const claimNext = nextClaimer(store);
  return {
    claimTask: rpc(
      'agent',
      z.object({
        project: field.projectReference,
        id: field.reference.optional(),
        agent: field.name,
        requestId: field.requestId,
      }),
      async ({ project, id, agent, requestId }, call) => {
        const { cluster } = call;
        // The task is read only if nothing else says which project is meant.
        const isOpen = id && !project && (await context.listProjects(cluster)).length !== 1;
        const meant = isOpen ? (await getTask(store, cluster, id)).projectId : project;
        const { id: projectId, name, leaseMs } = await findProject(cluster, meant);
        // The claim goes to the token that holds the name, so that its agent can go on with an operator's.
        const { disabled, tokenId } = await useName(call, projectId, agent);
        if (disabled) {
          throw new RefusedError(
            `${agent} is disabled. Run "steward agent set ${agent} --max-concurrent 1".`,
            {
              reason: 'agent_disabled',
            },
          );
        }
        const held = call.sessionId && (await heldAlready(store, cluster, call.sessionId, id));
        if (held) return { task: toTask(held) };
        const request = requestKey(call, `claim/${agent}/${id ?? projectId}`, requestId);
        const claimant = {
          cluster,
          projectId,
          agent,
          tokenId,
          bySession: call.sessionId !== undefined,
          leaseMs,
          request,
        };
        const task = await (id ? claimTask(store, claimant, id, name) : claimNext(claimant));
        if (!task) throw nothingReady();
        return { task: toTask(task) };
      },
    ),

    renewClaim: rpc('agent', underClaim, async (input, call) => ({
      task: toTask(await renewClaim(store, await asAgentOn(context, call, input), input.id, input)),
    })),

    completeTask: rpc(
      'agent',
      ending.extend({ summary: field.text(limits.note).optional(), noChanges: z.boolean() }),
      async (input, call) => ({ task: toTask(await completeTask(context, call, input)) }),
    ),

    handOffTask: rpc(
      'agent',
      ending.extend({ message: field.requiredText(limits.note) }),
      async (input, call) => ({ task: toTask(await handOffTask(context, call, input)) }),
    ),
  };
}

export function workEndpoint(context: Context): Endpoint {
  const { store } = context;
  const startTask = taskStarter(store);
  const inProject = z.object({ projectId: field.reference });
  const fenced = z.object({ taskId: field.reference, fence });

  return endpoint(WorkServiceDefinition, {
    ...deliveryHandlers(context),

    peekReady: rpc(
      'runner',
      inProject.extend({ limit: field.integer(1, 2 ** 31), review: z.boolean() }),
      async ({ projectId, limit, review }, { cluster }) => ({
        tasks: review
          ? (await peekReviews(store, cluster, projectId, limit)).map((id) => ({ id }))
          : (await nextTasks(context, { cluster, projectId }, limit)).map((task) => ({
              ...task,
              id: task._id,
            })),
      }),
    ),

    renewSessionClaims: rpc(
      'runner',
      z.object({ sessionId: field.reference }),
      async ({ sessionId }, { cluster }) => ({
        claims: await renewSessionClaims(store, cluster, sessionId),
      }),
    ),

    claimForSession: rpc(
      'runner',
      inProject.extend({
        sessionId: field.reference,
        agent: field.name,
        taskId: field.reference.optional(),
        review: z.boolean(),
      }),
      async (input, { cluster }) => {
        const claim = await claimForSession(context, startTask, cluster, input);
        return { ...claim, task: toTask(claim.task) };
      },
    ),

    recordWork: rpc(
      'runner',
      fenced.extend({ commit: field.commitId, compareOnly: z.boolean() }),
      async (input, { cluster }) => {
        await recordWork(context, cluster, input);
        return {};
      },
    ),

    finishSession: rpc(
      'runner',
      fenced.extend({
        outcome: field.oneOf(sessionOutcomes),
        note: z.string().transform((note) => note.slice(0, limits.note)),
      }),
      async (input, { cluster }) => ({ hasUnread: await finishSession(context, cluster, input) }),
    ),

    checkClaim: rpc(
      'service',
      fenced.extend({ ...inProject.shape, tokenId: field.reference }),
      async (input, { cluster }) => {
        const task = await getTask(store, cluster, input.taskId);
        if (task.projectId !== input.projectId) throw noSuchTask(input.taskId);
        noteWorkUnder(context, cluster, findClaim(task, { role: 'agent', tokenId: input.tokenId }, input));
        return {};
      },
    ),
  });
}
