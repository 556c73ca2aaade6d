// Records what a release stores: node scripts/program.js stored <name> [<that release's bin/steward.js>]
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { programCache } from '@steward/process';
import { bareOrigin, jsonCli } from '../harness/main-job';
import { cleanEnv, root, stewardBin, succeed } from '../harness/programs';
import { sandpit } from '../harness/sandpit';
import { until } from '../harness/until';

const [name, program = stewardBin] = process.argv.slice(2);
const folder = join(root, 'test/stored', name!);
await mkdir(folder);
const pit = await sandpit();
const env = { STEWARD_HOME: join(pit.dir, 'home'), STEWARD_CACHE_DIR: join(programCache(), '..') };
const steward = jsonCli(pit.dir, env, program);
const task = async (title: string, ...flags: string[]): Promise<string> =>
  (await steward('task', 'create', '--title', title, ...flags)).id;

try {
  // The origin goes by a URL, so that the records name no folder.
  const [origin, url] = [await bareOrigin(pit.dir), 'ssh://127.0.0.1/shop.git'];
  await writeFile(join(pit.dir, '.gitconfig'), `[url "${origin.dir}"]\ninsteadOf = ${url}\n`);
  await steward('up', '--detach', '--port', '0');
  await steward('init', url, '--test', 'echo Tested && test "$KEY" = hidden', '--env', 'MODE=strict');
  await succeed(process.execPath, [program, 'secret', 'set', 'KEY', '--for', 'gate'], {
    env: { ...cleanEnv(pit.dir), ...env },
    input: 'hidden',
  });
  await steward(
    'agent',
    'register',
    'w',
    '--role',
    'worker',
    '--command',
    'echo "$STEWARD_TASK_TITLE" | tee "$STEWARD_TASK_TITLE"',
  );
  const landed = await task(
    'Landed',
    '--description',
    'Ünïcödé <b>text</b>',
    '--tag',
    'shop',
    '--priority',
    '1',
  );
  await steward('task', 'wait', landed);
  await steward('queue', 'pause');
  const unlanded = await task('Unlanded');
  await until(
    'it is in the queue',
    async () => (await steward('session', 'list')).filter(({ status }) => status === 'ended').length === 2,
  );
  await steward('project', 'pause');
  const plan = await steward('plan', 'create', '--title', 'Checkout');
  await task('Blocked', '--plan', plan.id, '--after', unlanded, '--file', 'src/cart.ts');
  await steward('task', 'defer', await task('Deferred'));
  await steward(
    'memory',
    'save',
    '--kind',
    'warning',
    '--title',
    'Prices are in cents',
    '--content',
    'Never use floats.',
    '--scope',
    'src',
  );
  await writeFile(join(pit.dir, 'page.md'), '# Greet\n\n1. Run: `echo Hello`\n');
  const playbook = await steward('playbook', 'add', 'page.md');
  await steward(
    'agent',
    'register',
    'c',
    '--role',
    'steward',
    '--focus',
    'custom',
    '--playbook',
    playbook.id,
    '--on',
    'custom.greeted',
  );
  await steward('project', 'resume');
  const run = await steward('agent', 'run', 'c', '--wait');
  await steward('project', 'pause');
  const document = await steward(
    'document',
    'create',
    '--title',
    'Design',
    '--content',
    'One cart for each visitor.',
  );
  await steward('message', 'send', 'inbox', 'Hello');
  await steward('error', 'report', 'The cart is empty');
  await steward('token', 'create', '--role', 'reader');

  const lists = [
    'task',
    'plan',
    'agent',
    'session',
    'secret',
    'memory',
    'playbook',
    'error',
    'token',
    'branch',
  ];
  const commands = [
    ...lists.map((subject) => [subject, 'list']),
    ...[document.id, run.id].map((id) => ['show', id]),
    ['project', 'show'],
    ['task', 'history', landed],
    ['message', 'list', 'inbox'],
  ];
  const answers: object[] = [];
  for (const command of commands) answers.push({ command, answer: await steward(...command) });
  await steward('down');

  await jsonCli(pit.dir, env)('backup', '--with-key', join(folder, 'backup.tar.gz'));
  await origin.git('bundle', 'create', join(folder, 'origin.bundle'), 'main');
  // The link to Temporal's UI depends on the stack's port.
  await writeFile(
    join(folder, 'answers.json'),
    JSON.stringify({ unlanded, answers }, (key, value) => (key === 'temporalUrl' ? undefined : value)),
  );
} finally {
  await steward('down');
  await pit.clear();
}
