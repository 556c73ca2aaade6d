export { acceptLockfile, isLockfile, planLockfile } from './lockfiles/regenerate';
export { isManifest, mergeManifest } from './manifests/merge';
export type { Sides } from './three-way';
