export { viaCorepack } from './lockfiles/format';
export { acceptLockfile, isLockfile, lockfileFormat, planLockfile } from './lockfiles/regenerate';
export { isManifest, mergeManifest } from './manifests/merge';
export { requirementName } from './manifests/requirements';
export type { Sides } from './three-way';
