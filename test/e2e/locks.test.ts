import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import { LockServiceDefinition } from '@steward/api/lock/v1/lock';
import { overlaps } from '@steward/paths';
import fc from 'fast-check';
import { MongoClient } from 'mongodb';
import { cleanEnv, run, until, useStack, waitFor } from '../harness';

const stack = useStack({ split: true });
const closing = [];
afterAll(() => Promise.all(closing.map((it) => it.close())));

async function claimed({ steward }, agent, fields = {}) {
  const { id } = await steward.createTask({ title: `Work of ${agent}`, ...fields });
  return (await steward.claimTask({ id, agent })).id;
}

const lockedPaths = async (steward, filter?) => (await steward.listLocks(filter)).map(({ path }) => path);
const outcomeOf = (call) =>
  call.then(
    () => 'ok',
    ({ reason }) => reason,
  );

function replicaAt(address) {
  const channel = openChannel(address);
  closing.push(channel);
  return createClient(LockServiceDefinition, channel, { token: stack.token });
}

test('paths conflict however they are spelled, and a set is taken whole or not at all', async () => {
  const project = await stack.project();
  const { steward } = project;
  const [ada, bob] = [await claimed(project, 'ada'), await claimed(project, 'bob')];

  for (const [held, wanted, outcome] of [
    ['src/**', 'src/app.ts', 'locked'],
    ['src/app.ts', 'src', 'locked'],
    ['src/a*.ts', 'src/*b.ts', 'locked'],
    ['./a', 'a', 'locked'],
    ['a\\b', 'a/b', 'locked'],
    ['x/y', '.', 'locked'],
    ['app/[id]/page.tsx', 'app/[id]/page.tsx', 'locked'],
    ['app/[id]/page.tsx', 'app/i/page.tsx', 'ok'],
    ['src/*.ts', 'src/*.css', 'ok'],
    ['src', 'src2', 'ok'],
    ['src/**/*.sql', 'src/app.ts', 'ok'],
    ['a', '../a', 'invalid_input'],
    ['a', '/etc/hosts', 'invalid_input'],
  ]) {
    await steward.acquireLocks(ada, [held]);
    const got = await outcomeOf(steward.acquireLocks(bob, ['free', wanted]));
    const taken = await steward.releaseLocks(bob);
    expect([held, wanted, got, taken.length]).toEqual([held, wanted, outcome, outcome === 'ok' ? 2 : 0]);
    await steward.releaseLocks(ada);
  }

  await steward.acquireLocks(ada, ['src/**', 'src/a.ts', 'docs', 'lib']);
  await expect(steward.acquireLocks(bob, ['docs'])).rejects.toThrow(
    `docs is locked by ada (task ${ada}, "Work of ada") for another 10m.`,
  );
  await expect(steward.acquireLocks(bob, ['src/b'])).rejects.toThrow(
    'src/b overlaps src/**, which is locked by ada',
  );
  expect(await lockedPaths(steward, { paths: ['src/a.ts'] })).toEqual(['src/**', 'src/a.ts']);
  const replica = replicaAt(stack.address);
  const { nextPageToken: pageToken } = await replica.listLocks({ project: project.id, pageSize: 3 });
  expect(await replica.listLocks({ project: project.id, pageToken })).toMatchObject({
    locks: [{ path: 'src/a.ts', agent: 'ada', taskTitle: 'Work of ada', fence: 1 }],
    nextPageToken: '',
  });

  await steward.acquireLocks(bob, ['once'], { requestId: 'r' });
  await steward.releaseLocks(bob, { paths: ['once'] });
  await steward.acquireLocks(bob, ['once'], { requestId: 'r' });
  expect(await lockedPaths(steward, { taskId: bob })).toEqual([]);

  const globs = Array.from({ length: 101 }, (_, n) => `many/${n}/*.{ts,css}`);
  await expect(steward.createTask({ title: 't', files: globs })).rejects.toThrow('files has too many globs');
  await expect(steward.acquireLocks(bob, globs)).rejects.toThrow(
    'paths has too many globs; the limit is 200',
  );
  await steward.acquireLocks(bob, globs.slice(1));
  await steward.acquireLocks(bob, [globs[1], 'plain']);
  await expect(steward.acquireLocks(bob, [globs[0]])).rejects.toThrow('202 globs; the limit is 200');
});

