export { hasGitLfs, usesLfs } from './installed';
export { describeMissing, readPointers, type Pointer, type PointerFile } from './pointers';
export { hasObject, isOid, objectPath, removeUnused, storeObject, unpushedIn } from './store';
export { filesWritten, shown, type TreeFile } from './written';
