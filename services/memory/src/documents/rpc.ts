import { DocumentServiceDefinition } from '@steward/api/memory/v1/document';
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
} from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { createDocument, findDocument, readVersion, updateDocument } from './documents';
import { documentsOf, toDocument, versionsOf } from './records';
import { searchDocuments } from './search';

const line = (max: number) =>
  field
    .text(max)
    .transform((text) => text.trim())
    .refine((text) => !/\p{Cc}/u.test(text), 'must be one line, without control characters');

const title = line(200).refine(Boolean, 'must not be empty');
const category = line(64).transform((text) => text.normalize().toLowerCase() || 'general');
// With a page that is nearly full, the largest still fits the 4 MiB that gRPC clients accept.
const content = field.text(512 * 1024);
const version = field.integer(1, 2 ** 31).optional();
const inProject = z.object({ project: field.projectReference });
const oneDocument = inProject.extend({ document: field.reference });

export function documentEndpoint(context: Context): Endpoint {
  const { db } = context;

  return endpoint(DocumentServiceDefinition, {
    createDocument: rpc(
      'agent',
      inProject.extend({ title, category, content, requestId: field.requestId }),
      async ({ project, requestId, ...fields }, call) => {
        const scope = await scopeOf(context, call, project);
        const request = requestKey(call, `create-document/${scope.projectId}`, requestId);
        const { name } = await asAgentIn(context, call, scope.projectId);
        return { document: await createDocument(db, scope, fields, { name, request }) };
      },
    ),

    updateDocument: rpc(
      'agent',
      oneDocument.extend({
        ...z.object({ title, category, content, archived: z.boolean() }).partial().shape,
        baseVersion: version,
        requestId: field.requestId,
      }),
      async ({ project, document, requestId, ...changes }, call) => {
        if (changes.archived !== undefined)
          requireRole(call, 'operator', 'archiving or restoring a document');
        const request = requestKey(call, `update-document/${project}/${document}`, requestId);
        const find = async () => {
          const found = await findDocument(context, call.cluster, { project, document });
          return { ...found, editor: (await asAgentIn(context, call, found.projectId)).name };
        };
        return { document: await updateDocument(db, find, changes, request) };
      },
    ),

    getDocument: rpc('reader', oneDocument.extend({ version }), async (input, { cluster }) => {
      const record = await findDocument(context, cluster, input);
      return {
        document: input.version ? await readVersion(db, record._id, input.version) : toDocument(record),
      };
    }),

    listDocuments: rpc(
      'reader',
      inProject.extend({
        withContent: z.boolean(),
        withArchived: z.boolean(),
        pageSize: field.pageSize,
        pageToken: field.text(1000),
      }),
      async ({ project, withContent, withArchived, pageSize, pageToken }, call) => {
        const found = documentsOf(db).find(
          {
            ...(await scopeOf(context, call, project)),
            rank: { $gt: pageToken },
            ...(!withArchived && { archived: false }),
          },
          { sort: { rank: 1 }, projection: withContent ? {} : { content: 0 } },
        );
        const { records, nextPageToken } = await readPage(found, pageSize);
        return { documents: records.map((record) => toDocument(record)), nextPageToken };
      },
    ),

    listDocumentVersions: rpc('reader', oneDocument, async (input, { cluster }) => {
      const record = await findDocument(context, cluster, input);
      const found = versionsOf(db).find(
        { documentId: record._id },
        { sort: { version: 1 }, projection: { content: 0 } },
      );
      return { versions: await found.map((each) => toDocument(record, each)).toArray() };
    }),

    searchDocuments: rpc(
      'reader',
      inProject.extend({
        query: field.requiredText(1000),
        limit: field.integer(1, 100).default(10),
        pageToken: field.offset,
      }),
      async ({ project, query, limit, pageToken: skip }, call) => {
        const { projectId } = await scopeOf(context, call, project);
        return searchDocuments(db, projectId, query.trim(), { limit, skip });
      },
    ),
  });
}
