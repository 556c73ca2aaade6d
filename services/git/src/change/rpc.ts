import { limits } from '@steward/api';
import { ChangeServiceDefinition } from '@steward/api/internal/git/v1/change';
import type { FileDiff } from '@steward/api/task/v1/review';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../projects/repositories';
import { chainSettingsOf } from '../projects/update';
import { diff } from './diff';
import { invert } from './invert';
import { findSides } from './sides';

const REPLY_CHARACTERS = 2 ** 19;

const onTarget = z.object({ projectId: field.reference, target: field.branchName });
const version = z.object({ commit: field.commitId, beneath: z.array(field.commitId) });
const landed = z.object({
  isWhole: z.boolean(),
  taskId: field.reference,
  commit: field.commitId,
  base: field.commitId.optional(),
  viaPullRequest: z.boolean(),
});

export function changeEndpoint({ store, repositories }: Context): Endpoint {
  return endpoint(ChangeServiceDefinition, {
    compare: rpc(
      'service',
      onTarget.extend({
        version,
        landed: landed.optional(),
        since: version.optional(),
        renames: z.boolean(),
        paths: z.array(z.string()),
        maxPatchBytes: field.integer(0, limits.patchBytes),
      }),
      async function* (input, { cluster }) {
        const repository = await repositories.open(await store.find(cluster, input.projectId));
        const readTip = async () => (await repository.resolve(input.target)).commit;
        const sides = await findSides(repository.mirror, input, readTip);
        let [files, size]: [FileDiff[], number] = [[], 0];
        for await (const file of diff(await repository.scanner(), sides, input)) {
          files.push(file);
          size += file.path.length + file.patch.length;
          if (size < REPLY_CHARACTERS) continue;
          yield { files };
          [files, size] = [[], 0];
        }
        yield { files };
      },
    ),

    invert: rpc(
      'service',
      onTarget.extend({
        landed,
        title: z.string(),
        reason: z.string(),
        timeMs: field.integer(0, Number.MAX_SAFE_INTEGER),
        revertedBy: field.reference.optional(),
        dryRun: z.boolean(),
      }),
      async (input, { cluster }) => {
        const project = await store.find(cluster, input.projectId);
        const repository = await repositories.open(project);
        // Somebody may have just undone it by hand.
        await repository.fetch();
        const tip = await repository.resolve(input.target);
        return invert(repository.mirror, chainSettingsOf(project.settings), tip, input);
      },
    ),
  });
}
