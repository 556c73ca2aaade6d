import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cachedPath, programCache } from '@steward/process';
import { tryLock } from '../home/lock';
import { bubblewrap, catalog, type Program, type ServerName } from './catalog';
import { findProgram, inspect } from './find';
import { routesFor } from './routes';

export type ServerPaths = Record<ServerName, string>;
type OnProgress = (message: string) => void;

/** Finds the three servers' programs, and installs those that are missing into the cache. On Linux, bubblewrap too. */
export async function ensureServers(onProgress?: OnProgress): Promise<ServerPaths> {
  const ensure = (name: ServerName) => ensureProgram(catalog[name], onProgress);
  const searches = [ensure('mongodb'), ensure('nats'), ensure('temporal')] as const;
  const failures = (await Promise.allSettled(searches)).flatMap((result) =>
    result.status === 'rejected' ? [(result.reason as Error).message] : [],
  );
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  const [mongodb, nats, temporal] = await Promise.all(searches);
  // The stack can run without it, and `init` then says what is missing.
  if (process.platform === 'linux')
    await ensureProgram(bubblewrap, onProgress).catch((error: unknown) =>
      onProgress?.(`warning: ${(error as Error).message}`),
    );
  return { mongodb, nats, temporal };
}

export async function ensureProgram(program: Program, onProgress?: OnProgress): Promise<string> {
  const search = await findProgram(program);
  if (search.outcome === 'found') return search.path;

  const unlock = await lockCache();
  try {
    const again = await findProgram(program);
    return again.outcome === 'found' ? again.path : await install(program, again.rejected, onProgress);
  } finally {
    unlock();
  }
}

export function installAdvice({ title, command, oldestVersion, instructions }: Program): string {
  const version = `${command === bubblewrap.command ? '' : 'server '}${oldestVersion}`;
  return `Install ${title} (${version} or later) from ${instructions} and put \`${command}\` on PATH.`;
}

/** One install at a time, since package managers do not like company either. */
async function lockCache(): Promise<() => void> {
  try {
    for (;;) {
      const unlock = tryLock(join(programCache(), 'lock'));
      if (unlock) return unlock;
      await sleep(200);
    }
  } catch (cause) {
    const advice = 'Set STEWARD_CACHE_DIR to a folder that you can write to.';
    throw new Error(`cannot install into ${programCache()}: ${(cause as Error).message}. ${advice}`, {
      cause,
    });
  }
}

async function install(program: Program, rejected: string[], onProgress?: OnProgress): Promise<string> {
  const link = cachedPath(program.command);
  await mkdir(dirname(link), { recursive: true });
  const failures = [...rejected];
  for (const route of routesFor(program)) {
    await removeCopies(program);
    onProgress?.(`Installing ${program.title} ${route.description}`);
    // Installed programs remember their folder, so it is the link that moves into place.
    const folder = join(programCache(), `${program.command}-${randomBytes(4).toString('hex')}`);
    try {
      const search = await inspect(program, await route.install(folder));
      if (search.outcome === 'missing') throw new Error(search.rejected.join());
      await symlink(search.path, `${folder}.link`);
      await rename(`${folder}.link`, link);
      return link;
    } catch (error) {
      failures.push(`${route.description}: ${(error as Error).message}`);
    }
  }
  await removeCopies(program);
  const details = failures.map((failure) => `  - ${failure.replaceAll('\n', '\n    ')}`);
  throw new Error(
    [`cannot find or install ${program.title}.`, ...details, installAdvice(program)].join('\n'),
  );
}

/** Clears away interrupted, failed and unusable installs. */
async function removeCopies({ command }: Program): Promise<void> {
  for (const name of await readdir(programCache())) {
    if (name.startsWith(`${command}-`))
      await rm(join(programCache(), name), { recursive: true, force: true });
  }
}
