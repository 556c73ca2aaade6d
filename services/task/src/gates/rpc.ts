import { limits } from '@steward/api';
import { GateServiceDefinition } from '@steward/api/internal/task/v1/gate';
import { endpoint, field, readPage, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { listFlakyTests } from '../evidence/flaky-tests';
import { gateEndings } from '../records';
import { finishGate, toGate } from './gate';
import { appendLog, getGate, readLines, readLog } from './log';

const byId = z.object({ id: field.reference });
// What a gate printed must never make its verdict invalid, so it is cut and not refused.
const printed = z.string().transform((text) => text.slice(0, 4096).toWellFormed());
const atMost = <T>(most: number, item: z.ZodType<T>) => z.array(item).transform((all) => all.slice(0, most));
const evidence = z.object({
  tests: atMost(
    100,
    z.object({ name: printed, file: printed, runner: printed, selector: printed, marker: printed }),
  ),
  otherFailure: z.boolean(),
  anyPassed: z.boolean(),
  retestable: z.boolean(),
  suspects: atMost(1000, z.object({ taskId: field.reference, cause: printed, path: printed })),
  changes: atMost(1000, z.object({ taskId: field.reference, paths: atMost(50, printed) })),
});

export function gateHandlers({ store, findProject }: Context) {
  return {
    getGate: rpc(['reader', 'runner'], byId, async ({ id }, { cluster }) => ({
      gate: toGate(await getGate(store, cluster, id)),
    })),

    listGates: rpc(
      'reader',
      z.object({
        project: field.projectReference,
        taskId: field.reference.optional(),
        pageSize: field.pageSize,
        pageToken: field.text(200),
      }),
      async ({ project, taskId, pageSize: size, pageToken }, { cluster }) => {
        const { id: projectId } = await findProject(cluster, project);
        const filter = { projectId, taskIds: taskId, ...(pageToken && { rank: { $lt: pageToken } }) };
        const { records, nextPageToken } = await readPage(store.gates.find(filter).sort({ rank: -1 }), size);
        return { gates: records.map(toGate), nextPageToken };
      },
    ),

    listFlakyTests: rpc(
      'reader',
      z.object({ project: field.projectReference }),
      async ({ project }, { cluster }) => ({
        tests: await listFlakyTests(store, (await findProject(cluster, project)).id),
      }),
    ),

    getGateLogLines: rpc(
      'reader',
      byId.extend({ first: field.integer(0, 2 ** 30), count: field.integer(0, 1000) }),
      (input, { cluster }) => readLines(store, cluster, input),
    ),

    readGateLog: rpc(
      'reader',
      byId.extend({ follow: z.boolean() }),
      async function* ({ id, follow }, { cluster, signal }) {
        for await (const text of readLog(store, cluster, id, follow, signal)) yield { text };
      },
    ),
  };
}

export function gateEndpoint({ store }: Context): Endpoint {
  const optionalText = z.string().transform((text) => text.slice(0, limits.note) || undefined);
  return endpoint(GateServiceDefinition, {
    appendGateLog: rpc(
      'runner',
      z.object({
        gateId: field.reference,
        sequence: field.integer(0, 2 ** 31),
        text: z.string().max(2 ** 20),
      }),
      async (piece, { cluster }) => ({ wanted: await appendLog(store, cluster, piece) }),
    ),

    getGateDetails: rpc('runner', z.object({ gateId: field.reference }), async ({ gateId }, { cluster }) => {
      const gate = await getGate(store, cluster, gateId);
      const { taskIds, linkCommits = [], failedTests: tests = [], startedAt, finishedAt = startedAt } = gate;
      return {
        taskIds,
        linkCommits,
        tests,
        durationMs: +finishedAt - +startedAt,
        excerpt: gate.excerpt ?? '',
      };
    }),

    finishGate: rpc(
      'runner',
      z.object({
        gateId: field.reference,
        status: field.oneOf(gateEndings),
        failure: optionalText,
        excerpt: optionalText,
        refusedHosts: field
          .list(field.text(300), 100)
          .transform((hosts) => (hosts.length > 0 ? hosts : undefined)),
        evidence: evidence.optional(),
      }),
      async ({ gateId, evidence: read, ...result }, { cluster }) => {
        await finishGate(store, cluster, gateId, result, read);
        return {};
      },
    ),
  });
}
