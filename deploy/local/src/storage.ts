import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidInputError, RefusedError } from '@steward/api';
import { whyTooOld } from './home/build';
import { existingSecretKey, replaceSecretKey } from './home/keys';
import { createHome, layout } from './home/layout';
import { tryLock } from './home/lock';
import { clearLastRun, readState } from './home/state';
import { ensureServers } from './install/ensure';
import { mongodbUrl } from './servers/mongodb';
import { superviseServers } from './servers/supervise';

export interface LocalStorage {
  mongodbUrl: string;
  dataDir: string;
  secretKey?: string;
  local: { keyFile: string; setSecretKey: (key: string) => void };
}

/** Gives `work` a home's data. If its stack is stopped, the servers run meanwhile without the services. */
export async function withStorage<T>(
  home: string,
  use: 'read' | 'write',
  work: (storage: LocalStorage) => Promise<T>,
): Promise<T> {
  const paths = layout(home);
  const database = join(paths.servers, 'mongodb');
  if (use === 'read' && !existsSync(database)) throw new InvalidInputError(`no stack has run in ${home}`);
  const tooOld = whyTooOld(home);
  if (tooOld) throw new RefusedError(tooOld);
  createHome(home);
  const at = (url: string) =>
    work({
      mongodbUrl: url,
      dataDir: paths.data,
      secretKey: existingSecretKey(home),
      local: { keyFile: paths.secretKey, setSecretKey: (key) => replaceSecretKey(home, key) },
    });

  const release = tryLock(paths.lock);
  if (!release) {
    const port = readState(home)?.ports.mongodb;
    if (use === 'read' && port) return at(mongodbUrl(database, port));
    throw new RefusedError(`the stack in ${home} is running. Run "steward down" first.`);
  }
  try {
    await clearLastRun(home);
    const servers = await superviseServers({
      home,
      programs: await ensureServers(),
      onProcess: () => undefined,
    });
    try {
      await Promise.all(Object.values(servers.ready));
      return await at(servers.environment().STEWARD_MONGODB_URL);
    } finally {
      await servers.stop();
    }
  } finally {
    release();
  }
}
