import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '@steward/process';
import picomatch from 'picomatch';
import type { Storage } from '../contract';
import { liesIn, realPath } from './paths';
import { lendLogin } from './login';
import type { Folder } from './needs';

// The user's own set-up of Steward's MCP server may hold a token that can do more than the session's.
const STEWARD_TOKEN = /stw_[\w-]{43}|\b[\da-f]{64}\b(?<=steward[^]{0,300}(?:Bearer |TOKEN\W+)\w+)/gi;
const withoutTokens = (text: string) => text.replace(STEWARD_TOKEN, 'hidden');

/** What a sandbox gets in place of the user's folders. */
export interface StandIns {
  mapped: Record<string, string>;
  replaced: Record<string, string>;
  readable: string[];
  writable: string[];
  env: NodeJS.ProcessEnv;
  /** To be called once the program has ended. */
  releases: (() => unknown)[];
}

interface Place {
  home: string;
  /** A new folder, for the stand-in itself. */
  own: string;
  storage: Storage;
  warn: (text: string) => void;
}

/** Makes the stand-in for one folder, and adds it to `result`. */
export function addStandIn(result: StandIns, folder: Folder, { home, own, storage, warn }: Place): void {
  const { path, variable, shown = [], written = {}, kept, login } = folder;
  const at = isWithin(path, home) ? relative(home, path) : path;
  mkdirSync(own, { mode: 0o700 });
  result[folder.readOnly ? 'replaced' : 'mapped'][at] = own;
  // On macOS nothing can be mounted, and only the home can be given links.
  if (variable) result.env[variable] = process.platform === 'darwin' ? own : path;

  for (const name of shown.flatMap((glob) => expand(path, glob.split('/')))) {
    const source = join(path, name);
    if (!existsSync(source) || (liesIn(source, storage.secret) && !liesIn(source, [path]))) continue;
    mkdirSync(dirname(join(own, name)), { recursive: true });
    if (statSync(source).isFile()) copy(source, join(own, name));
    else if (statSync(source).isDirectory()) {
      mkdirSync(join(own, name), { recursive: true });
      result.replaced[join(at, name)] = source;
      // Skills and the like are often links into a repository of the user's.
      const links = readdirSync(source, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
      const targets = links.map((link) => realPath(join(source, link.name)));
      result.readable.push(...targets.filter((target) => !isWithin(realPath(path), target)));
    }
  }
  for (const [name, text] of Object.entries(written)) {
    writeFileSync(join(own, name), withoutTokens(text), { mode: 0o600 });
  }

  if (kept) mkdirSync(join(own, kept));
  if (kept && storage.conversations) {
    const store = join(storage.conversations, kept);
    mkdirSync(store, { recursive: true, mode: 0o700 });
    result.mapped[join(at, kept)] = store;
  }

  if (login) result.releases.push(lendLogin(login, path, own, warn));
  if (login?.sharedVariable) {
    const id = createHash('sha256').update(realPath(path)).digest('hex').slice(0, 16);
    const shared = join(storage.scratch, `login-${id}`);
    mkdirSync(shared, { recursive: true, mode: 0o700 });
    const release = lendLogin(login, path, shared, warn);
    result.releases.push(() => release() && rmSync(shared, { recursive: true, force: true }));
    result.writable.push(shared);
    result.env[login.sharedVariable] = shared;
  }
}

/** Latin-1 keeps every byte. The copy is writable even if the file is not. */
function copy(from: string, to: string): void {
  const mode = statSync(from).mode | 0o600;
  writeFileSync(to, withoutTokens(readFileSync(from, 'latin1')), { encoding: 'latin1', mode });
}

function expand(folder: string, [glob, ...deeper]: string[]): string[] {
  if (glob === undefined) return [''];
  if (!existsSync(folder) || !statSync(folder).isDirectory()) return [];
  const matches = picomatch(glob);
  return readdirSync(folder)
    .filter((name) => matches(name))
    .flatMap((name) => expand(join(folder, name), deeper).map((rest) => join(name, rest)));
}
