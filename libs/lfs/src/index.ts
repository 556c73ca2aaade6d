export { hasGitLfs, usesLfs } from './installed';
export { hasObject, isOid, objectPath, removeUnused, storeObject, unpushedIn } from './store';
export { describeMissing, parsePointer, readPointers, type Pointer, type PointerFile } from './pointers';
export { filesWritten, shown, type TreeFile } from './written';
