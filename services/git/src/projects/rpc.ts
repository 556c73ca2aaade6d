import { ProjectServiceDefinition } from '@steward/api/git/v1/project';
import { STATES } from '@steward/dead-code';
import { endpoint, field, rpc, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { getStaleIssues } from '../issues/stale';
import { locateOrigin } from '../origin/source';
import { checkAppSecret } from '../secrets/login';
import {
  findValue,
  ofKind,
  purposes,
  secretValue,
  variableName,
  withoutValue,
  withValue,
} from '../secrets/vault';
import { listCleanupRows } from '../tree/ledger';
import { deleteBranch, listBranches } from '../work/listing';
import { checkProject } from './check';
import { createProject } from './create';
import { toProject } from './project';
import { removeProject } from './remove';
import type { Context } from './repositories';
import { identity, settingsChange } from './settings';
import { changeProject, updateProject } from './update';

const inProject = z.object({ project: field.projectReference });

const creation = z.object({
  source: field.requiredText(4096),
  settings: settingsChange,
  originToken: secretValue.optional(),
  originSshKey: secretValue.optional(),
  // Git allows names that a committer's setting does not, and the caller did not ask for this one.
  caller: z.object({ name: identity, email: identity }).optional().catch(undefined),
});

const update = inProject
  .extend(creation.pick({ settings: true, originToken: true, originSshKey: true }).shape)
  .refine(({ settings, originToken, originSshKey }) => settings.origin ?? !(originToken ?? originSshKey), {
    path: ['origin'],
    error:
      'must be given with a login for it. To change only the login, set the secret FORGE_TOKEN or FORGE_SSH_KEY',
  });

const newSecret = inProject.extend({
  name: variableName,
  value: secretValue,
  purposes: field.list(field.oneOf(purposes), 10).min(1, `must name at least one of ${purposes.join(', ')}`),
});

export function projectEndpoint(context: Context): Endpoint {
  const { store, cipher } = context;
  const find = ({ project }: { project: string }, { cluster }: Call) => store.find(cluster, project);

  return endpoint(ProjectServiceDefinition, {
    createProject: rpc('operator', creation, async (input, { cluster, signal }) => {
      const { project, ...outcome } = await createProject(context, cluster, input, signal);
      return { ...outcome, project: toProject(project) };
    }),

    getProject: rpc(['reader', 'runner'], inProject, async (input, call) => ({
      project: toProject(await find(input, call)),
    })),

    listProjects: rpc(['reader', 'runner'], z.object({}), async (_, { cluster }) => ({
      projects: (await store.inCluster(cluster)).map(toProject),
    })),

    updateProject: rpc(
      'operator',
      update,
      async ({ settings, originToken, originSshKey, ...input }, call) => {
        const project = await find(input, call);
        const to = settings.origin === undefined ? undefined : await locateOrigin(settings.origin);
        const login = to && { ...to, token: originToken?.trim() ?? to.token, sshKey: originSshKey };
        return { project: toProject(await updateProject(context, project, settings, login)) };
      },
    ),

    removeProject: rpc(
      'operator',
      z.object({ project: field.reference, force: z.boolean(), dryRun: z.boolean() }),
      async (input, call) => removeProject(context, await find(input, call), input),
    ),

    checkProject: rpc('operator', inProject, async (input, call) =>
      checkProject(context, await find(input, call), call.signal),
    ),

    setSecret: rpc('operator', newSecret, async (input, call) => {
      checkAppSecret(input);
      const secret = { kind: 'secret' as const, name: input.name, purposes: [...new Set(input.purposes)] };
      const changed = await changeProject(store, await find(input, call), (project) =>
        withValue(cipher, project, secret, input.value),
      );
      return { secret: findValue(changed, 'secret', input.name) };
    }),

    listSecrets: rpc('reader', inProject, async (input, call) => ({
      secrets: ofKind(await find(input, call), 'secret'),
    })),

    removeSecret: rpc('operator', inProject.extend({ name: field.reference }), async (input, call) => {
      const project = await find(input, call);
      const secret = findValue(project, 'secret', input.name);
      await changeProject(store, project, (current) => withoutValue(current, 'secret', input.name));
      return { secret };
    }),

    listCleanupRows: rpc(
      'reader',
      inProject.extend({
        states: z.array(field.oneOf(STATES)),
        pageSize: field.pageSize,
        pageToken: field.offset,
      }),
      async (input, call) => listCleanupRows(context, await find(input, call), input),
    ),

    getStaleIssues: rpc(
      'reader',
      inProject.extend({
        days: field.integer(0, 36_500).default(60),
        exceptLabels: field.list(field.text(200), 100),
      }),
      async (input, call) => getStaleIssues(context, await find(input, call), input),
    ),

    listBranches: rpc(['reader', 'runner'], inProject, async (input, call) => ({
      branches: await listBranches(context, await find(input, call)),
    })),

    deleteBranch: rpc(
      ['agent', 'runner'],
      inProject.extend({ name: field.branchName }),
      async (input, call) => ({
        branch: await deleteBranch(context, await find(input, call), input.name, call),
      }),
    ),
  });
}
