import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidInputError, RefusedError } from '@steward/api';
import { createCipher } from '@steward/service/cipher';
import { decode } from '@steward/text';
import { paths, type Manifest, type Storage } from './archive';
import type { Secret } from './secrets';

export interface KeyOptions {
  /** A file that holds the key which the backup's secrets were stored under. */
  keyFile?: string;
  /** Goes on without that key. */
  withoutSecrets?: boolean;
}

/** A backup that has been unpacked into `folder`. */
interface Unpacked {
  file: string;
  folder: string;
  manifest: Manifest;
  secrets: Secret[];
}

const LARGEST_KEY_FILE = 64 * 1024;

export const digestOf = (key: string): string => createHash('sha256').update(`backup ${key}`).digest('hex');

export function placeOfKey({ keyFile, host }: Pick<Manifest, 'keyFile' | 'host'>): string {
  return keyFile
    ? `the file ${keyFile}${host ? ` on ${host}` : ''}`
    : "the services' STEWARD_SECRET_KEY (secret-key in the chart's Secret, or in Compose's .env)";
}

/** Says which key a local stack is to take over, and what to tell the user. Throws if secrets would be lost unasked. */
export async function chooseKey(
  storage: Storage,
  backup: Unpacked,
  { keyFile, withoutSecrets }: KeyOptions,
): Promise<{ adopt?: string; notes: string[] }> {
  const { manifest, secrets, folder } = backup;
  const { secretKey, local } = storage;
  const given = keyFile === undefined ? undefined : await readGivenKey(storage, backup, keyFile);
  if (secretKey && fits(backup, secretKey))
    return { notes: [`The key to its secrets is ${placeOfKey({ keyFile: local?.keyFile })}.`] };

  const carried = await readKey(join(folder, paths.key));
  if (local && !withoutSecrets) {
    const candidates = [
      [keyFile, given],
      ['the backup', carried],
      ['STEWARD_SECRET_KEY', process.env.STEWARD_SECRET_KEY],
      [manifest.keyFile, manifest.keyFile && (await readKey(manifest.keyFile))],
    ];
    const [from, adopt] = candidates.find(([, key]) => key && fits(backup, key)) ?? [];
    if (from)
      return {
        adopt,
        notes: [`The key to its secrets was taken from ${from}, and is now in ${local.keyFile}.`],
      };
  }

  if (secrets.length === 0) return { notes: ['It holds no secrets, so it needs no key.'] };
  const place = carried
    ? `The key is in the backup, and "tar -xzOf ${backup.file} ${paths.key}" prints it.`
    : `When the backup was made, the key was ${placeOfKey(manifest)}.`;
  if (withoutSecrets) {
    const list = secrets.map(({ description }) => `  ${description}`);
    return {
      notes: ['These cannot be read, and what needs one fails until it is set again:', ...list, place],
    };
  }
  const how = local
    ? 'Give a copy of it with --key-file <file>'
    : `${secretKey ? 'This STEWARD_SECRET_KEY is another. ' : ''}Give it to the services and to this command as STEWARD_SECRET_KEY`;
  throw new RefusedError(
    `the backup's secrets need their key, and nothing was restored. ${place} ${how}, or restore with --without-secrets and set them again.`,
    { reason: 'key_needed' },
  );
}

async function readGivenKey({ local }: Storage, backup: Unpacked, keyFile: string): Promise<string> {
  const refuse = (problem: string) => new InvalidInputError(problem, { field: 'keyFile' });
  if (!local)
    throw refuse('--key-file is for a local stack. Give these services the key as STEWARD_SECRET_KEY.');
  const key = await readKey(keyFile);
  if (!key) throw refuse(`${keyFile} is not a readable file that holds a key`);
  if (fits(backup, key)) return key;
  throw refuse(
    `${keyFile} does not hold this backup's key, and nothing was restored. When the backup was made, the key was ${placeOfKey(backup.manifest)}.`,
  );
}

async function readKey(file: string): Promise<string | undefined> {
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile() || found.size > LARGEST_KEY_FILE) return undefined;
  return readFile(file).then(
    (bytes) => decode(bytes).trim(),
    () => undefined,
  );
}

/** A backup that was made without the key at hand has no digest, so the secrets themselves are tried too. */
function fits({ manifest, secrets }: Unpacked, key: string): boolean {
  if (digestOf(key) === manifest.keyDigest) return true;
  const cipher = createCipher(key);
  return secrets.some(({ value, label }) => {
    try {
      cipher.open(value, label);
      return true;
    } catch {
      return false;
    }
  });
}
