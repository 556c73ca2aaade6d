export { GitError, type GitOptions, type GitResult } from './command';
export { fileSystemSettings, ignoresCase } from './file-system';
export { git, gitText, startGit } from './git';
export { committerIn, RUNNER, type Person } from './identity';
export { remoteGit } from './remote';
