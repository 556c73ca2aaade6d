import { resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { downloadBar } from '../stack/search';

export function addDownloadCommand(memory: Command, cli: Invocation): void {
  define(
    memory,
    'download',
    'Download the embedding model and its runtime now. A stack does this by itself in the background, so it is for a machine or an image that will have no network. It needs no stack.',
    'steward memory download',
    'steward memory download ./model',
  )
    .argument('[folder]', 'a folder for STEWARD_EMBEDDINGS_DIR to name (default: the cache)')
    .action(async (folder) => {
      const { installModel } = await import('@steward/embedding');
      const bar = downloadBar();
      const { name, modelFolder } = await installModel(folder && resolve(folder), bar.show).finally(
        bar.clear,
      );
      cli.print({ model: name, folder: modelFolder }, (it) => `${it.model} is in ${it.folder}.`);
    });
}
