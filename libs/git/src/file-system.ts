import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Whether the file system that holds a git folder takes `a` and `A` for one name, as macOS does by default. */
export function ignoresCase(gitDir: string): boolean {
  return existsSync(join(gitDir, 'OBJECTS'));
}

/** The lines that `git init` would write under `[core]` for this file system. The folder must have its `HEAD`. */
export function fileSystemSettings(gitDir: string): string {
  // Where every file is executable, as on exFAT, there are no symbolic links either.
  const lacksModes = (statSync(join(gitDir, 'HEAD')).mode & 0o100) !== 0;
  return [
    ignoresCase(gitDir) && 'ignoreCase = true',
    lacksModes && 'fileMode = false',
    lacksModes && 'symlinks = false',
    process.platform === 'darwin' && 'precomposeUnicode = true',
  ]
    .flatMap((line) => (line ? [`\t${line}\n`] : []))
    .join('');
}
