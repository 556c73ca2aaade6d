import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidInputError, RefusedError, UnavailableError } from '@steward/api';
import { committerIn, type Person } from '@steward/git';
import { newEvent, newId } from '@steward/service';
import { lfsProblem } from '../lfs/check';
import { isSameRepository, normalize, readAddress } from '../origin/address';
import { locateSource, type Source } from '../origin/source';
import { withSharedLogin } from '../secrets/login';
import { FORGE_TOKEN } from '../secrets/vault';
import { findByOrigin, withLogin, type Login } from './move';
import { defaults, type ProjectRecord } from './project';
import type { Context } from './repositories';
import { applySettings, type SettingsChange } from './settings';
import { survey } from './survey';
import {
  changeProject,
  requireFreeName,
  requireRoomForPullRequests,
  requireUntracked,
  trySigning,
  updateProject,
} from './update';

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

export async function createProject(
  context: Context,
  cluster: string,
  request: Request,
  signal: AbortSignal,
): Promise<Creation> {
  const { store } = context;
  const located = await locateSource(request.source, request.settings);
  const source = {
    ...located,
    token: request.originToken?.trim() ?? located.token,
    sshKey: request.originSshKey,
  };
  const existing = await findExisting(context, cluster, source, request);
  if (request.settings.sandbox ?? existing?.settings.sandbox ?? true) await requireSandbox(context, cluster);
  const creation = existing ?? (await register(context, cluster, source, request, signal));
  if ('created' in creation) return creation;

  const updated = await updateProject(context, creation, request.settings, source);
  const project = await changeProject(store, updated, (current) => ({
    ...current,
    path: source.path ?? current.path,
  }));
  await (await context.repositories.open(project)).readClone();
  return { project, created: false, notes: [] };
}

/** The project that this is another `init` of. With `--origin`, that may be one whose repository has moved. */
async function findExisting({ store }: Context, cluster: string, source: Source, request: Request) {
  const same = await findByOrigin(store, cluster, source.origin);
  const made = (await store.inCluster(cluster)).find(
    ({ path }) => path !== undefined && path === source.path,
  );
  if (request.settings.origin !== undefined) {
    const old = source.path ?? (await readAddress(normalize(request.source), 'source')).origin;
    return made ?? (await findByOrigin(store, cluster, old)) ?? same;
  }
  if (same || !made || isSameRepository(made.origin, source.origin)) return same ?? made;
  throw new InvalidInputError(
    `${source.path ?? ''} is the project ${made.settings.name}, which lands on ${made.origin}, but it now pushes to ${source.origin}. If the repository has moved, add "--origin ${source.origin}". For a second project, run "steward init ${source.origin}".`,
    { field: 'source' },
  );
}

/** Gives the other project if one of the same origin appeared meanwhile. */
async function register(
  context: Context,
  cluster: string,
  source: Source & Login,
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
    requireRoomForPullRequests(origin, change);
    await trySigning(origin, project.settings);
    await requireUntracked(origin, project.settings.target, change);
    const lfs = await lfsProblem(origin.mirror, targetCommit);
    if (lfs) notes.push(`Nothing can land yet: ${lfs}`);

    const rival = await store.lock(async () => {
      const existing = await findByOrigin(store, cluster, source.origin);
      if (existing) return existing;
      project.settings.name = change.name ?? freeName(source.name, await store.inCluster(cluster));
      await requireFreeName(store, project);
      await rename(staged, repositories.directoryOf(projectId));
      await store.write((projects) => projects.insertOne(project));
      return undefined;
    });
    if (rival) return rival;
    await store.announce();
    if (!change.name) notes.unshift(`The project is called ${project.settings.name}.`);
    if (source.token) notes.push(`The origin's token is stored as the secret ${FORGE_TOKEN}.`);
    return { project, created: true, notes };
  } finally {
    await rm(staged, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function requireSandbox({ runtime }: Context, cluster: string): Promise<void> {
  const { problem } = await runtime
    .peers(cluster)
    .runner.checkSandbox({})
    .catch((error: unknown) => {
      // Without a runner nothing runs, and one that comes later runs nothing outside a sandbox.
      if (error instanceof UnavailableError) return { problem: undefined };
      throw error;
    });
  if (problem === undefined) return;
  throw new RefusedError(
    `no sandbox can be made on the runner's machine: ${problem}\nMend that and run "steward init" again. Or add --no-sandbox, and agents and tests run with all of your access.`,
    { reason: 'no_sandbox', field: 'sandbox' },
  );
}

function freeName(wanted: string, others: ProjectRecord[]): string {
  const taken = new Set(others.map(({ settings }) => settings.name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return name;
}
