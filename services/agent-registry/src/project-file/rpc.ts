import { FileSectionServiceDefinition } from '@steward/api/internal/agent_registry/v1/project_file';
import { parseFields } from '@steward/project-file';
import { endpoint, field, inTransaction, rpc, validate, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { done } from '../calls';
import type { Context } from '../context';
import type { Scope } from '../scope';
import { commit, settle } from './commit';
import { plan } from './plan';
import { sections, sectionSchema } from './sections';
import { describe, readState } from './state';

const inProject = z.object({ projectId: field.reference });
const withFile = inProject.extend({ json: z.string(), prune: z.boolean() });
const applyId = field.reference;

export function fileSectionEndpoint(context: Context): Endpoint {
  const read = (scope: Scope) =>
    inTransaction(context.db, (session) => readState(context.store, scope, session));

  return endpoint(FileSectionServiceDefinition, {
    readSections: rpc('service', inProject, async ({ projectId }, { cluster }) => ({
      json: describe(await read({ cluster, projectId })),
      schema: JSON.stringify(sectionSchema()),
    })),

    planSections: rpc('service', withFile, async ({ projectId, json, prune }, { cluster, name }) => {
      const parsed = parseFields(sections, JSON.parse(json));
      if ('issues' in parsed) return parsed;
      const scope = { cluster, projectId };
      const before = await read(scope);
      const { after, issues } = await plan(before, { scope, file: parsed.values, prune, by: name });
      return { before: describe(before), after: describe(after), issues };
    }),

    commitSections: rpc(
      'service',
      withFile.extend({ before: z.string(), applyId, appliedBy: field.reference }),
      ({ projectId, json, prune, before, applyId: id, appliedBy: by }, { cluster }) => {
        const file = validate(sections, JSON.parse(json));
        return done(commit(context, id, { scope: { cluster, projectId }, file, prune, by }, before));
      },
    ),

    settleSections: rpc('service', inProject.extend({ applyId }), async (input, { cluster }) => ({
      committed: await settle(context, { cluster, projectId: input.projectId }, input.applyId),
    })),
  });
}
