import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { writeAtomically } from './files';
import { layout } from './layout';

const SHORTEST_KEY = 32;

/** The home's tokens and encryption key, made on first use, as the services' environment. */
export function keyEnvironment(home: string): Record<string, string> {
  return {
    STEWARD_ADMIN_TOKEN: adminTokenOf(home),
    STEWARD_SERVICE_TOKEN: readOrCreate(layout(home).serviceToken),
    STEWARD_SECRET_KEY: readOrCreate(layout(home).secretKey),
  };
}

export const adminTokenOf = (home: string): string => readOrCreate(layout(home).adminToken);
export const natsPasswordOf = (home: string): string => readOrCreate(layout(home).natsPassword);

export function existingSecretKey(home: string): string | undefined {
  const { secretKey } = layout(home);
  return existsSync(secretKey) ? readFileSync(secretKey, 'utf8').trim() : undefined;
}

/** The key that was there is set aside, since it may be the only one to some backup. */
export function replaceSecretKey(home: string, key: string): void {
  const { secretKey } = layout(home);
  if (existsSync(secretKey)) renameSync(secretKey, `${secretKey}.before-${Date.now()}`);
  writeAtomically(secretKey, `${key}\n`, { flush: true });
}

function readOrCreate(path: string): string {
  if (!existsSync(path)) writeAtomically(path, `${randomBytes(32).toString('hex')}\n`, { flush: true });
  chmodSync(path, 0o600);
  const key = readFileSync(path, 'utf8').trim();
  if (key.length < SHORTEST_KEY) {
    throw new Error(
      `${path} must hold at least ${SHORTEST_KEY} characters. Put your copy of it back, or delete it to get a new one.`,
    );
  }
  return key;
}
