import { ConflictServiceDefinition } from '@steward/api/internal/git/v1/conflict';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../projects/repositories';
import { planLockfiles, storeLockfiles } from './lockfiles';

const { commitId } = field;
const inProject = z.object({ projectId: field.reference });
const sides = inProject.extend({ base: commitId, commit: commitId });
const work = z.object({ taskId: field.reference, commit: commitId, earlier: z.array(commitId) });

export function conflictEndpoint({ store, repositories }: Context): Endpoint {
  const open = async (cluster: string, projectId: string) =>
    repositories.open(await store.find(cluster, projectId));

  return endpoint(ConflictServiceDefinition, {
    planLockfiles: rpc('runner', sides, async (input, { cluster }) =>
      planLockfiles((await open(cluster, input.projectId)).mirror, input),
    ),

    storeLockfiles: rpc(
      'runner',
      sides.extend({ contents: z.record(z.string(), z.instanceof(Uint8Array)) }),
      async (input, { cluster }) =>
        storeLockfiles((await open(cluster, input.projectId)).mirror, input, input.contents),
    ),

    forecastConflicts: rpc(
      'service',
      inProject.extend({ target: field.branchName, works: z.array(work) }),
      async ({ projectId, target, works }, { cluster }) => {
        const repository = await open(cluster, projectId);
        return { forecasts: await repository.forecastConflicts(await repository.resolve(target), works) };
      },
    ),
  });
}
