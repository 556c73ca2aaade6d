import { randomUUID } from 'node:crypto';
import { limits, NotFoundError, present } from '@steward/api';
import { GuidanceServiceDefinition } from '@steward/api/internal/memory/v1/guidance';
import { MemoryServiceDefinition } from '@steward/api/memory/v1/memory';
import type { Task } from '@steward/api/task/v1/task';
import {
  asAgentIn,
  endpoint,
  field,
  hasRole,
  readPage,
  requestKey,
  rpc,
  scopeOf,
  type Caller,
  type Endpoint,
} from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { saveMemories, updateMemory } from './edit';
import { lessonsOf } from './feedback';
import { memoryFields, tidy } from './fields';
import { guidanceFor } from './guidance/guidance';
import { inUse, toMemory } from './memory';
import type { Embeddings } from './models/embeddings';
import type { ModelEndpoint } from './models/endpoint';
import { searchStatus } from './models/rpc';
import type { OpenIndex } from './search/indexes';
import { search } from './search/search';
import type { Store } from './store';
import { audit } from './upkeep/audit';
import { synthesize } from './upkeep/synthesis';
import { exportMemories } from './yaml/export';
import type { importer } from './yaml/imports';

interface Parts extends Context {
  store: Store;
  openIndex: OpenIndex;
  imports: ReturnType<typeof importer>;
  embeddings: Embeddings | undefined;
  chat: ModelEndpoint | undefined;
}

const GUIDANCE_BUDGET = 6000;
const { requestId } = field;
const inProject = z.object({ project: field.projectReference });
const filtered = inProject.extend({
  kinds: field.list(memoryFields.kind, 20),
  statuses: field.list(memoryFields.status, 20),
});

const saving = inProject.extend({
  ...z.object(memoryFields).omit({ status: true }).partial({ importance: true }).shape,
  taskId: field.reference.optional(),
  requestId,
});

const searching = filtered
  .extend({
    query: field.text(limits.note).transform((query) => tidy(query).trim()),
    scopePath: memoryFields.scopePath.optional(),
    limit: field.integer(1, limits.pageSize).default(10),
    pageToken: field.offset,
  })
  .refine(({ query, scopePath }) => query !== '' || scopePath !== undefined, {
    path: ['query'],
    error: 'must not be empty, unless a scope is given',
  });

/** A memory's id is made from its request, so a request without an id is given one. */
const keyOf = (caller: Caller, action: string, id: string | undefined) =>
  requestKey(caller, action, id) ?? randomUUID();

export function guidanceEndpoint(parts: Pick<Parts, 'store' | 'openIndex' | 'embeddings'>): Endpoint {
  return endpoint(GuidanceServiceDefinition, {
    guideTask: rpc('service', z.object({ task: z.custom<Task>(Boolean) }), async ({ task }, { cluster }) => {
      const guidance = await guidanceFor(parts, cluster, task, GUIDANCE_BUDGET);
      return { text: guidance.text, guidance };
    }),
  });
}

