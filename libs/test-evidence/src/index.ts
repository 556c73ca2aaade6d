export { filesIn, type Files } from './files';
export { isSameTest, type FailedTest, type Failure } from './model';
export { failureReader } from './read';
export { listOf, presentIn, retestCommand } from './retest/retest';
export { findSuspects, type ChangedPaths } from './suspects/suspects';
