import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { findSandbox, onPath } from '@steward/process';
import { Client, Connection } from '@temporalio/client';
import { MongoClient } from 'mongodb';
import { until, useStack, waitFor } from '../harness';

// The runner's PATH has no git-lfs, and no bubblewrap until a test puts it there.
const tools = mkdtempSync(join(tmpdir(), 'steward-tools-'));
for (const tool of 'git sh find cp grep chmod cat ls touch sleep mkdir uname sed basename'.split(' '))
  symlinkSync(onPath(tool)[0]!, join(tools, tool));
afterAll(() => rmSync(tools, { recursive: true }));

const stack = useStack({ env: { PATH: tools } });

async function installBubblewrap() {
  const found = await findSandbox();
  if (found.outcome === 'unusable') throw new Error(found.problem);
  if (!readdirSync(tools).includes('bwrap')) symlinkSync(found.program, join(tools, 'bwrap'));
}

test('without git-lfs, init and the check say so, and a large file is held and not committed raw', async () => {
  const project = await stack.project({ files: { '.gitattributes': '*.bin filter=lfs\n' } });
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
  const { notes } = await project.steward.initProject({ source: project.clone.dir, test: 'true' });
  expect(notes.join()).toContain('git-lfs is not installed');
});

(process.platform === 'linux' ? describe : describe.skip)('--sandbox', () => {
  test('without bubblewrap the queue holds and blames nobody, and goes on once it is there', async () => {
    const project = await stack.project();
    const cli = (...args: string[]) => stack.cli([...args, '--project', project.name]);
    expect((await project.steward.getProject()).sandbox).toBe(false);
    expect((await cli('project', 'set', '--sandbox', '--test', 'test -e a')).stdout).toMatch(/sandbox +on/);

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
    await installBubblewrap();
    await project.waitFor(task, { resolution: 'merged' });
    expect(await project.fixesOf(task)).toEqual([]);
  });

  test("a gate and its setup see their checkout, and not the origin, the stack's data or an earlier gate's home", async () => {
    await installBubblewrap();
    const project = await stack.project({ setup: 'mkdir deps && echo dep > deps/x' });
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