export function memoryEndpoint(parts: Parts): Endpoint {
  const { runtime, store, openIndex, imports, embeddings, chat } = parts;
  const taskOf = async (cluster: string, id: string) =>
    present((await runtime.peers(cluster).tasks.getTask({ id })).task);

  return endpoint(MemoryServiceDefinition, {
    saveMemory: rpc('agent', saving, async ({ project: reference, requestId, ...proposal }, call) => {
      const project = await scopeOf(parts, call, reference);
      const { taskId } = proposal;
      if (taskId && (await taskOf(call.cluster, taskId)).projectId !== project.projectId)
        throw new NotFoundError(`taskId names ${taskId}, which belongs to another project`, {
          field: 'taskId',
        });
      const author = await asAgentIn(parts, call, project.projectId);
      const saved = await saveMemories(store, project, author, keyOf(call, 'save', requestId), [proposal]);
      return { memory: toMemory(present(saved[0])) };
    }),

    getMemory: rpc('reader', z.object({ id: field.reference }), async ({ id }, { cluster }) => ({
      memory: toMemory(await store.get(cluster, id)),
    })),

    updateMemory: rpc(
      'agent',
      z.object(memoryFields).partial().extend({ id: field.reference, requestId }),
      async ({ id, requestId, ...changes }, call) => ({
        memory: toMemory(await updateMemory(store, call, keyOf(call, 'update', requestId), id, changes)),
      }),
    ),

    listMemories: rpc(
      'reader',
      filtered.extend({ flagged: z.boolean(), pageSize: field.pageSize, pageToken: field.text(200) }),
      async ({ project, kinds, statuses, flagged, pageSize, pageToken }, call) => {
        const cursor = store.find(await scopeOf(parts, call, project), {
          ...(kinds.length > 0 && { kind: { $in: kinds } }),
          ...(statuses.length > 0 && { status: { $in: statuses } }),
          ...(flagged && { 'flags.0': { $exists: true } }),
          ...(pageToken && { rank: { $lt: pageToken } }),
        });
        const { records, nextPageToken } = await readPage(cursor.sort({ rank: -1 }), pageSize);
        return { memories: records.map(toMemory), nextPageToken };
      },
    ),

    searchMemories: rpc('reader', searching, async ({ project, statuses, pageToken, ...rest }, call) => {
      const index = await openIndex(await scopeOf(parts, call, project));
      return search(store, index, embeddings, {
        ...rest,
        offset: pageToken,
        statuses: statuses.length > 0 ? statuses : inUse,
        withSecrets: hasRole(call, 'operator') && !call.sessionId,
      });
    }),

    getSearchStatus: rpc('reader', z.object({}), async (_, { cluster }) => ({
      status: await searchStatus(store, embeddings, cluster),
    })),

    getGuidance: rpc(
      'reader',
      z.object({ taskId: field.reference, budget: field.integer(0, 100_000).default(GUIDANCE_BUDGET) }),
      async ({ taskId, budget }, { cluster }) => {
        return { guidance: await guidanceFor(parts, cluster, await taskOf(cluster, taskId), budget) };
      },
    ),

    // No claim is asked for: feedback comes after the release, and proposes no more than SaveMemory could.
    submitFeedback: rpc(
      'agent',
      z.object({
        taskId: field.reference,
        learnedForAgents: field.requiredText(limits.description),
        requestId,
      }),
      async ({ taskId, learnedForAgents, requestId }, call) => {
        const task = await taskOf(call.cluster, taskId);
        const project = { cluster: call.cluster, projectId: task.projectId };
        const lessons = lessonsOf(tidy(learnedForAgents), task);
        const saved = await saveMemories(
          store,
          project,
          await asAgentIn(parts, call, task.projectId),
          keyOf(call, `feedback/${task.id}`, requestId),
          lessons,
        );
        return { memories: saved.map(toMemory) };
      },
    ),

    importMemories: rpc(
      'agent',
      inProject.extend({ yaml: z.string(), requestId }),
      async ({ project: reference, yaml, requestId }, call) => {
        const project = await scopeOf(parts, call, reference);
        const author = await asAgentIn(parts, call, project.projectId);
        return imports.run(project, author, keyOf(call, 'import', requestId), yaml);
      },
    ),

    exportMemories: rpc('reader', inProject, async function* ({ project }, call) {
      const records = store.find(await scopeOf(parts, call, project)).sort({ rank: 1 });
      for await (const yaml of exportMemories(records)) yield { yaml };
    }),

    auditMemories: rpc(['operator', 'runner'], inProject, async ({ project }, call) =>
      audit(store, await scopeOf(parts, call, project), runtime.peers(call.cluster), parts),
    ),

    synthesizeMemories: rpc(['operator', 'runner'], inProject, async ({ project }, call) =>
      synthesize(store, await scopeOf(parts, call, project), chat),
    ),
  });
}
