import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { onPath } from '@steward/process';
import { Client, Connection } from '@temporalio/client';
import { MongoClient } from 'mongodb';
import { until, useStack, waitFor } from '../harness';
import { sandboxProgram } from '../harness/sandbox';

// The runner's PATH has no git-lfs, and a bubblewrap that a test can break. Its cache has no other.
const tools = mkdtempSync(join(tmpdir(), 'steward-tools-'));
for (const tool of 'git node sh find cp grep chmod cat ls touch sleep mkdir uname sed basename'.split(' '))
  symlinkSync(onPath(tool)[0]!, join(tools, tool));
afterAll(() => rmSync(tools, { recursive: true }));

const stack = useStack({ env: { PATH: tools } });

function installBubblewrap() {
  rmSync(join(tools, 'bwrap'), { force: true });
  symlinkSync(sandboxProgram, join(tools, 'bwrap'));
}

test('without git-lfs, init and the check say so, and a large file is held and not committed raw', async () => {
  const project = await stack.project({ files: { '.gitattributes': '*.bin filter=lfs\n' }, sandbox: false });
  await project.worker('w', 'echo content > logo.bin');

  const task = await project.waitFor(await project.steward.createTask({ title: 'Logo' }), {
    status: 'deferred',
  });

  expect(task.deferredReason).toMatch(/logo\.bin \(filter=lfs\).*Install git-lfs/);
  expect((await project.steward.checkProject()).checks).toContainEqual(
    expect.objectContaining({
      name: 'lfs',
      ok: false,
      detail: expect.stringContaining('git-lfs is not installed'),
    }),
  );
  await project.clone.git('remote', 'remove', 'origin');
  const { notes } = await project.steward.initProject({
    source: project.clone.dir,
    test: 'true',
    sandbox: false,
  });
  expect(notes.join()).toContain('git-lfs is not installed');
});

(process.platform === 'linux' && sandboxProgram ? describe : describe.skip)(
  'where no sandbox can be made',
  () => {
    test('init says why, and goes on only with --no-sandbox', async () => {
      const { clone } = await stack.project({ sandbox: false });
      await clone.git('remote', 'remove', 'origin');
      writeFileSync(
        join(tools, 'bwrap'),
        '#!/bin/sh\necho "No permissions to create namespace" >&2; exit 1',
        {
          mode: 0o755,
        },
      );
      const init = (...flags) => stack.cli(['init', clone.dir, '--test', 'true', ...flags]);

      expect(await init()).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/No permissions to create namespace.*user namespaces.*--no-sandbox/s),
      });
      expect((await init('--no-sandbox')).stdout).toMatch(/^Registered.*sandbox +off/s);
      rmSync(join(tools, 'bwrap'));
    });

    test('the queue holds and blames nobody, and goes on once it is mended', async () => {
      const project = await stack.project({ sandbox: false });
      const cli = (...args: string[]) => stack.cli([...args, '--project', project.name]);
      expect((await cli('project', 'set', '--sandbox')).stdout).toMatch(/sandbox +on/);

      const task = await project.submit({ a: 'a' });
      const check = await cli('project', 'check');
      await until('the log says why the gate waits', async () => {
        const [gate] = (await project.steward.getQueue()).gates;
        return gate && (await project.gateLog(gate)).includes('bubblewrap is not installed');
      });

      expect(check).toMatchObject({
        status: 1,
        stdout: expect.stringContaining('Install the package "bubblewrap"'),
      });
      expect(await project.mergeStatuses(task)).toEqual(['testing']);
      installBubblewrap();
      await project.waitFor(task, { resolution: 'merged' });
      expect(await project.fixesOf(task)).toEqual([]);
    });
  },
);

