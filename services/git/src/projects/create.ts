import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { committerIn, type Person } from '@steward/git';
import { newEvent, newId, type Cipher } from '@steward/service';
import { locateSource, type Source } from '../origin/source';
import { withSharedLogin } from '../secrets/login';
import { FORGE_SSH_KEY, FORGE_TOKEN, withValue } from '../secrets/vault';
import { defaults, type ProjectRecord } from './project';
import type { Context } from './repositories';
import { applySettings, type SettingsChange } from './settings';
import { survey } from './survey';
import { changeProject, requireFreeName, requireUntracked, trySigning, updateProject } from './update';

interface Request {
  source: string;
  settings: SettingsChange;
  originToken?: string;
  originSshKey?: string;
  caller?: Person;
}

interface Creation {
  project: ProjectRecord;
  created: boolean;
  notes: string[];
}

type Login = Source & { sshKey?: string };

export async function createProject(
  context: Context,
  cluster: string,
  request: Request,
  signal: AbortSignal,
): Promise<Creation> {
  const { store, cipher } = context;
  const located = await locateSource(request.source);
  const source = {
    ...located,
    token: request.originToken?.trim() ?? located.token,
    sshKey: request.originSshKey,
  };
  const creation =
    (await findByOrigin(context, cluster, source)) ??
    (await register(context, cluster, source, request, signal));
  if ('created' in creation) return creation;

  const updated = await updateProject(context, creation, request.settings);
  const project = await changeProject(store, updated, (current) =>
    withLogin(cipher, { ...current, path: source.path ?? current.path }, source),
  );
  return { project, created: false, notes: [] };
}

async function findByOrigin(
  { store }: Context,
  cluster: string,
  source: Source,
): Promise<ProjectRecord | undefined> {
  const plain = (url: string) => (url.startsWith('/') ? url : url.replace(/(\.git)?\/*$/, ''));
  return (await store.inCluster(cluster)).find(({ origin }) => plain(origin) === plain(source.origin));
}

/** Gives the other project if one of the same origin appeared meanwhile. */
async function register(
  context: Context,
  cluster: string,
  source: Login,
  { settings: change, caller }: Request,
  signal: AbortSignal,
): Promise<Creation | ProjectRecord> {
  const { runtime, store, cipher, repositories } = context;
  const projectId = newId('p');
  const staged = join(repositories.staging, projectId);
  try {
    const { origin, notes, targetCommit, ...choices } = await survey(
      staged,
      withSharedLogin(runtime.config, source.origin, source),
      change,
      signal,
    );
    const committer = caller ?? (source.path === undefined ? undefined : await committerIn(source.path));
    const blank: ProjectRecord = {
      _id: projectId,
      cluster,
      origin: source.origin,
      path: source.path,
      settings: {
        ...defaults,
        ...choices,
        ...(committer && { committerName: committer.name, committerEmail: committer.email }),
        name: source.name,
      },
      sealed: [],
      targetCommit,
      createdAt: new Date(),
      outbox: [newEvent('project_changed', { cluster, projectId })],
    };
    const project = withLogin(cipher, applySettings(cipher, blank, change), source);
    await trySigning(origin, project.settings);
    await requireUntracked(origin, project.settings.target, change);

    const rival = await store.lock(async () => {
      const existing = await findByOrigin(context, cluster, source);
      if (existing) return existing;
      project.settings.name = change.name ?? freeName(source.name, await store.inCluster(cluster));
      await requireFreeName(store, project);
      await rename(staged, repositories.directoryOf(projectId));
      await store.write((projects) => projects.insertOne(project));
      return undefined;
    });
    if (rival) return rival;
    await store.relay.flush();
    if (!change.name) notes.unshift(`The project is called ${project.settings.name}.`);
    if (source.token) notes.push(`The origin's token is stored as the secret ${FORGE_TOKEN}.`);
    return { project, created: true, notes };
  } finally {
    await rm(staged, { recursive: true, force: true, maxRetries: 3 });
  }
}

function freeName(wanted: string, others: ProjectRecord[]): string {
  const taken = new Set(others.map(({ settings }) => settings.name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return name;
}

function withLogin(cipher: Cipher, project: ProjectRecord, { user, token, sshKey }: Login): ProjectRecord {
  let result: ProjectRecord = { ...project, originUser: user ?? project.originUser };
  for (const [name, value] of Object.entries({ [FORGE_TOKEN]: token, [FORGE_SSH_KEY]: sshKey })) {
    if (value) result = withValue(cipher, result, { kind: 'secret', name, purposes: ['forge'] }, value);
  }
  return result;
}
