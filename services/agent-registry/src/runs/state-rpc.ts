import { limits, present } from '@steward/api';
import type { Finding } from '@steward/api/agent_registry/v1/run';
import {
  RunStateServiceDefinition,
  type RecordStepRequest,
  type RunAttempt,
  type Runner,
} from '@steward/api/internal/agent_registry/v1/run';
import { endpoint, field, rpc, type Endpoint, type Event } from '@steward/service';
import { z } from 'zod';
import { done, nothing } from '../calls';
import type { Context } from '../context';
import { liveRunners, reportRunner } from '../runners/runners';
import { forRunner } from '../sessions/session';
import { enabledStewards, fireEvent, fireSchedule } from '../triggers/fire';
import { schedulesOf, triggersOf } from '../triggers/stewards';
import { endRuns } from './end';
import { loadRun, openRunSession, readAttempt, recordFindings, recordStep } from './progress';
import { inAttempt, summaryProjection, toAttempt } from './run';
import { admitRuns } from './admit';

const ofRun = z.object({ run: z.custom<RunAttempt>(Boolean) });

export function runStateEndpoint(context: Context): Endpoint {
  const { store, mint } = context;
  return endpoint(RunStateServiceDefinition, {
    listTriggers: rpc('runner', nothing, async (_, { cluster }) => {
      const stewards = await enabledStewards(store, { cluster });
      return {
        schedules: stewards.flatMap(schedulesOf),
        events: stewards.flatMap((agent) =>
          triggersOf(agent).flatMap((it) => (it.type === 'event' ? `${agent.projectId}/${it.event}` : [])),
        ),
      };
    }),

    fireEvent: rpc('runner', z.object({ event: z.custom<Event>(Boolean) }), ({ event }, { cluster }) =>
      done(fireEvent(context, cluster, event)),
    ),

    fireSchedule: rpc(
      'runner',
      z.object({ projectId: field.reference, name: field.reference, tick: z.string() }),
      async ({ projectId, name, tick }, { cluster }) => ({
        wanted: await fireSchedule(store, { cluster, projectId }, name, tick),
      }),
    ),

    admitRuns: rpc('runner', z.object({ projectId: field.reference.optional() }), (input, { cluster }) =>
      done(admitRuns(context, cluster, input.projectId)),
    ),

    listOpenRuns: rpc('runner', z.object({ runId: z.string().optional() }), async (input, { cluster }) => ({
      runs: await store.runs
        .find(
          { cluster, _id: input.runId, status: { $in: ['running', 'waiting'] } },
          { projection: summaryProjection },
        )
        .map(toAttempt)
        .toArray(),
    })),

    loadRun: rpc('runner', ofRun, ({ run }, { cluster }) => loadRun(context, cluster, run)),

    openRunSession: rpc('runner', ofRun, async ({ run }, { cluster }) => {
      const session = await openRunSession(context, cluster, run);
      return session ? { session: forRunner(session), token: mint.reveal(session) } : {};
    }),

    recordStep: rpc('runner', z.custom<RecordStepRequest>(), (request, { cluster }) =>
      done(recordStep(store, cluster, request)),
    ),

    getOutcome: rpc('runner', ofRun, async ({ run }, { cluster }) => ({
      report: (await readAttempt(store, cluster, run)).run.outcome,
    })),

    recordFindings: rpc(
      'runner',
      ofRun.extend({ findings: z.array(z.custom<Finding>()) }),
      (input, { cluster }) => done(recordFindings(store, cluster, input.run, input.findings)),
    ),

    finishRun: rpc(
      'runner',
      ofRun.extend({
        status: field.oneOf(['completed', 'failed', 'cancelled', 'waiting']),
        summary: z
          .string()
          .transform((text) => text.slice(0, limits.note))
          .optional(),
        taskId: field.reference.optional(),
        checkedCommit: field.commitId.optional(),
      }),
      ({ run, ...result }, { cluster }) => done(endRuns(store, inAttempt(cluster, run), result)),
    ),

    reportRunner: rpc(
      'runner',
      z.object({ runner: z.custom<Runner>(), leaving: z.boolean() }),
      (input, { cluster }) => done(reportRunner(store, cluster, present(input.runner), input.leaving)),
    ),

    listRunners: rpc('runner', nothing, async (_, { cluster }) => ({
      runners: await liveRunners(store, cluster),
    })),
  });
}
