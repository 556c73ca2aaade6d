import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { endRecordedProcesses, shellQuote } from '@steward/process';
import { newId, type Config } from '@steward/service';
import { ifMissing, removeTree } from './files';
import { removeShortTmpdirs } from './short-tmp';
import { createLoad } from './load';
import { sandboxLimits, shortageGauge } from './resources';

export type Machine = Awaited<ReturnType<typeof openMachine>>;

/** Ends what an earlier runner left running, and removes what it left that holds no work. */
export async function openMachine(config: Config) {
  const dataDir = config.get('STEWARD_DATA_DIR');
  await mkdir(join(dataDir, 'runner'), { recursive: true, mode: 0o700 });
  const root = await realpath(join(dataDir, 'runner'));
  const folders = {
    /** `<cluster>/<project>/<gate or agent>`, each with a clone, a setup cache and package caches. */
    projects: join(root, 'projects'),
    /** `<cluster>/<task>-<fence>` */
    sessions: join(root, 'sessions'),
    gates: join(root, 'gates'),
    tmp: join(root, 'tmp'),
    /** Holds `steward` and `sf`. */
    bin: join(root, 'bin'),
    processes: join(root, 'processes'),
  };
  await endRecordedProcesses(folders.processes);
  await Promise.all([removeTree(folders.gates), removeTree(folders.tmp), removeShortTmpdirs(folders.tmp)]);
  await Promise.all(Object.values(folders).map((folder) => mkdir(folder, { recursive: true })));

  const cli = fileURLToPath(new URL('./cli.js', import.meta.url));
  const script = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(cli)} "$@"\n`;
  for (const name of ['steward', 'sf']) await writeFile(join(folders.bin, name), script, { mode: 0o755 });

  // The id lasts as long as the disk.
  let id = await readFile(join(root, 'id'), 'utf8').catch(ifMissing(''));
  if (!id) await writeFile(join(root, 'id'), (id = newId('runner')));
  const [shortage, limits] = [shortageGauge(config, root), sandboxLimits(config)];
  return { ...folders, id, shortage, limits, load: createLoad(config) };
}
