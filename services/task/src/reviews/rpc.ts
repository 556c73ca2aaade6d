import { limits } from '@steward/api';
import { ReviewServiceDefinition } from '@steward/api/task/v1/review';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { actorOf, type Context } from '../context';
import { reviewedCommit } from '../tasks/fields';
import { toTask } from '../tasks/task';
import { findShown, readDiff } from './diff';
import { rejectTask } from './reject';
import { revertTask } from './revert';

const byId = z.object({ id: field.reference });
const path = field.requiredText(4096);
const comments = field
  .list(
    z.object({
      path,
      line: field.integer(1, 2 ** 31),
      removed: z.boolean(),
      text: field.requiredText(limits.note),
    }),
    limits.comments,
  )
  .refine(
    (all) => all.reduce((sum, { text }) => sum + text.length, 0) <= limits.description,
    `has more than ${limits.description} characters in all`,
  );

export function reviewEndpoint(context: Context): Endpoint {
  return endpoint(ReviewServiceDefinition, {
    readDiff: rpc(
      'reader',
      byId.extend({
        sinceReview: z.boolean(),
        stat: z.boolean(),
        path: path.optional(),
        maxPatchBytes: field.integer(1, limits.patchBytes).default(limits.patchBytes),
      }),
      async function* ({ id, sinceReview, stat, path, maxPatchBytes }, { cluster, name, signal }) {
        const reading = {
          sinceLookOf: sinceReview ? name : undefined,
          paths: path === undefined ? [] : [path],
          maxPatchBytes: stat ? 0 : maxPatchBytes,
        };
        yield* readDiff(context, await findShown(context, cluster, id), reading, signal);
      },
    ),

    rejectTask: rpc(
      'operator',
      byId.extend({
        reason: field.requiredText(limits.note),
        comments,
        commit: reviewedCommit,
        noFix: z.boolean(),
        requestId: field.requestId,
      }),
      async ({ requestId, ...rejection }, call) => ({
        task: toTask(await rejectTask(context, actorOf(call, 'reject', requestId), rejection)),
      }),
    ),

    revertTask: rpc(
      'operator',
      byId.extend({ reason: field.text(limits.note), dryRun: z.boolean() }),
      async (request, call) => {
        const { task, dependants } = await revertTask(context, actorOf(call, 'revert', undefined), request);
        return { task: task && toTask(task), dependants };
      },
    ),
  });
}