test('locks end with their claim, however it ends, and an old fence takes none', async () => {
  const project = await stack.project();
  const { steward } = project;
  for (const end of [
    (id) => steward.completeTask(id, { noChanges: true }),
    (id) => steward.cancelTask(id),
    (id) => steward.deferTask(id),
    (id) => steward.closeTask(id),
    (id) => steward.handOffTask(id, { message: 'later' }),
  ]) {
    const id = await claimed(project, 'ada');
    await steward.acquireLocks(id, ['a']);
    expect(await lockedPaths(steward)).toEqual(['a']);
    await end(id);
    expect(await lockedPaths(steward)).toEqual([]);
    expect(await outcomeOf(steward.acquireLocks(id, ['a']))).toBe('claim_lost');
  }

  const { id } = await steward.claimTask({ agent: 'bob' });
  const stranger = stack.connect({ token: (await steward.createToken({ role: 'agent' })).token });
  expect(await outcomeOf(steward.acquireLocks(id, ['a'], { fence: 1 }))).toBe('claim_lost');
  expect(await outcomeOf(stranger.acquireLocks(id, ['a']))).toBe('claim_lost');
  expect(await outcomeOf(stranger.releaseLocks(id))).toBe('claim_lost');
});

test('a claim that is taken up again has none of its locks, even if their end was missed', async () => {
  const project = await stack.project();
  const { steward } = project;
  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  closing.push(mongo);
  const records = mongo.db('steward_lock').collection('locks');
  const [slow, quick, gone] = [
    await claimed(project, 'slow'),
    await claimed(project, 'quick'),
    await claimed(project, 'gone'),
  ];
  await steward.acquireLocks(slow, ['src/**', 'docs']);
  await steward.acquireLocks(gone, ['old']);
  const before = await records.find({ taskId: slow }).toArray();

  await stack.processes.lock.kill();
  await steward.cancelTask(gone);
  const tasks = mongo.db('steward_task').collection('tasks');
  // The renewal for an earlier call may still be on its way, and put the end off again.
  await until('the claim has run out', async () => {
    await tasks.updateOne({ _id: slow, status: 'in_progress' }, { $set: { 'claim.expiresAt': new Date(0) } });
    return (await steward.getTask(slow)).status === 'open';
  });
  expect(await steward.renewClaim(slow)).toMatchObject({ status: 'in_progress', fence: 1 });
  await stack.start();
  await until(
    'the records are swept',
    async () => (await records.countDocuments({ projectId: project.id })) === 0,
  );

  // As if the old term's write had been under way all this time.
  await records.insertMany(before);
  await steward.acquireLocks(quick, ['src/app.ts']);
  expect(await lockedPaths(steward)).toEqual(['src/app.ts']);
  expect(await outcomeOf(steward.acquireLocks(slow, ['src/**']))).toBe('locked');
});

test('racing callers on two replicas never hold overlapping locks', async () => {
  const project = await stack.project();
  const replicas = [
    replicaAt(stack.processes.lock.env.STEWARD_LISTEN),
    replicaAt(await stack.addReplica('lock')),
  ];
  const tasks = await Promise.all(Array.from({ length: 6 }, (_, n) => claimed(project, `agent-${n}`)));
  const path = fc.constantFrom(
    'a',
    'a/b',
    'a/c',
    'a/b/x.ts',
    'a/*/x.ts',
    'a/**/*.css',
    'b',
    'b/**',
    '*/c',
    'c',
    'd',
  );
  const script = fc.array(fc.uniqueArray(path, { minLength: 1, maxLength: 2 }), {
    minLength: 2,
    maxLength: 2,
  });
  const counts = { ok: 0, locked: 0 };

  const property = fc.asyncProperty(fc.tuple(...tasks.map(() => script)), async (scripts) => {
    const held = [];
    await Promise.all(
      tasks.map(async (taskId, n) => {
        for (const [step, paths] of scripts[n].entries()) {
          const outcome = await outcomeOf(replicas[(n + step) % 2].acquireLocks({ taskId, paths }));
          counts[outcome]++;
          if (outcome === 'ok') held.push(...paths.map((it) => ({ taskId, path: it })));
        }
      }),
    );
    const stored = await Promise.all(tasks.map((taskId, n) => replicas[n % 2].releaseLocks({ taskId })));

    expect(held.filter((a) => held.some((b) => a.taskId !== b.taskId && overlaps(a.path, b.path)))).toEqual(
      [],
    );
    expect(stored.map(({ paths }) => new Set(paths))).toEqual(
      tasks.map((id) => new Set(held.filter(({ taskId }) => taskId === id).map((it) => it.path))),
    );
  });
  await fc.assert(property, { seed: 4, numRuns: 12, endOnFailure: true });

  expect(Object.keys(counts)).toEqual(['ok', 'locked']);
  expect(Math.min(counts.ok, counts.locked)).toBeGreaterThan(20);
});

