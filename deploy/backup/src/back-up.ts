import { existsSync } from 'node:fs';
import { open, readdir, rename, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { InvalidInputError } from '@steward/api';
import { create } from 'tar';
import { FORMAT, paths, summarise, type Manifest, type Storage, type Summary } from './archive';
import { saveDatabases, withClient } from './databases';
import { digestOf, placeOfKey } from './key';
import { saveMirror } from './mirrors';
import { withFolderIn } from './scratch';

/** Safe while the services run. The file appears only when it is whole. */
export async function backUp(
  storage: Storage,
  file: string,
  { withKey, signal }: { withKey?: boolean; signal?: AbortSignal },
): Promise<Summary> {
  const { mongodbUrl, dataDir, secretKey, local } = storage;
  if (existsSync(file)) throw new InvalidInputError(`${file} exists already. Choose another name.`);
  if (withKey && !secretKey)
    throw new InvalidInputError(
      `--with-key needs the key, and ${local?.keyFile ?? 'STEWARD_SECRET_KEY'} holds none`,
    );

  return withFolderIn(dirname(file), dataDir, async (folder) => {
    const createdAt = new Date();
    const saved = await withClient(mongodbUrl, (client) =>
      saveDatabases(client, folder, local !== undefined, signal),
    );
    // After the records, so that every commit which they name is there.
    for (const id of saved.projectIds) {
      signal?.throwIfAborted();
      await saveMirror(dataDir, id, folder);
    }
    const manifest: Manifest = {
      format: FORMAT,
      createdAt,
      keyDigest: secretKey && digestOf(secretKey),
      ...(local && { keyFile: local.keyFile, host: hostname() }),
      ...saved,
    };
    await writeFile(join(folder, paths.manifest), JSON.stringify(manifest, undefined, 2));
    if (withKey && secretKey) await writeFile(join(folder, paths.key), secretKey, { mode: 0o600 });

    const [names, draft] = [await readdir(folder), join(folder, 'draft')];
    await create(
      { file: draft, cwd: folder, gzip: { level: 1 }, portable: true, strict: true, mode: 0o600 },
      names,
    );
    const written = await open(draft, 'r+');
    await written.chmod(0o600);
    await written.sync().finally(() => written.close());
    signal?.throwIfAborted();
    await rename(draft, file);
    return summarise(file, manifest, [
      withKey
        ? "It holds the key to the projects' secrets, so keep it as you keep those."
        : `It does not hold the key to the projects' secrets, which is ${placeOfKey(manifest)}. A restore needs it, so keep a copy, apart from the backup.`,
    ]);
  });
}
