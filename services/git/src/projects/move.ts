import { AlreadyExistsError, InvalidInputError, UnavailableError } from '@steward/api';
import { newEvent, type Cipher } from '@steward/service';
import { isAncestor } from '../mirror/refs';
import { partsOf, type Address } from '../origin/address';
import { readCloneSettings } from '../origin/clone-settings';
import { listOrigin } from '../origin/listing';
import { FETCH, reachOrigin } from '../origin/origin';
import { gitLoginOf } from '../secrets/login';
import { FORGE_APP_ID, FORGE_APP_KEY, FORGE_SSH_KEY, FORGE_TOKEN, withValue } from '../secrets/vault';
import type { Store } from '../store';
import type { ProjectRecord } from './project';
import type { Context, Repository } from './repositories';

export type Login = Address & { sshKey?: string };

const NEEDS_TOKEN =
  '\nA stored token is not sent to another host. Give a new one with the address, as in "steward project set --origin <URL> --origin-token-file <file>".';

export async function findByOrigin(
  store: Store,
  cluster: string,
  origin: string,
): Promise<ProjectRecord | undefined> {
  const plain = (url: string) => (url.startsWith('/') ? url : url.replace(/(\.git)?\/*$/, ''));
  return (await store.inCluster(cluster)).find((project) => plain(project.origin) === plain(origin));
}

export function withLogin(
  cipher: Cipher,
  project: ProjectRecord,
  { user, token, sshKey }: Login,
): ProjectRecord {
  let result: ProjectRecord = { ...project, originUser: user ?? project.originUser };
  for (const [name, value] of Object.entries({ [FORGE_TOKEN]: token, [FORGE_SSH_KEY]: sshKey })) {
    if (value) result = withValue(cipher, result, { kind: 'secret', name, purposes: ['forge'] }, value);
  }
  return result;
}

/** Points a project at its repository's new address. The old one is not asked, since it may be gone. */
export async function moveOrigin(
  context: Context,
  project: ProjectRecord,
  to: Login,
  target: string,
): Promise<void> {
  const { store, cipher, repositories } = context;
  const { _id, cluster } = project;
  if (to.origin === project.origin) return;
  const repository = await repositories.open(project);
  await requireFree(store, project, to);
  await requireSameHistory(context, repository, movedTo(cipher, project, to), target);

  // No fetch or landing is under way while the address and the login change.
  await repository.exclusively(() =>
    store.lock(async () => {
      await requireFree(store, project, to);
      const { origin, originUser, sealed } = movedTo(cipher, await store.find(cluster, _id), to);
      await store.write((projects) =>
        projects.updateOne(
          { _id },
          {
            $set: { origin, originUser, sealed },
            ...(originUser === undefined && { $unset: { originUser: '' } }),
            $push: { outbox: newEvent('project_changed', { cluster, projectId: _id }) },
          },
        ),
      );
      repository.url = origin;
      await repository.readClone();
    }),
  );
  await Promise.all([store.announce(), repository.fetch()]);
}

async function requireFree(store: Store, { _id, cluster }: ProjectRecord, to: Login): Promise<void> {
  const other = await findByOrigin(store, cluster, to.origin);
  if (!other || other._id === _id) return;
  throw new AlreadyExistsError(`${to.origin} is the origin of the project ${other.settings.name}.`, {
    field: 'origin',
  });
}

/** A stored token or App is for the host that it was given for. It is never sent to another, nor newly in the clear. */
function movedTo(cipher: Cipher, project: ProjectRecord, to: Login): ProjectRecord {
  const [from, next] = [partsOf(project.origin), partsOf(to.origin)];
  const keepsLogin = from.host === next.host && (next.scheme !== 'http' || from.scheme === 'http');
  const sealed = project.sealed.filter(
    ({ kind, name }) => kind !== 'secret' || ![FORGE_TOKEN, FORGE_APP_ID, FORGE_APP_KEY].includes(name),
  );
  return withLogin(
    cipher,
    { ...project, origin: to.origin, ...(!keepsLogin && { originUser: undefined, sealed }) },
    to,
  );
}

/** Otherwise a mistyped address, or a copy that is out of date, would take landed work off the target. */
async function requireSameHistory(
  context: Context,
  repository: Repository,
  moved: ProjectRecord,
  target: string,
) {
  const { origin: url, path, settings } = moved;
  const { mirror } = repository;
  const refuse = (message: string) => new InvalidInputError(message, { field: 'origin' });
  const access = {
    ...(await gitLoginOf(context.runtime.config, context.cipher, moved)),
    clone: await readCloneSettings(path, url),
  };
  const run = async (args: string[]) =>
    reachOrigin(mirror, { url, ...access }, args).catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
      throw refuse(`${error.message}${access.token || !url.startsWith('http') ? '' : NEEDS_TOKEN}`);
    });
  const tip = (await listOrigin({ url, run })).branches.get(target);
  if (!tip) throw refuse(`${url} has no branch called "${target}". Push it there, or give --target too.`);
  await run([...FETCH, url, tip]);
  const last = (repository.tips().get(target) ?? repository.tips().get(settings.target))?.commit;
  if (last && !(await isAncestor(mirror, last, tip))) {
    throw refuse(
      `${target} at ${url} lacks the commit ${last.slice(0, 12)}, which the project's target is at. Push that there first. For another repository, run "steward init <URL>".`,
    );
  }
}
