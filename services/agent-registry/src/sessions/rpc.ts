import { limits } from '@steward/api';
import { SessionServiceDefinition } from '@steward/api/agent_registry/v1/session';
import { allOf, endpoint, field, readPage, rpc, scopeOf, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { namedAgent, oneAgent } from '../agents/rpc';
import { byId, inProject } from '../calls';
import type { Context } from '../context';
import { getById } from '../queries';
import { requestSession, stopAgent } from './control';
import { answerRequest, pendingRequests } from './permissions';
import { toSession, type SessionRecord } from './session';
import { readTranscript } from './transcript';

export function sessionEndpoint(context: Context): Endpoint {
  const { store } = context;
  return endpoint(SessionServiceDefinition, {
    startSession: rpc(
      'operator',
      oneAgent
        .extend({
          mode: field.oneOf(['interactive', 'headless']).default('interactive'),
          initialPrompt: field.requiredText(limits.description).optional(),
          workingDirectory: field.text(4096).startsWith('/', 'must be an absolute path').optional(),
          requestId: field.requestId,
        })
        .refine(({ mode, initialPrompt }) => mode === 'interactive' || initialPrompt, {
          path: ['initialPrompt'],
          error: 'must be given for a headless session',
        }),
      async ({ mode, initialPrompt, workingDirectory, requestId, ...named }, call) => {
        const agent = await namedAgent(context, named, call);
        const request = requestId && `${call.tokenId}/${agent._id}/${requestId}`;
        const wanted = { kind: mode, initialPrompt, workingDirectory, request };
        return { session: toSession(await requestSession(context, agent, wanted)) };
      },
    ),

    stopAgent: rpc('operator', oneAgent, async (input, call) => ({
      sessions: (await stopAgent(context, await namedAgent(context, input, call))).map(toSession),
    })),

    getSession: rpc('reader', byId, async ({ id }, { cluster }) => ({
      session: toSession(await getById(store.sessions, 'session', cluster, id)),
    })),

    listSessions: rpc(
      'reader',
      inProject.extend({
        agent: field.reference.optional(),
        taskId: field.reference.optional(),
        running: z.boolean(),
        pageSize: field.pageSize,
        pageToken: field.text(200),
      }),
      async ({ project, agent, taskId, running, pageSize, pageToken }, call) => {
        const filter = allOf<SessionRecord>(
          await scopeOf(context, call, project),
          { agent, taskId, rank: { $gt: pageToken } },
          // A slot that dispatch reserved and found no task for was never a session.
          running
            ? { running }
            : { $or: [{ running: true }, { generation: { $gt: 0 } }, { note: { $exists: true } }] },
        );
        const found = store.sessions.find(filter).sort({ rank: 1 });
        const { records, nextPageToken } = await readPage(found, pageSize);
        return { sessions: records.map(toSession), nextPageToken };
      },
    ),

    readTranscript: rpc(
      'reader',
      z.object({
        sessionId: field.reference,
        follow: z.boolean(),
        after: field.integer(0, Number.MAX_SAFE_INTEGER),
        last: field.integer(1, Number.MAX_SAFE_INTEGER).optional(),
        before: field.integer(0, Number.MAX_SAFE_INTEGER).optional(),
      }),
      (input, { cluster, signal }) => readTranscript(store, cluster, input, signal),
    ),

    listPermissionRequests: rpc('reader', inProject, async ({ project }, call) => ({
      requests: await pendingRequests(store, await scopeOf(context, call, project)),
    })),

    answerPermissionRequest: rpc(
      'operator',
      byId.extend({ allow: z.boolean() }),
      async ({ id, allow }, call) => ({ request: await answerRequest(store, call, id, allow) }),
    ),
  });
}
