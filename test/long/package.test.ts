import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { programCache } from '@steward/process';
import { cleanEnv, repository, root, run } from '../harness';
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
afterEach(async () => {
  await steward?.('down');
  steward = undefined;
});
afterAll(() => pit.clear());

const program = `
import { connect, loadRolePrompt, NotFoundError, type Task } from 'steward';
const steward = connect();
const tasks: Task[] = await steward.listTasks();
// @ts-expect-error: the types are there, and are not \`any\`.
const wrong: number = tasks[0]!.title;
const isNamed = await steward.getTask('t-none').catch((error: unknown) => error instanceof NotFoundError);
console.log(wrong, tasks[0]?.resolution, isNamed, loadRolePrompt('worker').source);
steward.close();
`;
const PRINTED = 'Greet merged true built-in\n';

/** A new program's folder, in which the package has been installed with no warning and within its size. */
async function install(name: string, spec: string, megabytes: number) {
  const dir = join(pit.dir, name);
  await mkdir(dir);
  await writeFile(join(dir, 'package.json'), '{"type": "module"}');
  await writeFile(join(dir, 'program.ts'), program);

  const said = await run('npm', ['install', ...quiet, '--loglevel=warn', spec], { cwd: dir });

  expect(said).toMatchObject({ status: 0, stderr: '' });
  for (const measure of [[], ['--apparent-size']]) {
    const bytes = parseInt(await succeed('du', ['-sB1', ...measure, 'node_modules'], { cwd: dir }));
    expect(bytes).toBeLessThan(megabytes * 1e6);
  }
  return dir;
}

/** Starts the stack that is installed in a folder, and has it land a task. */
async function runMainJob(dir: string) {
  const local = { STEWARD_HOME: join(dir, 'home'), STEWARD_CACHE_DIR: join(programCache(), '..') };
  const cli = (steward = jsonCli(dir, local, join(dir, 'node_modules/.bin/steward')));
  const { address, dashboardUrl } = await cli('up', '--detach', '--port', '0');
  expect(await landATask(cli, await bareOrigin(dir))).toEqual(['Start', 'Greet']);
  expect(await (await fetch(dashboardUrl)).text()).toContain('<script');
  return { cli, address, local, env: { ...cleanEnv(dir), ...local } };
}

