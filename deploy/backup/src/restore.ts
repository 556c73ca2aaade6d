import { summarise, unpack, type Storage, type Summary } from './archive';
import { checkCollections, loadDatabases, requireEmpty, withClient } from './databases';
import { chooseKey, type KeyOptions } from './key';
import { installMirror, rebuildMirror } from './mirrors';
import { withFolderIn } from './scratch';
import { secretsIn } from './secrets';

/** The whole file and its key are checked before anything is changed. The services must be stopped. */
export function restore(storage: Storage, file: string, options: KeyOptions): Promise<Summary> {
  const { mongodbUrl, dataDir, local } = storage;
  return withClient(mongodbUrl, async (client) => {
    await requireEmpty(client);
    return withFolderIn(dataDir, dataDir, async (folder) => {
      const manifest = await unpack(file, folder);
      await checkCollections(manifest.collections, folder);
      const secrets = await secretsIn(manifest.collections, folder);
      const { adopt, notes } = await chooseKey(storage, { file, folder, manifest, secrets }, options);
      for (const id of manifest.projectIds) await rebuildMirror(folder, id);

      // The services may have started meanwhile.
      await requireEmpty(client);
      await loadDatabases(client, manifest.collections, folder, async () => {
        for (const id of manifest.projectIds) await installMirror(folder, id, dataDir);
        if (adopt) local?.setSecretKey(adopt);
      });
      return summarise(file, manifest, notes);
    });
  });
}
