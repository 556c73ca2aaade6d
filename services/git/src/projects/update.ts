import { isDeepStrictEqual } from 'node:util';
import { AlreadyExistsError, InvalidInputError, UnavailableError } from '@steward/api';
import { newEvent } from '@steward/service';
import { commitTree } from '../chain/commit-tree';
import type { ChainSettings } from '../chain/chain';
import { throwaway } from '../chain/drafts';
import { STEWARD_BRANCH } from '../origin/access';
import type { Origin } from '../origin/origin';
import { describeSettings } from '../project-file/settings';
import type { Store } from '../store';
import { moveOrigin, withLogin, type Login } from './move';
import type { ProjectRecord, Settings } from './project';
import type { Context } from './repositories';
import { applySettings, type SettingsChange } from './settings';

/** Applies `change` to the project as it is now, and tells the other services before returning. */
export async function changeProject(
  store: Store,
  { cluster, _id }: ProjectRecord,
  change: (project: ProjectRecord) => ProjectRecord,
): Promise<ProjectRecord> {
  const changed = await store.lock(async () => {
    const before = await store.find(cluster, _id);
    const after = change(before);
    const { settings, sealed, originUser, path, targetCommit } = after;
    if (before.applying && !isDeepStrictEqual(describeSettings(before), describeSettings(after)))
      throw new UnavailableError(
        'a file is being applied to the project, which waits for the agent registry. Try again.',
      );
    await requireFreeName(store, after);
    await store.write((projects) =>
      projects.updateOne(
        { _id },
        {
          $set: {
            settings,
            sealed,
            originUser,
            path,
            ...(settings.target !== before.settings.target && { targetCommit }),
          },
          $push: { outbox: newEvent('project_changed', { cluster, projectId: _id }) },
        },
      ),
    );
    return after;
  });
  await store.announce();
  return changed;
}

export async function requireFreeName(
  store: Store,
  { cluster, _id, settings }: ProjectRecord,
): Promise<void> {
  const others = (await store.inCluster(cluster)).filter((other) => other._id !== _id);
  if (!others.some((other) => other.settings.name === settings.name)) return;
  throw new AlreadyExistsError(`another project is called "${settings.name}". Choose another --name.`, {
    field: 'name',
  });
}

/** `login` has the change's origin, as it has been read, and is stored too. */
export async function updateProject(
  context: Context,
  project: ProjectRecord,
  change: SettingsChange,
  login?: Login,
): Promise<ProjectRecord> {
  const { store, cipher } = context;
  const to = change.origin === undefined ? undefined : login;
  const moved = { ...project, origin: to?.origin ?? project.origin };
  if (to) {
    // Nothing moves for a change that will be refused. A new target is looked for at the new address.
    const wanted = applySettings(cipher, moved, change);
    await requireFreeName(store, wanted);
    await checkChange(context, moved, { ...change, target: undefined });
    await moveOrigin(context, project, to, wanted.settings.target);
  }
  const tip = await checkChange(context, moved, change);
  return changeProject(store, project, (current) => ({
    ...applySettings(cipher, login ? withLogin(cipher, current, login) : current, change),
    ...(tip && { targetCommit: tip.commit }),
  }));
}

/** Checks a change against the repository, and gives the tip of its target if it names one. */
export async function checkChange(
  { cipher, repositories }: Context,
  project: ProjectRecord,
  change: SettingsChange,
) {
  const origin = await repositories.open(project);
  const tip = change.target === undefined ? undefined : await origin.resolve(change.target);
  await requireUntracked(origin, change.target ?? project.settings.target, change);
  requireRoomForPullRequests(origin, change);
  if (change.signingKey ?? change.signingFormat)
    await trySigning(origin, applySettings(cipher, project, change).settings);
  return tip;
}

/** A branch that work was ever aimed at is long-lived. */
export async function noteTarget(
  store: Store,
  { _id, settings, targets = [] }: ProjectRecord,
  target: string,
) {
  if (target === settings.target || targets.includes(target)) return;
  await store.write((projects) => projects.updateOne({ _id }, { $addToSet: { targets: target } }));
}

export function requireRoomForPullRequests(origin: Origin, { land }: Pick<SettingsChange, 'land'>): void {
  if (land === 'pull-request' && origin.tips().has('steward'))
    throw new InvalidInputError(STEWARD_BRANCH, { field: 'land' });
}

/** A copy over a tracked file would make the tree that is tested differ from the one that lands. */
export async function requireUntracked(
  origin: Origin,
  target: string,
  change: SettingsChange,
): Promise<void> {
  const paths = Object.keys(change.copy ?? {});
  if (paths.length === 0) return;
  const { commit } = await origin.resolve(target);
  const list = ['--literal-pathspecs', 'ls-tree', '-z', '--name-only', commit, '--', ...paths];
  const [tracked] = (await origin.mirror.git(list)).stdout.split('\0');
  if (!tracked) return;
  throw new InvalidInputError(
    `${tracked} is tracked on ${target}, so every checkout has it already. --copy is for untracked files.`,
    { field: 'copy' },
  );
}

/** Where the forge's checks are the only gate, a change to these would write its own. */
const FORGE_WORKFLOWS = ['.github', '.gitea', '.forgejo'].map((folder) => `${folder}/workflows/**`);

/** It names the server to which large files are sent. */
const LFS_CONFIG = '.lfsconfig';

/** Coding agents start what these name, outside any sandbox when a person runs them in the repository. */
const AGENT_SETTINGS = [
  '.claude/settings*.json',
  '.claude/hooks/**',
  '.mcp.json',
  '.codex/**',
  '.opencode/**',
  'opencode.json',
  'opencode.jsonc',
];

export function chainSettingsOf(settings: Settings): ChainSettings {
  const { strategy, protect, committerName, committerEmail, signingKey, signingFormat } = settings;
  return {
    strategy,
    template: settings.commitTemplate?.trim() ? settings.commitTemplate.trim() : undefined,
    needsChecks: settings.land === 'pull-request' || settings.review === 'forge',
    protect: [
      ...protect,
      LFS_CONFIG,
      ...(settings.forgeGate ? FORGE_WORKFLOWS : []),
      ...(settings.guardGate === false ? [] : AGENT_SETTINGS),
    ],
    gate:
      settings.guardGate === false
        ? undefined
        : { commands: [settings.setup, settings.test], runsWorkflows: settings.forgeGate ?? false },
    committer: { name: committerName, email: committerEmail },
    signing: signingKey ? { key: signingKey, format: signingFormat } : undefined,
  };
}

/** A key that cannot sign is refused now, and does not stop the queue later. */
export async function trySigning(origin: Origin, settings: Settings): Promise<void> {
  const { committer, signing } = chainSettingsOf(settings);
  if (!signing) return;
  const { commit, tree } = await origin.resolve(settings.target);
  await commitTree(origin.mirror, { ...throwaway(commit), committer }, tree, signing);
}
