// Records what a release stores, and its workflows' histories: node scripts/program.js stored <version>
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { root } from '../harness/programs';
import { readHistories } from './histories';
import { storeKnowledge, storeSettings } from './knowledge';
import { storeRuns } from './runs';
import { openShop } from './shop';
import { storeLosses, storeLandings, storeUnlanded } from './work';

const [version = ''] = process.argv.slice(2);
const folder = join(root, 'test/stored', version);
if (existsSync(folder)) throw new Error('name a version that has not been stored');
const shop = await openShop();
const { steward, pit } = shop;
const made = join(pit.dir, 'made');

try {
  await shop.start();
  const landed = await storeLandings(shop);
  const known = await storeKnowledge(shop);
  await storeLosses(shop);
  const { asking, ended } = await storeRuns(shop);
  const { unlanded, unapproved } = await storeUnlanded(shop);
  await storeSettings(shop);

  // No answer may depend on the day on which it is asked.
  const lists = 'task plan agent session secret memory playbook error token branch role pool webhook';
  const commands = [
    ...lists.split(' ').map((subject) => [subject, 'list']),
    ...[...landed, ...known, ...ended, asking, unapproved].map((id) => ['show', id]),
    ...landed.map((id) => ['task', 'history', id]),
    ['project', 'show'],
    ['queue', 'gates'],
    ['message', 'list', 'inbox'],
  ];
  const answers: object[] = [];
  for (const command of commands) answers.push({ command, answer: await steward(...command) });
  const histories = await readHistories(shop.home);
  await steward('down');

  await mkdir(made);
  await steward('backup', '--with-key', join(made, 'backup.tar.gz'));
  await forgetKeyFile(join(made, 'backup.tar.gz'));
  await shop.origin.git('bundle', 'create', join(made, 'origin.bundle'), 'main');
  // The link to Temporal's UI depends on the stack's port.
  await writeFile(
    join(made, 'answers.json'),
    JSON.stringify({ unlanded, unapproved, asking, answers }, (key, value) =>
      key === 'temporalUrl' ? undefined : value,
    ),
  );
  for (const name of await readdir(made)) {
    const bytes = await readFile(join(made, name));
    refuseTraces(name, (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString('latin1'));
  }
  for (const [name, text] of histories)
    refuseTraces(
      name,
      text.replace(/(?<="data":")[^"]*/g, (data) => Buffer.from(data, 'base64').toString()),
    );

  await cp(made, folder, { recursive: true });
  for (const [name, text] of histories)
    await writeFile(join(root, 'test/histories', `${version}-${name}.json`), `${text}\n`);
} finally {
  await steward('down');
  if (!process.env.STEWARD_TEST_KEEP) await pit.clear();
}

/** The manifest says where the key was. A name of the same length keeps the archive valid. */
async function forgetKeyFile(path: string): Promise<void> {
  const archive = gunzipSync(await readFile(path)).toString('latin1');
  const elsewhere = '/nowhere'.padEnd(pit.dir.length, '/.');
  await writeFile(
    path,
    gzipSync(Buffer.from(archive.replace(`"keyFile": "${pit.dir}`, `"keyFile": "${elsewhere}`), 'latin1')),
  );
}

function refuseTraces(name: string, text: string): void {
  const paths = [pit.dir, root, `${homedir()}/`, process.execPath].map((path) => text.indexOf(path));
  const at = Math.max(...paths, text.search(new RegExp(`[\\0@ "]${hostname()}[\\0" :]`)));
  if (at >= 0)
    throw new Error(
      `${name} names this machine: ${JSON.stringify(text.slice(Math.max(0, at - 200), at + 200))}`,
    );
}