test("clusters see nothing of each other's locks and presence", async () => {
  const [ours, theirs] = [await stack.project(), await stack.project({ cluster: 'team-b' })];
  const [ourTask, theirTask] = [await claimed(ours, 'ada'), await claimed(theirs, 'bob')];
  await ours.steward.acquireLocks(ourTask, ['.']);
  await theirs.steward.acquireLocks(theirTask, ['a']);
  await Promise.all([ours.steward.listLocks(), ours.steward.listPresence()]);

  expect(await lockedPaths(theirs.steward)).toEqual(['a']);
  expect(await theirs.steward.listPresence()).toMatchObject([{ agent: 'bob' }]);
  const across = theirs.steward.forProject(ours.id);
  const calls = [
    across.listLocks(),
    across.listPresence(),
    across.setPresence({ agent: 'ada' }),
    across.acquireLocks(ourTask, ['b']),
    across.releaseLocks(ourTask),
  ];
  expect(await Promise.all(calls.map(outcomeOf))).toEqual(Array(5).fill('not_found'));
});

test('two runners never start tasks whose files overlap, and start the others meanwhile', async () => {
  const project = await stack.project();
  const { steward } = project;
  const outside = await claimed(project, 'outsider', { files: ['src/**'] });
  // Making a folder fails if another session has made it and not yet removed it.
  const exclusive = 'mkdir "$SCRATCH/busy" || touch "$SCRATCH/clash"; sleep 0.1; rmdir "$SCRATCH/busy"';
  await project.worker(
    'w',
    `case $STEWARD_TASK_TITLE in free) mkdir docs; cd docs; steward lock acquire a.md; ${waitFor('free')} ;; *) ${exclusive} ;; esac`,
    8,
  );
  const lines = [['src/a.ts'], ['src'], ['src/*.ts'], ['src/a.ts', 'b']].map((files) => ({
    title: 'shared',
    files,
  }));
  const tasks = await steward.importTasks(
    [...lines, { title: 'free', files: ['docs'] }].map((it) => JSON.stringify(it)).join('\n'),
  );

  await project.reached('free');
  expect(await lockedPaths(steward)).toEqual(['docs/a.md']);
  expect(await steward.listTasks({ ready: true })).toHaveLength(4);
  expect(await steward.listPresence()).toMatchObject([
    { agent: 'outsider', taskIds: [outside] },
    { agent: 'w', taskIds: [tasks[4].id], lastActivityAt: expect.any(Date) },
  ]);
  await project.release('free');
  await steward.completeTask(outside, { noChanges: true });

  for (const task of tasks) await project.waitFor(task, { resolution: 'done' });
  expect(existsSync(join(project.scratch, 'clash'))).toBe(false);
});

