import { copyFile, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { AlreadyExistsError, InvalidInputError, type WaitProgress } from '@steward/sdk';
import { cleanEnv, repository, root, run, sandboxFallback, until, useStack } from '../harness';

const stack = useStack();

const script = `
import { connect, NotFoundError, type Agent } from 'steward';

const steward = connect({ cluster: 'script' });
await steward.initProject({ source: process.argv[2] ?? '', test: 'true', ...${JSON.stringify(sandboxFallback)} });
await steward.registerDirector({ name: 'director' });
await steward.registerWorker({ name: 'worker', maxConcurrentTasks: 2 });
const made: Agent = await steward.registerSteward({
  name: 'docs',
  stewardFocus: 'docs',
  triggers: [{ type: 'event', event: 'task_merged' }],
  createdBy: 'director',
});
console.log(JSON.stringify({
  agent: await steward.getAgent(made.id),
  stewards: (await steward.getStewards()).map(({ name }) => name),
  notFound: await steward.getTask('t-absent').catch((error) => error instanceof NotFoundError),
}));
steward.close();

// @ts-expect-error A task needs a title.
export const untitled = () => steward.createTask({ priority: 1 });
`;

test("a user's script type-checks against the declarations alone, and runs", async () => {
  const app = repository(join(stack.dir, 'app'));
  await app.init();
  await app.commit({ 'package.json': '{"type": "module"}', 'script.ts': script });
  const installed = join(app.dir, 'node_modules', 'steward');
  await mkdir(join(installed, 'dist'), { recursive: true });
  for (const file of ['package.json', 'dist/sdk.d.ts'])
    await copyFile(join(root, file), join(installed, file));
  const types = ['--typeRoots', join(root, 'node_modules/@types'), '--types', 'node'];
  const tsc = [
    join(root, 'node_modules/typescript/bin/tsc'),
    '--strict',
    '--lib',
    'es2023',
    '--module',
    'nodenext',
    ...types,
  ];
  const options = {
    cwd: app.dir,
    env: { ...cleanEnv(stack.dir), STEWARD_ADDRESS: stack.address, STEWARD_TOKEN: stack.token },
  };

  expect(await run(process.execPath, [...tsc, 'script.ts'], options)).toMatchObject({
    status: 0,
    stdout: '',
  });
  await rm(installed, { recursive: true });
  await symlink(root, installed);
  const { stdout, stderr } = await run(process.execPath, ['script.js', app.dir], options);

  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject({
    agent: { name: 'docs', createdBy: 'director', triggers: [{ type: 'event', event: 'task_merged' }] },
    stewards: ['docs', 'm-steward-1', 'r-steward-1'],
    notFound: true,
  });
});

test('the manual names every call', async () => {
  const manual = await readFile(join(root, 'docs/reference/sdk.md'), 'utf8');

  expect(Object.keys(stack.connect()).filter((call) => !new RegExp(`\\b${call}\\b`).test(manual))).toEqual(
    [],
  );
});

test('the local admin token goes to the local address alone', async () => {
  const home = join(stack.dir, 'local-home');
  await mkdir(home);
  await writeFile(join(home, 'token'), stack.token);
  const listAt = async (localAddress: string) => {
    await writeFile(join(home, 'address'), localAddress);
    return stack.cli(['project', 'list'], { env: { STEWARD_HOME: home, STEWARD_TOKEN: undefined } });
  };

  expect(await listAt(stack.address)).toMatchObject({ status: 0 });
  expect(await listAt('local.invalid:7420')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('STEWARD_TOKEN'),
  });
});

test('bad input is refused by name, as a typed error', async () => {
  const { steward } = await stack.project();
  const misspelled: object = { autoMerg: false };

  await expect(steward.updateProject(misspelled)).rejects.toThrow('Did you mean "autoMerge"?');
  await expect(steward.createTask({ title: 'A', priority: 1.5 })).rejects.toMatchObject({
    field: 'priority',
  });
  await expect(steward.createTask({ title: '' })).rejects.toBeInstanceOf(InvalidInputError);
  await expect(steward.registerWorker({ name: 'm-steward-1' })).rejects.toBeInstanceOf(AlreadyExistsError);
});

test('a wait ends with its signal, and with its connection', async () => {
  const project = await stack.project();
  const { id } = await project.steward.createTask({ title: 'Never' });
  const [stop, other] = [new AbortController(), stack.connect()];

  const aborted = other.waitForTasks([id], {
    signal: stop.signal,
    onProgress: () => stop.abort(new Error('enough')),
  });
  await expect(aborted).rejects.toThrow('enough');
  await expect(other.waitForTasks([id], { onProgress: () => other.close() })).rejects.toThrow('closed');
});

test('a wait outlasts the death of the services', async () => {
  const { steward } = await stack.project();
  const task = await steward.createTask({ title: 'Patient' });
  const progress: WaitProgress[] = [];
  const waiting = steward.waitForTasks([task.id], { onProgress: (each) => progress.push(each) });

  await until('the wait has begun', () => progress.length > 0);
  await stack.processes.all!.kill();
  await until('the wait has noticed', () => progress.some(({ connected }) => !connected));
  await stack.start();
  await until('the task is closed', () => steward.closeTask(task.id));

  expect(await waiting).toMatchObject({
    outcome: 'succeeded',
    tasks: [{ resolution: 'done' }],
    problems: [],
  });
  expect(progress.at(-1)).toMatchObject({ finished: 1, total: 1, connected: true });
});
