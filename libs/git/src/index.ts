export { GitError, type GitOptions, type GitResult } from './command';
export { fileSystemSettings, ignoresCase } from './file-system';
export { git, gitText, startGit } from './git';
export { remoteGit } from './remote';