describe('in a clone', () => {
  async function setUp() {
    const project = await stack.project({ files: { 'src/a.ts': 'a', 'README.md': 'r' } });
    const cli = (args, cwd = project.clone.dir) => stack.cli(args, { cwd });
    let commits = 0;
    async function commit(file, { cwd = project.clone.dir, ...env } = {}) {
      await writeFile(join(cwd, file), `edit ${++commits}`);
      const author = ['-c', 'user.name=T', '-c', 'user.email=t@example.com'];
      return run('git', [...author, 'commit', '--quiet', '--message', 'Edit', file], {
        cwd,
        env: { ...cleanEnv(project.dir), STEWARD_ADDRESS: stack.address, STEWARD_TOKEN: stack.token, ...env },
      });
    }
    return { project, cli, commit, ada: await claimed(project, 'ada'), bob: await claimed(project, 'bob') };
  }

  test("the hook refuses others' commits, and neither the holder's nor any while Steward is unreachable", async () => {
    const { project, cli, commit, ada, bob } = await setUp();
    const other = join(project.dir, 'worktree');
    await project.clone.git('worktree', 'add', '--quiet', other);
    const src = join(project.clone.dir, 'src');

    const acquired = await cli(['lock', 'acquire', '*.ts', join(src, 'new/b'), '--task', ada, '--json'], src);
    expect(JSON.parse(acquired.stdout).map(({ path }) => path)).toEqual(['src/*.ts', 'src/new/b']);
    expect(await cli(['lock', 'acquire', 'src/a.ts', '--task', bob], other)).toMatchObject({ status: 1 });
    expect(await cli(['lock', 'acquire', '../../a', '--task', bob], src)).toMatchObject({ status: 2 });
    expect(await cli(['lock', 'check', 'src'], other)).toMatchObject({ status: 1 });
    expect(await cli(['lock', 'hook', 'install'], other)).toMatchObject({ status: 0 });

    const locked = expect.stringContaining(`src/*.ts is locked by ada (task ${ada}`);
    expect(await commit('src/a.ts', { cwd: other })).toMatchObject({ status: 1, stderr: locked });
    for (const options of [{}, { cwd: other, STEWARD_TASK_ID: ada }])
      expect(await commit('src/a.ts', options)).toMatchObject({ status: 0, stderr: '' });
    expect(await commit('README.md', { cwd: other })).toMatchObject({ status: 0, stderr: '' });

    await project.clone.git('switch', '--quiet', '--create', `work-on-${ada}`);
    await project.steward.handOffTask(ada, { message: 'yours' });
    await project.steward.claimTask({ id: ada, agent: 'cat' });
    const unrelated = join(project.dir, 'unrelated');
    await project.clone.git('init', '--quiet', unrelated);
    await mkdir(join(unrelated, 'lib'));
    expect(await cli(['lock', 'acquire', 'src/a.ts', '--task', ada], join(unrelated, 'lib'))).toMatchObject({
      stdout: expect.stringMatching(/^src\/a\.ts /m),
      stderr: expect.stringContaining(`not a clone of ${project.name}`),
    });
    expect(await commit('src/a.ts')).toMatchObject({ status: 1, stderr: expect.stringContaining('by cat') });

    const unchecked = { status: 0, stderr: expect.stringContaining('locks were not checked') };
    expect(await commit('src/a.ts', { cwd: other, STEWARD_ADDRESS: '', STEWARD_TOKEN: '' })).toMatchObject(
      unchecked,
    );
    await project.clone.git('config', 'steward.program', join(project.dir, 'uninstalled.js'));
    expect(await commit('src/a.ts', { cwd: other, PATH: '/usr/bin:/bin' })).toMatchObject({
      status: 0,
      stderr: '',
    });
    await writeFile(join(project.dir, 'uninstalled.js'), 'throw new Error("broken")');
    expect(await commit('src/a.ts', { cwd: other })).toMatchObject({ status: 0 });
  });

  test('the hook keeps the one that was there, wherever core.hooksPath points', async () => {
    const { project, cli, commit } = await setUp();
    const hook = join(project.clone.dir, '.githooks/pre-commit');
    await mkdir(join(hook, '..'));
    await project.clone.git('config', 'core.hooksPath', '.githooks');

    for (const script of [
      '#!/bin/sh -eu\necho mine >&2\nexit 3\n',
      `#!${process.execPath}\nthrow "mine";\n`,
    ]) {
      await writeFile(hook, script);
      await chmod(hook, 0o755);
      for (const _ of [1, 2]) await cli(['lock', 'hook', 'install'], join(project.clone.dir, 'src'));
      expect((await readFile(hook, 'utf8')).match(/BEGIN steward/g)).toHaveLength(1);
      expect(await commit('README.md')).toMatchObject({ status: 1, stderr: expect.stringContaining('mine') });

      await cli(['lock', 'hook', 'remove']);
      expect(await readFile(hook, 'utf8')).toBe(script);
    }
  });
});
