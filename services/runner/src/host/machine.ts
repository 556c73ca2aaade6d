import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { endRecordedProcesses } from '@steward/process';
import { newId, type Config } from '@steward/service';
import { ifMissing, removeTree } from './files';
import { createLoad, type Load } from './load';
import { shortageGauge, type Shortage } from './resources';

/** The runner's folders. */
interface Folders {
  /** `<cluster>/<project>/<gate or agent>`, each with a clone and a setup cache. */
  projects: string;
  /** `<cluster>/<task>-<fence>` */
  sessions: string;
  gates: string;
  tmp: string;
  /** Holds `steward` and `sf`. */
  bin: string;
  processes: string;
}

export interface Machine extends Folders {
  /** Lasts as long as its disk. */
  id: string;
  shortage: () => Shortage | undefined;
  load: Load;
}

/** Ends what an earlier runner left running, and removes what it left that holds no work. */
export async function openMachine(config: Config): Promise<Machine> {
  const dataDir = config.get('STEWARD_DATA_DIR');
  await mkdir(join(dataDir, 'runner'), { recursive: true, mode: 0o700 });
  const root = await realpath(join(dataDir, 'runner'));
  const machine = {
    projects: join(root, 'projects'),
    sessions: join(root, 'sessions'),
    gates: join(root, 'gates'),
    tmp: join(root, 'tmp'),
    bin: join(root, 'bin'),
    processes: join(root, 'processes'),
  };
  await endRecordedProcesses(machine.processes);
  await Promise.all([machine.gates, machine.tmp].map(removeTree));
  await Promise.all(Object.values(machine).map((folder) => mkdir(folder, { recursive: true })));

  const cli = fileURLToPath(new URL('./cli.js', import.meta.url));
  const script = `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(cli)} "$@"\n`;
  for (const name of ['steward', 'sf']) await writeFile(join(machine.bin, name), script, { mode: 0o755 });
  return {
    ...machine,
    id: await identify(join(root, 'id')),
    shortage: shortageGauge(config, root),
    load: createLoad(config),
  };
}

async function identify(file: string): Promise<string> {
  const known = await readFile(file, 'utf8').catch(ifMissing(''));
  if (known) return known;
  const id = newId('runner');
  await writeFile(file, id);
  return id;
}

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
