import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const OLDEST_GIT = '2.39';
export const GIT_ADVICE = `Install git ${OLDEST_GIT} or later.`;

/** The version of the git on PATH. Throws if Steward cannot work with it. */
export async function requireGit(): Promise<string> {
  const { stdout } = await promisify(execFile)('git', ['--version']).catch((cause: unknown) => {
    throw new Error(`git is not on PATH, or does not run. ${GIT_ADVICE}`, { cause });
  });
  const version = /\d+(\.\d+)+/.exec(stdout)?.[0] ?? '0';
  if (version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0) return version;
  throw new Error(`git ${version} is too old. ${GIT_ADVICE}`);
}
