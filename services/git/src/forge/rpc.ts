import { limits } from '@steward/api';
import { ForgeServiceDefinition } from '@steward/api/internal/git/v1/forge';
import { RateLimitedError } from '@steward/forge';
import { endpoint, field, rpc, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { createMutex, type Mutex } from '../mirror/mutex';
import { branchOnOrigin } from '../origin/listing';
import type { Context } from '../projects/repositories';
import { mergeOwnPull } from '../pulls/merge';
import { sceneOf, siteOf } from '../pulls/scene';
import { vetLanding } from '../pulls/vet';
import { rethrowAsUnavailable } from './connections';
import { findPullRequest, followPullRequest, inspectPullRequest } from './follow';

const { branchName, commitId, reference } = field;
const proposed = z.object({
  projectId: reference,
  target: branchName,
  proposal: z.object({
    branch: branchName,
    tips: z.array(commitId),
    number: z.number().optional(),
    title: z.string(),
    body: z.string(),
  }),
});
const offer = proposed.extend({
  base: commitId,
  tip: commitId,
  tree: commitId,
  changes: z.array(
    z.object({
      taskId: reference,
      rootId: reference,
      candidate: commitId,
      approvedSecrets: z.array(z.string()),
    }),
  ),
  needsChecks: z.boolean(),
  merge: z.boolean(),
});

function asRateLimit(error: unknown) {
  if (!(error instanceof RateLimitedError)) throw error;
  return {
    outcome: 'rate_limited',
    detail: `the forge's rate limit to end, at ${error.until.toISOString()}`,
  };
}

export function forgeEndpoint(context: Context): Endpoint {
  const { store, repositories, forges, cleanup } = context;
  const locks = new Map<string, Mutex>();

  /** One call at a time for a project, so that a repeat sees what the call that it repeats has done. */
  function serially<T>(projectId: string, { signal }: Call, work: () => Promise<T>): Promise<T> {
    const lock = locks.get(projectId) ?? createMutex();
    locks.set(projectId, lock);
    return lock(() => {
      signal.throwIfAborted();
      return work().catch(rethrowAsUnavailable);
    });
  }

  return endpoint(ForgeServiceDefinition, {
    followPullRequest: rpc('runner', offer, (input, call) =>
      serially(input.projectId, call, async () => {
        const project = await store.find(call.cluster, input.projectId);
        try {
          const [repository, forge] = [await repositories.open(project), await forges(project)];
          return await followPullRequest(
            repository,
            forge,
            input,
            async () => {
              const [method] = await forge.mergeMethods(input.target, project.settings.strategy !== 'merge');
              repository.squashedTargets[method === 'squash' ? 'add' : 'delete'](input.target);
              return method === 'squash';
            },
            () =>
              vetLanding(context, project, { base: input.base, candidates: input.changes, proposed: true }),
          );
        } catch (error) {
          return asRateLimit(error);
        }
      }),
    ),

    mergeOwnPullRequest: rpc(
      'runner',
      z.object({ offer: offer.omit({ proposal: true }) }),
      ({ offer: own }, call) =>
        serially(own.projectId, call, async () => {
          const scene = await sceneOf(await siteOf(context, await store.find(call.cluster, own.projectId)));
          return { standing: await scene.watch.lock(() => mergeOwnPull(scene, own)).catch(asRateLimit) };
        }),
    ),

    inspectPullRequest: rpc('runner', proposed, ({ projectId, target, proposal }, call) =>
      serially(projectId, call, async () => {
        const project = await store.find(call.cluster, projectId);
        const [origin, forge] = [await repositories.open(project), await forges(project)];
        return { standing: await inspectPullRequest(origin, forge, target, proposal) };
      }),
    ),

    dropPullRequest: rpc(
      'runner',
      proposed.extend({ comment: field.text(limits.description) }),
      ({ projectId, target, proposal, comment }, call) =>
        serially(projectId, call, async () => {
          const project = await store.find(call.cluster, projectId);
          const forge = await forges(project);
          const pull = await findPullRequest(forge, target, proposal);
          const origin = await repositories.open(project);
          if (pull?.state === 'open') await forge.close(pull.number, (await origin.scanner()).mask(comment));
          const commit = await branchOnOrigin(origin, proposal.branch);
          if (commit && proposal.tips.includes(commit))
            await cleanup.request(project, [{ name: proposal.branch, commit }]);
          return {};
        }),
    ),
  });
}
