import { limits, present } from '@steward/api';
import { MirrorServiceDefinition } from '@steward/api/internal/git/v1/mirror';
import { PROMPT_FOLDERS } from '@steward/prompts';
import { endpoint, field, rpc, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { dropWorkRefs } from './mirror/maintenance';
import { callOffMove, land } from './origin/land';
import { matchesAny } from './origin/long-lived';
import { keepBranchOf, toProject } from './projects/project';
import type { Context } from './projects/repositories';
import { chainSettingsOf, noteTarget } from './projects/update';
import { pinSubmitted } from './pulls/pin';
import { siteOf } from './pulls/scene';
import { vetLanding } from './pulls/vet';
import { gateDigest, runSettings } from './secrets/run-settings';
import { versionOf } from './tree/files';
import { deleteTaskBranches, syncTaskBranch } from './work/branches';
import { inspectWork } from './work/offers';

const MOST_CHANGES = 10_000;
const { branchName, commitId } = field;

const taskId = z.string().regex(/^[\w-]{1,64}$/, 'must be the id of a task');
const inProject = z.object({ projectId: field.reference });
const onTarget = inProject.extend({ target: branchName });
const claim = onTarget.extend({
  taskId,
  fence: field.integer(0, 2 ** 31),
  fallbackCommit: commitId.optional(),
});
const change = z.object({
  taskId,
  commit: commitId,
  message: field.text(2 * limits.description),
  timeMs: field.integer(0, Number.MAX_SAFE_INTEGER),
  commitMessage: field.text(limits.description).optional(),
  branch: z.string(),
  rebuilds: field.integer(0, 2 ** 31),
  isFix: z.boolean(),
  inert: z.boolean().optional(),
  approvedSecrets: z.array(z.string()),
  mergeParent: commitId.optional(),
});
const move = onTarget.extend({
  base: commitId,
  tip: commitId,
  tree: commitId,
  keepInMirror: z.boolean(),
  approvedSecrets: z.array(z.string()),
  candidates: z.array(z.object({ taskId, candidate: commitId })),
});
const landedBranches = inProject.extend({
  branches: field.list(z.object({ name: branchName, commit: commitId, onOrigin: z.boolean() }), MOST_CHANGES),
  keep: z.array(z.string()),
});

export function mirrorEndpoint(context: Context): Endpoint {
  const { cleanup, runtime, store, cipher, repositories } = context;

  async function open({ projectId }: { projectId: string }, { cluster }: Call) {
    const project = await store.find(cluster, projectId);
    return { project, repository: await repositories.open(project) };
  }

  async function startOn(target: string, projectId: string, call: Call) {
    const { project, repository } = await open({ projectId }, call);
    const { commit: tip } = await repository.resolve(target);
    await noteTarget(store, project, target);
    const { commit } = await repository.resolve(project.settings.target);
    return { tip, promptsVersion: await versionOf(repository.mirror, commit, PROMPT_FOLDERS) };
  }

  async function deleteLanded(input: z.output<typeof landedBranches>, call: Call): Promise<void> {
    const { project, repository } = await open(input, call);
    if (!project.settings.deleteBranch) return;
    const globs = keepBranchOf(project.settings);
    const branches = input.branches.filter(
      ({ name }) => !input.keep.includes(name) && !matchesAny(globs, name),
    );
    const inMirror = branches.filter(({ onOrigin }) => !onOrigin);
    const onOrigin = branches.filter((branch) => branch.onOrigin);
    await Promise.all([deleteTaskBranches(repository.mirror, inMirror), cleanup.request(project, onOrigin)]);
  }

  return endpoint(MirrorServiceDefinition, {
    listClusters: rpc('runner', z.object({}), async () => ({ clusters: await store.clusters() })),

    listRemovedProjects: rpc('runner', z.object({}), async (_, { cluster }) => ({
      projects: await store.removals
        .find({ cluster })
        .map(({ _id: id, force }) => ({ id, force }))
        .toArray(),
    })),

    getRunSettings: rpc(
      'runner',
      inProject.extend({
        purpose: field.oneOf(['gate', 'agent', 'playbook']),
        target: branchName.optional(),
        untrusted: z.boolean(),
      }),
      async ({ projectId, purpose, target, untrusted }, call) => {
        // A session that is given no tip asks ResolveTarget, and so learns why.
        const start = target && (await startOn(target, projectId, call).catch(() => undefined));
        return {
          ...runSettings(cipher, await store.find(call.cluster, projectId), purpose, untrusted),
          ...start,
        };
      },
    ),

    resolveTarget: rpc('runner', onTarget.extend({ fetch: z.boolean() }), async (input, call) => {
      const { project, repository } = await open(input, call);
      if (input.fetch) await repository.fetch();
      const tip = await repository.resolve(input.target);
      await noteTarget(store, project, input.target);
      return {
        ...tip,
        gateDigest: gateDigest(project),
        project: toProject(project),
        forgeSquashes:
          project.settings.land === 'pull-request' && repository.squashedTargets.has(input.target),
      };
    }),

    pinBranches: rpc(
      'service',
      onTarget.extend({ branches: field.list(z.string(), limits.submittedBranches), anyTarget: z.boolean() }),
      async ({ projectId, target, branches, anyTarget }, { cluster }) => {
        const site = await siteOf(context, await store.find(cluster, projectId));
        return { works: await pinSubmitted(site, target, branches, anyTarget) };
      },
    ),

    inspectWork: rpc('service', claim, async (input, call) => {
      const { repository } = await open(input, call);
      return { work: await inspectWork(repository.mirror, await repository.resolve(input.target), input) };
    }),

    dropSessionRefs: rpc(
      'runner',
      inProject.extend({
        sessionId: z.string().regex(/^s-\w+$/, "must be a session's id"),
        commit: commitId,
      }),
      async (input, call) => {
        const { mirror } = (await open(input, call)).repository;
        await dropWorkRefs(mirror, (id) => id === input.sessionId, [input.commit]);
        return {};
      },
    ),

    syncBranch: rpc(
      'service',
      inProject.extend({ taskId, branch: z.string(), commit: commitId.or(z.literal('')) }),
      async (input, call) => {
        const { tasks } = runtime.peers(call.cluster);
        const readTask = async () => present((await tasks.getTask({ id: input.taskId })).task);
        await syncTaskBranch((await open(input, call)).repository.mirror, readTask, input);
        return {};
      },
    ),

    buildChain: rpc(
      'runner',
      inProject.extend({ base: commitId, changes: field.list(change, MOST_CHANGES), squash: z.boolean() }),
      async (input, call) => {
        const { project, repository } = await open(input, call);
        const settings = chainSettingsOf({
          ...project.settings,
          ...(input.squash && { strategy: 'squash' }),
        });
        return { links: await repository.buildChain(settings, input.base, input.changes) };
      },
    ),

    land: rpc('runner', move.extend({ thenDelete: landedBranches.optional() }), async (input, call) => {
      const { project, repository } = await open(input, call);
      const objection = input.keepInMirror ? undefined : await vetLanding(context, project, input);
      const result = await (objection
        ? callOffMove(repository, input, objection)
        : land(repository, input, call.signal));
      if (result.outcome === 'landed' && !input.keepInMirror && input.thenDelete) {
        await deleteLanded(input.thenDelete, call).catch((err: unknown) =>
          runtime.log.warn({ err, projectId: input.projectId }, 'landed branches were not deleted'),
        );
      }
      return result;
    }),

    deleteLandedBranches: rpc('runner', landedBranches, async (input, call) => {
      await deleteLanded(input, call);
      return {};
    }),
  });
}
