import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { clearPlace } from '../../host';
import { INSTALLED } from './tools';

/** Writes files that a run may change, and links. The files' date of 1970 tells them from what a setup writes. */
export async function fillHome(home: string, files: Record<string, string>, links: Record<string, string>) {
  const paths = Object.keys({ ...files, ...links });
  const isNew = mkdirSync(home, { recursive: true, mode: 0o700 }) !== undefined;
  // A conversation that is resumed has had the home, and may have left links on the way.
  if (!isNew) for (const path of paths) await clearPlace(home, path);
  for (const folder of new Set(paths.map(dirname))) mkdirSync(join(home, folder), { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    writeFileSync(join(home, path), text);
    utimesSync(join(home, path), 0, 0);
  }
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(home, path));
}

/** The first of these files that can be read. */
export function readFirst(paths: string[]): Buffer | undefined {
  for (const path of paths.filter((it) => existsSync(it))) {
    try {
      return readFileSync(path);
    } catch {
      // The user's tool could not read it either.
    }
  }
  return undefined;
}

/** `pip install --user` writes to a folder of the run's own, from which these lead on to what the user has installed. */
export function usersPythonPackages(usersHome: string): Record<string, string> {
  const lib = join(usersHome, '.local/lib');
  const versions = existsSync(lib) ? readdirSync(lib).filter((name) => name.startsWith('python')) : [];
  return Object.fromEntries(
    versions.map((name) => [
      `${INSTALLED}/lib/${name}/site-packages/user.pth`,
      `import site; site.addsitedir(${JSON.stringify(join(lib, name, 'site-packages'))})\n`,
    ]),
  );
}
