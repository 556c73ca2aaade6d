import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../home/files';

const serverVersionsIn = (text: string) =>
  [...text.matchAll(/\(Server ([\w.-]+)/gi)].map((match) => match[1]);
const read = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

/**
 * Temporal's development server cannot migrate its database, so another version gets a new one, and the runner
 * starts every workflow again from MongoDB's records. The last database is kept beside it.
 * `versionText` is the output of `temporal --version`.
 */
export function fitDataToServer(dataDir: string, versionText: string, logPath: string): void {
  const [version] = serverVersionsIn(versionText);
  const note = join(dataDir, 'server-version');
  const noted = read(note);
  if (!version || noted === version) return;
  // A home from before the note has the version in the server's greeting.
  const last = noted || serverVersionsIn(read(`${logPath}.1`) + read(logPath)).at(-1);
  if (last && last !== version && existsSync(join(dataDir, 'temporal.db'))) {
    rmSync(`${dataDir}.before`, { recursive: true, force: true });
    renameSync(dataDir, `${dataDir}.before`);
    mkdirSync(dataDir);
  }
  writeAtomically(note, version, { flush: true });
}
