import { resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { UnavailableError } from '@steward/api';
import { describeDownload } from '@steward/api/search-status';
import type { Progress } from '@steward/embedding';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { progressBar } from '../output/bar';
import { isTerminal } from '../output/colour';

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
      const progress = showProgress();
      const { name, modelFolder } = await installModel(folder && resolve(folder), progress.update)
        .catch((error: unknown) => {
          throw new UnavailableError((error as Error).message);
        })
        .finally(progress.stop);
      cli.print({ model: name, folder: modelFolder }, (it) => `${it.model} is in ${it.folder}.`);
    });
}

/** A bar on a terminal, and elsewhere a line for each fifth. */
function showProgress() {
  const { stderr } = process;
  let fifths = -1;
  return {
    update: ({ bytes, totalBytes }: Progress) => {
      const line = `Downloading ${progressBar(bytes / totalBytes)} ${describeDownload(bytes, totalBytes)}`;
      const reached = Math.floor((5 * bytes) / totalBytes);
      if (isTerminal(stderr)) stderr.write(`\r\x1b[K${line}`);
      else if (reached > fifths) stderr.write(`${line}\n`);
      fifths = reached;
    },
    stop: () => {
      if (isTerminal(stderr)) stderr.write('\r\x1b[K');
    },
  };
}
