export { GitError, type GitOptions, type GitResult } from './command';
export { findBrokenFiles, suggestsDamage } from './damage';
export { PLAIN_OUTPUT } from './environment';
export { fileSystemSettings, ignoresCase } from './file-system';
export { git, gitText, startGit } from './git';
export { committerIn, RUNNER, type Person } from './identity';
export { editPackedRefs, fetchIntoPackedRefs, readPackedRefs } from './packed-refs';
export { FLUSH, LENGTH_BYTES, packet } from './pkt-line';
export { remoteGit } from './remote';
