import type { Project } from '@steward/api/git/v1/project';
import type { ForgeKind } from '@steward/forge';
import type { HasOutbox } from '@steward/service';
import { ofKind, type Vault } from '../secrets/vault';

export interface Settings {
  name: string;
  target: string;
  test: string;
  testTimeoutMs: number;
  /** Unset or empty means detected, for these two. */
  retest?: string;
  testReport?: string;
  setup: string;
  exclusiveGate: boolean;
  strategy: 'squash' | 'merge' | 'rebase';
  /** Unset or empty means the default, for these three. */
  commitTemplate?: string;
  authorName?: string;
  authorEmail?: string;
  /** 0 means adaptive. */
  batch: number;
  /** Unset means by a push, on whichever forge is detected, after a gate of Steward's own. */
  land?: 'push' | 'pull-request';
  forge?: ForgeKind;
  forgeGate?: boolean;
  /** Unset means `steward`. */
  review?: 'steward' | 'forge';
  /** Unset or empty means none. */
  mergeLabel?: string;
  autoMerge: boolean;
  protect: string[];
  /** Unset means on. */
  guardGate?: boolean;
  push: boolean;
  removeWorktree: boolean;
  deleteBranch: boolean;
  /** Unset means `KEEP_BRANCH`. */
  keepBranch?: string[];
  /** Unset means on. */
  sandbox?: boolean;
  allowHost?: string[];
  allowRead?: string[];
  allowWrite?: string[];
  /** Unset or empty means that no issue is taken in. */
  issueLabel?: string;
  issuesAs?: 'tasks' | 'goals';
  leaseMs: number;
  /** These two are unset until they are changed. */
  stuckAfterMs?: number;
  stuckMergeAfterMs?: number;
  committerName: string;
  committerEmail: string;
  /** Empty when commits are not signed. */
  signingKey: string;
  signingFormat: string;
  paused: boolean;
}

export interface ProjectRecord extends HasOutbox, Vault {
  cluster: string;
  origin: string;
  /** The user's name that the origin's URL had. */
  originUser?: string;
  path?: string;
  settings: Settings;
  /** Where the target was when its last move was announced. */
  targetCommit: string;
  /** The other branches that tasks have been aimed at. */
  targets?: string[];
  /** The settings of a file, until the registry has said whether its own part was committed. */
  applying?: { id: string; settings: Settings; targetCommit: string };
  /** Set while its removal is decided. */
  hidden?: true;
  createdAt: Date;
}

const KEEP_BRANCH = ['main', 'master', 'trunk', 'dev*', 'staging', 'production', 'release/**'];

export function keepBranchOf({ keepBranch = KEEP_BRANCH }: Settings): string[] {
  return keepBranch;
}

export function sandboxOf({ sandbox = true, allowHost = [], allowRead = [], allowWrite = [] }: Settings) {
  return { sandbox, allowHost, allowRead, allowWrite };
}

export const defaults: Omit<Settings, 'name' | 'target' | 'test' | 'setup'> = {
  testTimeoutMs: 5 * 60_000,
  exclusiveGate: false,
  strategy: 'squash',
  batch: 0,
  autoMerge: true,
  protect: ['.steward/prompts/**', '.stoneforge/prompts/**'],
  push: true,
  removeWorktree: true,
  deleteBranch: true,
  leaseMs: 10 * 60_000,
  committerName: 'Steward',
  committerEmail: 'steward@localhost',
  signingKey: '',
  signingFormat: 'openpgp',
  paused: false,
};

export function gitPathOf({ cluster, _id }: ProjectRecord): string {
  return `/git/${cluster}/${_id}.git`;
}

export const unlessEmpty = (text?: string) => (text === '' ? undefined : text);

export function toProject(project: ProjectRecord): Project {
  const { _id, origin, path, settings, createdAt } = project;
  return {
    ...settings,
    id: _id,
    origin,
    path,
    gitPath: gitPathOf(project),
    env: ofKind(project, 'env').map(({ name }) => name),
    copy: ofKind(project, 'copy').map(({ name }) => name),
    keepBranch: keepBranchOf(settings),
    land: settings.land ?? 'push',
    forgeGate: settings.forgeGate ?? false,
    review: settings.review ?? 'steward',
    mergeLabel: unlessEmpty(settings.mergeLabel),
    guardGate: settings.guardGate ?? true,
    ...sandboxOf(settings),
    stuckAfterMs: settings.stuckAfterMs ?? 2 * 3600_000,
    stuckMergeAfterMs: settings.stuckMergeAfterMs ?? 3600_000,
    batch: settings.batch || undefined,
    signingKey: settings.signingKey || undefined,
    retest: unlessEmpty(settings.retest),
    issueLabel: unlessEmpty(settings.issueLabel),
    issuesAs: settings.issuesAs ?? 'tasks',
    testReport: unlessEmpty(settings.testReport),
    commitTemplate: unlessEmpty(settings.commitTemplate),
    authorName: unlessEmpty(settings.authorName),
    authorEmail: unlessEmpty(settings.authorEmail),
    createdAt,
  };
}
