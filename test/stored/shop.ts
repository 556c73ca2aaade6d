import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { programCache } from '@steward/process';
import { bareOrigin, jsonCli } from '../harness/main-job';
import { cleanEnv, stewardBin, succeed } from '../harness/programs';
import { repository } from '../harness/repository';
import { sandpit } from '../harness/sandpit';
import { until } from '../harness/until';

/** It prints TAP, and its test fails once when the file `Flaky` has come. */
const CHECK = `test "$KEY" = hidden || exit 2
if [ -e Flaky ] && [ ! -e "$MARKS/failed" ]; then touch "$MARKS/failed"; echo "not ok 1 - counts stock"; echo 1..1; exit 1; fi
echo "ok 1 - counts stock"; echo 1..1
`;

const RENAME_HOST = `const os = require('node:os');
os.hostname = () => 'runner';
require('node:module').syncBuiltinESMExports();`;

export type Shop = Awaited<ReturnType<typeof openShop>>;

/** A local stack with one project, whose records name nothing of this machine. */
export async function openShop() {
  const pit = await sandpit();
  const home = join(pit.dir, 'home');
  const env = {
    STEWARD_HOME: home,
    STEWARD_CACHE_DIR: join(programCache(), '..'),
    STEWARD_EMBEDDINGS_LOCAL: 'on',
    NODE_OPTIONS: `--require "${join(pit.dir, 'host.cjs')}"`,
  };
  await writeFile(join(pit.dir, 'host.cjs'), RENAME_HOST);
  const steward = jsonCli(pit.dir, env);
  const [origin, url] = [await bareOrigin(pit.dir), 'ssh://127.0.0.1/shop.git'];
  const clone = repository(join(pit.dir, 'clone'));
  /** For a command that reads its input. */
  const feed = (input: string, ...args: string[]) =>
    succeed(process.execPath, [stewardBin, ...args], { env: { ...cleanEnv(pit.dir), ...env }, input });

  async function start() {
    await clone.commit(
      {
        'check.sh': CHECK,
        'package.json': '{ "private": true }\n',
        'index.js': "import './lib/price.js';\n",
        'lib/price.js': 'console.log(1);\n',
        'lib/price-old.js': 'export const price = 1;\n',
      },
      'Open the shop',
    );
    await clone.git('push', '--quiet', origin.dir, 'main');
    await writeFile(join(pit.dir, '.gitconfig'), `[url "${origin.dir}"]\ninsteadOf = ${url}\n`);
    // The backup holds this key, so it is plainly no secret.
    await mkdir(join(home, 'keys'), { recursive: true, mode: 0o700 });
    await writeFile(join(home, 'keys/secret-key'), '0'.repeat(64), { mode: 0o600 });
    await steward('up', '--detach', '--port', '0');
    await steward('init', url, '--test', 'sh check.sh', '--setup', '', '--env', 'MODE=strict');
    await feed('hidden', 'secret', 'set', 'KEY', '--for', 'gate');
    await feed('withheld', 'secret', 'set', 'OTHER', '--for', 'agent', '--for', 'playbook');
  }

  /** Waits until a task or run has these fields. */
  const reaches = (id: string, fields: Record<string, unknown>) =>
    until(`${id} has ${JSON.stringify(fields)}`, async () => {
      const record = await steward('show', id);
      return Object.entries(fields).every(([key, value]) => record[key] === value) && record;
    });

  return {
    ...{ pit, home, origin, clone, steward, feed, start, reaches },
    task: async (title: string, ...flags: string[]): Promise<string> =>
      (await steward('task', 'create', '--title', title, ...flags)).id,
    customSteward: async (name: string, playbook: string, ...flags: string[]) => {
      await writeFile(join(pit.dir, `${name}.md`), playbook);
      const { id } = await steward('playbook', 'add', `${name}.md`);
      const role = ['--role', 'steward', '--focus', 'custom', '--on', 'custom.greeted'];
      await steward('agent', 'register', name, ...role, '--playbook', id, ...flags);
    },
  };
}
