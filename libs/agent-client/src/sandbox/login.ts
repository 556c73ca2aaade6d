import { randomUUID } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { realPath } from './paths';
import type { Login } from './needs';
import { objectAt, parseSettings, readText } from './settings';

// A refresh token works once. So one that is refreshed in a sandbox must reach the user's own file at once, and from
// there the copies of the other sessions.
const SYNC_MS = 200;
const LARGEST_LOGIN = 2 ** 20;
const TOKEN = /^[\w.~+/=:|-]{8,16384}$/;

const copies = new Map<string, { users: number; sync(isStart?: boolean): void; timer: NodeJS.Timeout }>();

/**
 * `own` with the tokens that have been refreshed in `copy`, which was made from `base`. Undefined if there are none.
 * No entry and no other field is ever taken over, as some name a program or a server with settings.
 */
function withRefreshedTokens(login: Login, own: string, base: string, copy: string): string | undefined {
  const [result, before, after] = [own, base, copy].map((text) => objectAt(parseSettings(text)));
  if (!result || !before || !after) return undefined;
  const { tokens, time } = login;
  const timeOf = (value: unknown) => (typeof value === 'number' ? value : Date.parse(String(value)));
  let isChanged = false;
  for (const name of Object.keys(login.entries(result))) {
    const entryIn = (content: Record<string, unknown>) => objectAt(login.entries(content), name);
    const [entry, old, fresh] = [entryIn(result), entryIn(before), entryIn(after)];
    const [timed, freshTime] = time in result ? [result, after[time]] : [entry, fresh[time]];
    const changed = tokens.filter((field) => fresh[field] !== old[field]);
    const isRefresh =
      changed.length > 0 &&
      tokens.every((field) => entry[field] === old[field]) &&
      changed.every((field) => typeof fresh[field] === 'string' && TOKEN.test(fresh[field])) &&
      typeof freshTime === typeof timed[time] &&
      /^[\d.:+TZ-]+$/.test(String(freshTime)) &&
      timeOf(freshTime) > timeOf(timed[time]);
    if (!isRefresh) continue;
    for (const field of changed) entry[field] = fresh[field];
    timed[time] = freshTime;
    isChanged = true;
  }
  return isChanged ? JSON.stringify(result, undefined, 2) : undefined;
}

/**
 * Keeps a copy of the user's login in step with it, in a folder whose parent no agent can write. Sessions may share
 * one. The function that it returns ends that, and says whether the copy is now unused.
 */
export function lendLogin(
  login: Login,
  from: string,
  to: string,
  warn: (text: string) => void,
): () => boolean {
  const [ownFile, copyFile] = [realPath(join(from, login.file)), join(to, login.file)];
  let base: string | undefined;
  let hasWarned = false;

  function sync(isStart = false): void {
    try {
      const own = readText(ownFile);
      // The user's own program may be in the middle of writing it.
      if (own === undefined || parseSettings(own) === undefined) return;
      const copy = readText(copyFile, LARGEST_LOGIN);
      const merged = base && copy && copy !== base ? withRefreshedTokens(login, own, base, copy) : undefined;
      if (merged) replace(ownFile, merged, dirname(ownFile), true);
      // A start also mends a shared copy that an agent has spoilt.
      if (own !== base || copy === undefined || (isStart && copy !== own))
        replace(copyFile, merged ?? own, dirname(to));
      base = merged ?? own;
    } catch (error) {
      if (!hasWarned)
        warn(`The login in ${ownFile} could not be kept up to date: ${(error as Error).message}`);
      hasWarned = true;
    }
  }

  const copy = copies.get(copyFile) ?? { users: 0, sync, timer: setInterval(sync, SYNC_MS).unref() };
  copies.set(copyFile, copy);
  copy.users++;
  copy.sync(true);
  return () => {
    copy.sync();
    if (--copy.users > 0) return false;
    clearInterval(copy.timer);
    return copies.delete(copyFile);
  };
}

/** A rename follows no link. A file that is a mount point, as in a container, can only be written in place. */
function replace(file: string, text: string, workFolder: string, mayBeMounted = false): void {
  const partial = join(workFolder, `.steward-${randomUUID()}`);
  try {
    writeFileSync(partial, text, { mode: 0o600, flush: true });
    renameSync(partial, file);
  } catch (error) {
    if (!mayBeMounted || (error as NodeJS.ErrnoException).code === 'ENOSPC') throw error;
    writeFileSync(file, text);
  } finally {
    rmSync(partial, { force: true });
  }
}
