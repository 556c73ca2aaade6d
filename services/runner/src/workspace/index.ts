export { prefetchForGates, withGateWorkspace, type GateRequest } from './gate';
export { trimSpareCheckouts, type GateCheckout } from './pool';
export type { SessionResult, WorkspaceRecord } from './record';
export { agentScratch } from './folders';
export { projectsOnDisk, removeFromDisk } from './removal';
export { SandboxError } from '@steward/process';
export { sandboxIn, sandboxProblem, stewardSecrets, widen, withDirectory, withGateway } from './sandbox';
export type { StepResult } from './setup/run';
export { succeeded } from './setup/setup';
export { shellIn, type Shell } from './shell';
export { closedWorkspaces, type Saved, type Snapshot, type StoredWorkspace } from './stored';
export { openWorkspace, type OpenRequest, type Workspace, type WorkspaceOptions } from './workspace';

// What judges and commits the work in a workspace.
export {
  nestedWork,
  resultOf,
  runConfiguredFilters,
  snapshotOf,
  uncapturedWork,
  type Capture,
} from './worktree/capture';
export { contains, merge, treeOf } from './worktree/commits';
export { describeUnfiltered } from './worktree/filters';
export { leftMarkers, leftUnresolved, whyNoFix } from './worktree/fix';
export { mergeMessage } from './worktree/start';
export type { Worktree } from './worktree/layout';
export { readRefs } from './worktree/worktree';
export { expireLargeFiles } from './large-files';
export { expirePackageCaches } from './packages/sweep';
export { projectStore } from './checkout/stores';
export { gitOnTheirs } from './checkout/repository';
