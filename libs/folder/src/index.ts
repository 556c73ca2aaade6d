export { attempt } from './attempt';
export { openCache, type Cache, type CacheOptions } from './cache';
export { ancestorsOf, isWithin, nameOf, parentOf, pathOf } from './paths';
export { walk } from './walk';
export { gitFolderOf, workingTreeOf } from './working-tree';
