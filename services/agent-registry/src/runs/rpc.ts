import { limits } from '@steward/api';
import { RunServiceDefinition } from '@steward/api/agent_registry/v1/run';
import {
  endpoint,
  field,
  readPage,
  requestKey,
  rpc,
  scopeOf,
  whenChanged,
  type Endpoint,
} from '@steward/service';
import { z } from 'zod';
import { namedAgent, oneAgent } from '../agents/rpc';
import { byId, done, inProject } from '../calls';
import type { Context } from '../context';
import { customEvent, emitEvent } from '../triggers/emit';
import { nextTimes } from '../triggers/schedule';
import { timing } from '../triggers/trigger';
import { cleanupDecision, decideCleanup, pendingDecisions } from './cleanup';
import { cancelRun } from './end';
import { explainAgent } from './explain';
import { reportOutcome } from './progress';
import { answerRun, requestRun, resumeRun } from './queue';
import { getRun, hasEnded, runStatuses, summaryProjection, toRun, type RunRecord } from './run';

export function runEndpoint(context: Context): Endpoint {
  const { store, runtime } = context;
  const reply = (run: RunRecord) => ({ run: toRun(runtime.config, run) });

  return endpoint(RunServiceDefinition, {
    runSteward: rpc(
      'operator',
      oneAgent.extend({ dryRun: z.boolean(), requestId: field.requestId }),
      async ({ dryRun, requestId, ...named }, call) => {
        const agent = await namedAgent(context, named, call);
        const key = requestKey(call, agent._id, requestId);
        return reply(await requestRun(store, agent, { by: call.name, dryRun, key }));
      },
    ),

    getRun: rpc(['reader', 'runner'], byId, async ({ id }, { cluster }) =>
      reply(await getRun(store, cluster, id)),
    ),

    listRuns: rpc(
      ['reader', 'runner'],
      inProject.extend({
        agent: field.reference.optional(),
        statuses: z.array(field.oneOf(runStatuses)),
        pageSize: field.pageSize,
        pageToken: field.text(200),
      }),
      async ({ project, agent, statuses, pageSize, pageToken }, call) => {
        const filter = {
          ...(await scopeOf(context, call, project)),
          agent,
          rank: { $gt: pageToken },
          ...(statuses.length > 0 && { status: { $in: statuses } }),
        };
        const cursor = store.runs.find(filter, { projection: summaryProjection, sort: { rank: 1 } });
        const { records, nextPageToken } = await readPage(cursor, pageSize);
        return { runs: records.map((run) => toRun(runtime.config, run)), nextPageToken };
      },
    ),

    watchRun: rpc('reader', byId, async function* ({ id }, { cluster, signal }) {
      let sent = '';
      for await (const _ of whenChanged(store.activity, signal)) {
        const run = await getRun(store, cluster, id);
        const state = JSON.stringify([run.status, run.turn, run.steps, run.summary]);
        if (state !== sent) yield reply(run);
        if (hasEnded(run)) return;
        sent = state;
      }
    }),

    resumeRun: rpc('operator', byId.extend({ requestId: field.requestId }), async ({ id, requestId }, call) =>
      reply(await resumeRun(store, call.cluster, id, requestKey(call, 'resume', requestId))),
    ),

    answerRun: rpc(
      'operator',
      byId.extend({
        answer: field.oneOf(['yes', 'no']),
        step: field.integer(1, 100).optional(),
        note: field.text(limits.note).optional(),
        requestId: field.requestId,
      }),
      async ({ id, requestId, ...answer }, call) => {
        const request = requestKey(call, 'answer', requestId);
        return reply(await answerRun(store, call.cluster, id, { ...answer, by: call.name, request }));
      },
    ),

    cancelRun: rpc('operator', byId, async ({ id }, call) =>
      reply(await cancelRun(store, call.cluster, id, call.name)),
    ),

    reportOutcome: rpc(
      'agent',
      z.object({
        outcome: field.oneOf(['done', 'blocked']),
        summary: field.requiredText(limits.note),
        after: field.list(field.reference, 20),
      }),
      (outcome, call) => done(reportOutcome(store, call, outcome)),
    ),

    explainAgent: rpc('reader', oneAgent, async (input, call) =>
      explainAgent(context, await namedAgent(context, input, call)),
    ),

    explainSchedule: rpc('reader', z.object(timing), ({ schedule, timezone }) =>
      Promise.resolve({ nextTimes: nextTimes(schedule, timezone, 5) }),
    ),

    // No agent's token is an operator's, so only a person picks what is removed.
    decideCleanup: rpc('operator', cleanupDecision, async (input, call) =>
      reply(await decideCleanup(context, await scopeOf(context, call, input.project), input, call)),
    ),

    getPendingCleanup: rpc('reader', inProject, async ({ project }, call) => {
      const runs = await pendingDecisions(context, await scopeOf(context, call, project));
      return { runs: runs.map((run) => toRun(runtime.config, run)) };
    }),

    emitEvent: rpc(
      'agent',
      inProject.extend({ ...customEvent, requestId: field.requestId }),
      async ({ project, requestId, ...event }, call) => {
        const scope = await scopeOf(context, call, project);
        const request = requestKey(call, scope.projectId, requestId);
        return { id: await emitEvent(store, { ...scope, runId: call.runId }, event, request) };
      },
    ),
  });
}