async function brokenLinksIn(folder: string) {
  const files = await readdir(join(folder, 'docs'), { recursive: true });
  const pages = [
    'README.md',
    'CHANGELOG.md',
    ...files.filter((it) => it.endsWith('.md')).map((it) => `docs/${it}`),
  ];
  const broken: string[] = [];
  for (const page of pages) {
    const prose = (await readFile(join(folder, page), 'utf8')).replace(/^ *```[^]*?^ *```|`[^`\n]*`/gm, '');
    for (const [, target] of prose.matchAll(/\]\((?!\w+:)([^)#\s]+)/g))
      if (!existsSync(join(folder, dirname(page), target!))) broken.push(`${page}: ${target}`);
  }
  return broken;
}

/** Loads each library that the programs import, also those that no command of this test needs. */
async function loadLibrariesIn(folder: string) {
  const { devDependencies } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const dist = join(folder, 'dist');
  const libraries = new Set<string>();
  for (const file of (await readdir(dist)).filter((it) => /(?<!workflows|-program)\.js$/.test(it))) {
    const code = await readFile(join(dist, file), 'utf8');
    for (const [, path, name] of code.matchAll(/(?:from |import\()"(((?:@[\w-]+\/)?[\w-]+)[^"]*)"/g))
      if (name! in devDependencies) libraries.add(path!);
  }
  expect([...libraries]).toEqual(expect.arrayContaining(['@octokit/auth-app', '@opentelemetry/sdk-node']));
  const script = `require('usearch'); for (const it of ${JSON.stringify([...libraries])}) import(it);`;
  expect(await run(process.execPath, ['--eval', script], { cwd: dist })).toMatchObject({
    status: 0,
    stderr: '',
  });
}

test("from their packed files, the product runs its job with its docs, and the client runs a program that imports 'steward'", async () => {
  const packed = await succeed('npm', ['pack', '--silent', '--pack-destination', pit.dir], { cwd: root });
  const dir = await install('whole', join(pit.dir, packed.trim()), 350);
  const installed = join(dir, 'node_modules/steward');

  const { cli, address, local, env } = await runMainJob(dir);
  expect(await cli('playbook', 'add', 'built-in:lint')).toHaveProperty('steps');
  const sf = jsonCli(dir, local, join(dir, 'node_modules/.bin/sf'));
  expect(await sf('playbook', 'list')).toHaveLength(1);
  expect(await cli('backup', 'backup.tar.gz')).toMatchObject({ projects: 1 });
  for (const scan of ['docs', 'cleanup'])
    expect(await cli(scan, 'scan', 'clone')).toMatchObject({ findings: [] });
  await loadLibrariesIn(installed);
  expect(await readdir(join(installed, 'dist/node_modules/@temporalio/core-bridge/releases'))).toEqual([
    'aarch64-apple-darwin',
    'aarch64-unknown-linux-gnu',
    'x86_64-apple-darwin',
    'x86_64-unknown-linux-gnu',
  ]);
  for (const folder of ['node_modules/@grpc/grpc-js', 'licences/react', 'licences/commander'])
    expect(existsSync(join(installed, 'dist', folder, 'LICENSE'))).toBe(true);

  const help = await succeed(join(dir, 'node_modules/.bin/steward'), ['--help'], { env });
  expect(help).toContain(join(installed, 'docs/README.md'));
  expect(await brokenLinksIn(installed)).toEqual([]);

  const packClient = ['run', '--silent', 'pack:client', '--', '--json', '--pack-destination', pit.dir];
  const [{ filename }] = JSON.parse(await succeed('npm', packClient, { cwd: root }));
  const client = await install('client', `steward@file:${join(pit.dir, filename)}`, 25);
  for (const cwd of [dir, client]) {
    const tsc = join(dir, 'node_modules/.bin/tsc');
    await succeed(tsc, ['--strict', '--module', 'nodenext', 'program.ts'], { cwd, env });
    expect(await succeed(process.execPath, ['program.js'], { cwd, env })).toBe(PRINTED);
  }

  await cli('agent', 'remove', 'w');
  const page = await readFile(join(installed, 'docs/reference/services.md'), 'utf8');
  const examples = /```sh\n(grpcurl[^]*?)```/.exec(page)![1]!.replaceAll('127.0.0.1:7420', address);
  const { token } = await cli('token', 'create', '--role', 'agent');
  const withGrpcurl = { ...env, STEWARD_TOKEN: token, PATH: `${grpcurlFolder}:${process.env.PATH}` };
  const output = await succeed('sh', ['-ec', examples], { cwd: dir, env: withGrpcurl });
  expect(output).toContain('steward.task.v1.TaskService\n');
  expect(await cli('task', 'list', '--status', 'in_progress')).toMatchObject([
    { title: 'Add a test', assignee: 'me' },
  ]);
}, 1_800_000);

test('from a git URL, the product runs its job', async () => {
  const dir = await install('from-git', `git+file://${source.dir}`, 350);

  const { env } = await runMainJob(dir);

  const script =
    "import { connect } from 'steward'; const it = connect(); console.log((await it.listTasks())[0].title); it.close();";
  expect(await succeed(process.execPath, ['--input-type=module', '--eval', script], { cwd: dir, env })).toBe(
    'Greet\n',
  );
  expect(await brokenLinksIn(join(dir, 'node_modules/steward'))).toEqual([]);
}, 1_800_000);

test('a checkout installs with no warning', async () => {
  const { packages } = JSON.parse(await readFile(join(root, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages).filter((path) => packages[path].deprecated)).toEqual([]);
  const { allowScripts } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  const scripted = Object.keys(packages).filter((path) => packages[path].hasInstallScript);
  expect(scripted.filter((path) => !(path.split('node_modules/').at(-1)! in allowScripts))).toEqual([]);

  const dir = join(pit.dir, 'checkout');
  await mkdir(dir);
  for (const file of ['package.json', 'package-lock.json']) await copyFile(join(root, file), join(dir, file));
  const flags = ['--dry-run', '--ignore-scripts', '--loglevel=warn', ...quiet];
  expect(await run('npm', ['ci', ...flags], { cwd: dir })).toMatchObject({ status: 0, stderr: '' });
});
