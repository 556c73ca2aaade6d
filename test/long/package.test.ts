import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { programCache } from '@steward/process';
import { cleanEnv, repository, root } from '../harness';
import { bareOrigin, jsonCli, landATask, type JsonCli } from '../harness/main-job';
import { succeed } from '../harness/programs';
import { sandpit } from '../harness/sandpit';
import { condaBin } from '../harness/tools';

const pit = await sandpit();
const source = repository(join(pit.dir, 'source'));
const quiet = ['--no-audit', '--no-fund', '--no-update-notifier'];
let grpcurlFolder: string;
let steward: JsonCli | undefined;

// The checkout as it is now, whether or not it has been committed.
beforeAll(async () => {
  grpcurlFolder = await condaBin('grpcurl');
  await source.init();
  await source.git('--work-tree', root, 'add', '--all');
  await source.git('commit', '--quiet', '--message', 'Steward');
}, 900_000);
afterEach(() => steward?.('down'));
afterAll(() => pit.clear());

const specs = {
  'npm pack': async () =>
    join(
      pit.dir,
      (await succeed('npm', ['pack', '--silent', '--pack-destination', pit.dir], { cwd: root })).trim(),
    ),
  'a git URL': () => Promise.resolve(`git+file://${source.dir}`),
};

const program = `
import { connect, NotFoundError, type Task } from 'steward';
const steward = connect();
const tasks: Task[] = await steward.listTasks();
// @ts-expect-error: the types are there, and are not \`any\`.
const wrong: number = tasks[0]!.title;
const isNamed = await steward.getTask('t-none').catch((error: unknown) => error instanceof NotFoundError);
console.log(wrong, tasks[0]?.resolution, isNamed);
steward.close();
`;

test.each(Object.entries(specs))(
  "installed from %s, it runs the main job, the SDK has its types, and the docs' grpcurl examples work",
  async (name, spec) => {
    const dir = join(pit.dir, name.replaceAll(' ', '-'));
    await mkdir(dir);
    await writeFile(join(dir, 'package.json'), '{"type": "module"}');
    await succeed('npm', ['install', ...quiet, await spec()], { cwd: dir });
    const local = { STEWARD_HOME: join(dir, 'home'), STEWARD_CACHE_DIR: join(programCache(), '..') };
    const options = { cwd: dir, env: { ...cleanEnv(dir), ...local } };
    steward = jsonCli(dir, local, join(dir, 'node_modules/.bin/steward'));

    const { address, dashboardUrl } = await steward('up', '--detach', '--port', '0');
    expect(await landATask(steward, await bareOrigin(dir))).toEqual(['Start', 'Greet']);
    expect(await (await fetch(dashboardUrl)).text()).toContain('<script');
    expect(await steward('playbook', 'add', 'built-in:lint')).toHaveProperty('steps');
    const sf = jsonCli(dir, local, join(dir, 'node_modules/.bin/sf'));
    expect(await sf('playbook', 'list')).toHaveLength(1);
    expect(await steward('backup', 'backup.tar.gz')).toMatchObject({ projects: 1 });
    for (const scan of ['docs', 'cleanup'])
      expect(await steward(scan, 'scan', 'clone')).toMatchObject({ findings: [] });

    await writeFile(join(dir, 'program.ts'), program);
    await succeed(
      join(dir, 'node_modules/.bin/tsc'),
      ['--strict', '--module', 'nodenext', 'program.ts'],
      options,
    );
    expect(await succeed(process.execPath, ['program.js'], options)).toBe('Greet merged true\n');

    await steward('agent', 'remove', 'w');
    const page = await readFile(join(root, 'docs/reference/services.md'), 'utf8');
    const examples = /```sh\n(grpcurl[^]*?)```/.exec(page)![1]!.replaceAll('127.0.0.1:7420', address);
    const { token } = await steward('token', 'create', '--role', 'agent');
    const env = { ...options.env, STEWARD_TOKEN: token, PATH: `${grpcurlFolder}:${process.env.PATH}` };
    const output = await succeed('sh', ['-ec', examples], { cwd: dir, env });
    expect(output).toContain('steward.task.v1.TaskService\n');
    expect(await steward('task', 'list', '--status', 'in_progress')).toMatchObject([
      { title: 'Add a test', assignee: 'me' },
    ]);
  },
  1_800_000,
);