(process.platform === 'linux' && sandboxProgram ? describe : describe.skip)('by default', () => {
  const server = createServer((_, response) => response.end());
  const fetching = (url) => `node -e "fetch('${url}').catch((error) => { throw error.cause })"`;
  let host;
  beforeAll(async () => {
    installBubblewrap();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    host = `127.0.0.1:${server.address().port}`;
  });
  afterAll(() => server.close());

  test("a gate and its setup see their checkout, and not the origin, the stack's data or an earlier gate's home", async () => {
    const project = await stack.project({ setup: 'mkdir deps && echo dep > deps/x', sandbox: false });
    const outside = [
      project.origin.dir,
      project.clone.dir,
      join(stack.dataDir('all'), 'mirrors'),
      join(stack.dir, 'servers'),
    ];
    await project.steward.updateProject({
      test: `set -e; git log -1 --oneline; cat deps/x; touch "$TMPDIR/x"
        for path in ~/left ${outside.join(' ')}; do [ ! -e "$path" ] || { echo "sees $path"; exit 1; }; done; touch ~/left`,
    });
    expect((await project.steward.checkProject()).checks.at(-1)?.detail).toContain(
      `sees ${project.origin.dir}`,
    );
    rmSync(join(stack.dir, 'home/left'), { force: true });

    await project.steward.updateProject({ sandbox: true });

    for (const name of ['a', 'b'])
      await project.waitFor(await project.submit({ [name]: name }), { resolution: 'merged' });
    expect((await project.steward.listGates()).map(({ status }) => status)).toEqual(['passed', 'passed']);
  });

  test("what a gate's setup does to the repository's own folders reaches no later gate", async () => {
    const project = await stack.project({
      setup: 'if [ -e first ] && [ ! -e second ]; then mkdir src/.git; chmod +t src; fi',
      test: '[ ! -e second ] || { [ ! -e src/.git ] && [ ! -k src ]; }',
    });

    for (const files of [{ first: '', 'src/a': '' }, { second: '' }])
      await project.waitFor(await project.submit(files), { resolution: 'merged' });

    expect((await project.steward.listGates()).map(({ status }) => status)).toEqual(['passed', 'passed']);
  });

  test("a careless worker cannot edit the user's checkout, read a token or push to the origin, and can use steward", async () => {
    const project = await stack.project();
    const token = join(stack.dataDir('all'), 'admin-token');
    writeFileSync(token, stack.token);
    await project.worker(
      'w',
      `echo x > ${project.clone.dir}/x; cat ${token} /proc/*/environ > seen; grep -c ${stack.token.replace(/./, '[$&]')} seen > tokens
      : > seen; git commit -q --allow-empty -m Untested; git push ${project.origin.dir} HEAD:main
      steward task show "$STEWARD_TASK_ID" > shown`,
    );

    await project.waitFor(await project.steward.createTask({ title: 'Careless' }), { resolution: 'merged' });

    expect([await project.read('tokens'), await project.read('shown')]).toEqual([
      '0',
      expect.stringContaining('Careless'),
    ]);
    expect(existsSync(join(project.clone.dir, 'x'))).toBe(false);
    expect(await project.origin.git('rev-list', '--walk-reflogs', '--count', 'main')).toBe('2');
  });

  test('a script that is refused its provider spends no attempt, and reaches one that a variable names', async () => {
    const project = await stack.project();
    const { steward } = project;
    const model = createServer((_, response) => response.end())
      .listen(0, '127.0.0.1')
      .unref();
    await once(model, 'listening');
    const ask = `node -e 'fetch(process.env.OPENAI_BASE_URL ?? "https://model.test")' && touch answer`;
    await project.worker('cut-off', ask);
    const task = await steward.createTask({ title: 'Ask' });

    await until('it is held', async () =>
      (await steward.getAgent('cut-off')).hold?.includes('--allow-host model.test'),
    );
    await steward.updateProject({ env: { OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}` } });
    await stack.cli(['account', 'resume', '--project', project.name]);

    await project.waitFor(task, { resolution: 'merged', attempts: 0 });
    model.close();
  });

  test('a change that needs a refused host waits unblamed while others land, and goes on once it is allowed', async () => {
    const project = await stack.project({ test: `test ! -e online || ${fetching(`http://${host}`)}` });
    const flag = `--allow-host ${host}`;

    const [needy, plain] = [await project.submit({ online: 'x' }), await project.submit({ plain: 'x' })];

    const { deferredReason } = await project.waitFor(needy, { status: 'deferred' });
    const gate = (await project.steward.listGates({ taskId: needy.id })).find(
      ({ status }) => status === 'failed',
    );
    expect([deferredReason, await project.gateLog(gate)]).toEqual([
      expect.stringContaining(flag),
      expect.stringContaining(flag),
    ]);
    await project.waitFor(plain, { resolution: 'merged' });
    await stack.cli(['project', 'set', ...flag.split(' '), '--project', project.name]);
    await project.waitFor(needy, { resolution: 'merged' });
    expect(await project.fixesOf(needy)).toEqual([]);
  });

  test('a setup that did without a host excuses the failure from the cache too, and runs again when it is allowed', async () => {
    const project = await stack.project({
      setup: `mkdir deps; touch deps/x; ! grep -q online package.json || { ${fetching('https://optional.test')} && touch deps/optional; } || true`,
      files: { 'package.json': '{}' },
      test: '! grep -q online package.json || test -e deps/optional',
    });

    const task = await project.submit({ 'package.json': '{ "name": "online" }' });

    await project.waitFor(task, { status: 'deferred' });
    await project.steward.updateProject({ allowHost: ['optional.test:8080'] });
    await until('it is deferred for the port', async () =>
      (await project.steward.getTask(task.id)).deferredReason?.includes('--allow-host optional.test:443'),
    );
    expect(await project.fixesOf(task)).toEqual([]);
  });

  test('a host that passing gates are refused too, or that a person has left closed, excuses no failure', async () => {
    const project = await stack.project({
      test: `${fetching('http://telemetry.test')}; test ! -e broken && { test ! -e online || ${fetching('http://api.test')}; }`,
    });

    const [broken, needy] = [await project.submit({ broken: 'x' }), await project.submit({ online: 'x' })];

    await project.waitFor(broken, { mergeStatus: 'test_failed' });
    await project.waitFor(needy, { status: 'deferred' });
    await project.steward.reopenTask(needy.id);
    await project.waitFor(needy, { mergeStatus: 'test_failed' });
    expect((await project.steward.checkProject()).checks.at(-1)).toMatchObject({
      name: 'network',
      ok: true,
      detail: expect.stringContaining('--allow-host telemetry.test'),
    });
  });

  test.each([
    ['--allow-host', 'localhost', 'needs a port'],
    ['--allow-host', 'a.test,b.test', 'must be one host'],
    ['--allow-write', '/', '--no-sandbox'],
    ['--remove-allow-host', 'a.test', 'is not among the allowed hosts'],
  ])('%s %s is refused', async (flag, value, cause) => {
    const [{ name }] = await stack.connect({}).listProjects();

    const result = await stack.cli(['project', 'set', flag, value, '--project', name]);

    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  });
});

test("an order that no runner signed does not pass a change's gate", async () => {
  const project = await stack.project({ test: `test ! -e broken || { ${waitFor('gate')}; false; }` });
  const task = await project.submit({ broken: 'x' });
  await project.reached('gate');
  const connection = await Connection.connect({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
  const temporal = new Client({ connection });
  const genuine = await until('the gate is listed', async () => {
    for await (const run of temporal.workflow.list())
      if (run.type === 'gate' && run.workflowId.includes(project.id)) return run;
  });
  const { events } = await temporal.workflow.getHandle(genuine.workflowId).fetchHistory();
  const [input, timers] = events![0]!.workflowExecutionStartedEventAttributes!.input!.payloads!.map(
    ({ data }) => JSON.parse(Buffer.from(data!).toString()),
  );

  const args = [{ ...input, commit: input.baseCommit }, timers];
  await temporal.workflow.execute('gate', { workflowId: 'altered', taskQueue: genuine.taskQueue, args });
  await connection.close();
  await project.release('gate');

  expect((await project.steward.getGate(input.gateId)).status).toBe('cancelled');
  await project.waitFor(task, { mergeStatus: 'test_failed' });
});

(process.env.STEWARD_TEST_CONTAINERS === '1' ? test.skip : test)(
  'the local MongoDB asks for a login',
  async () => {
    const mongo = new MongoClient(
      `mongodb://${new URL(stack.servers.env.STEWARD_MONGODB_URL).host}/?directConnection=true`,
    );

    await expect(mongo.db('steward_git').collection('projects').findOne()).rejects.toThrow(
      /requires authentication/,
    );
    await expect(mongo.db('admin').command({ createUser: 'first', pwd: 'x', roles: [] })).rejects.toThrow(
      /requires authentication/,
    );
    await mongo.close();
  },
);
