import { InvalidInputError, limits, present } from '@steward/api';
import { ErrorServiceDefinition } from '@steward/api/memory/v1/error';
import {
  asAgentIn,
  endpoint,
  field,
  readPage,
  requestKey,
  requireRole,
  rpc,
  scopeOf,
  type Endpoint,
  type Role,
} from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import {
  errorsOf,
  getError,
  recordError,
  setStatus,
  sources,
  statuses,
  toErrorGroup,
  type ErrorRecord,
} from './groups';
import { investigate } from './investigate';

const byId = z.object({ id: field.reference });
const inProject = z.object({ project: field.projectReference });

export function errorEndpoint(context: Context): Endpoint {
  const { db, findProject, runtime } = context;
  const reply = async (cluster: string, id: string) => ({
    error: toErrorGroup(await getError(db, cluster, id)),
  });

  const change = (
    role: Role,
    action: string,
    apply: (group: ErrorRecord, request?: string) => Promise<void>,
  ) =>
    rpc(role, byId.extend({ requestId: field.requestId }), async ({ id, requestId }, call) => {
      await apply(await getError(db, call.cluster, id), requestKey(call, `${action}/${id}`, requestId));
      return reply(call.cluster, id);
    });

  return endpoint(ErrorServiceDefinition, {
    reportError: rpc(
      ['agent', 'runner'],
      inProject.extend({
        message: field.requiredText(limits.note),
        trace: field.text(limits.description),
        taskId: field.reference.optional(),
        source: field.oneOf(sources).default('agent'),
        requestId: field.requestId,
      }),
      async ({ project, requestId, ...report }, call) => {
        const { cluster, runId } = call;
        if (report.source !== 'agent') requireRole(call, 'operator', `reporting a ${report.source}'s error`);
        const { id: projectId } = await findProject(cluster, project);
        // Our own services must be able to report that the task service is in trouble.
        if (report.taskId && call.role !== 'service') {
          const { task } = await runtime.peers(cluster).tasks.getTask({ id: report.taskId });
          if (present(task).projectId !== projectId)
            throw new InvalidInputError('taskId names a task of another project', { field: 'taskId' });
        }
        const { name: by } = await asAgentIn(context, call, projectId);
        const request = requestKey(call, `report/${projectId}`, requestId);
        return reply(
          cluster,
          await recordError(context, { ...report, cluster, projectId, by, runId }, request),
        );
      },
    ),

    getError: rpc('reader', byId, ({ id }, { cluster }) => reply(cluster, id)),

    listErrors: rpc(
      'reader',
      inProject.extend({
        statuses: field.list(field.oneOf(statuses), 10),
        pageSize: field.pageSize,
        pageToken: field.text(200),
      }),
      async ({ project, statuses: wanted, pageSize, pageToken }, call) => {
        const filter = {
          ...(await scopeOf(context, call, project)),
          ...(wanted.length > 0 && { status: { $in: wanted } }),
          ...(pageToken && { rank: { $lt: pageToken } }),
        };
        const found = errorsOf(db).find(filter, {
          projection: { occurrences: 0, outbox: 0 },
          sort: { rank: -1 },
        });
        const { records, nextPageToken } = await readPage(found, pageSize);
        return { errors: records.map(toErrorGroup), nextPageToken };
      },
    ),

    acknowledgeError: change('operator', 'acknowledge', (group, request) =>
      setStatus(db, group, 'acknowledged', request),
    ),
    resolveError: change('operator', 'resolve', (group, request) =>
      setStatus(db, group, 'resolved', request),
    ),
    investigateError: change('agent', 'investigate', (group, request) =>
      investigate(context, group, request),
    ),
  });
}
