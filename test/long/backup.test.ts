import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from '@jest/globals';
import { programCache } from '@steward/process';
import { MongoClient } from 'mongodb';
import { create, extract } from 'tar';
import { repository, root, startStack, until, waitFor, type Stack } from '../harness';
import { jsonCli } from '../harness/main-job';
import { sandpit } from '../harness/sandpit';

const pit = await sandpit();
const endings: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const end of endings) await end();
  await pit.clear();
});

function storageOf(stack: Stack) {
  const { STEWARD_MONGODB_URL, STEWARD_DATA_DIR, STEWARD_SECRET_KEY } = stack.processes.all!.env;
  return { env: { STEWARD_MONGODB_URL, STEWARD_DATA_DIR, STEWARD_SECRET_KEY } };
}

async function formatsOf(stack: Stack) {
  const client = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  const indexes = {};
  for (const { name } of (await client.db().admin().listDatabases()).databases.filter((it) =>
    it.name.startsWith('steward_'),
  ))
    for (const collection of await client.db(name).collections()) {
      const own = (await collection.indexes()).filter((index) => index.name !== '_id_');
      if (own.length > 0) indexes[collection.namespace] = own.sort((a, b) => a.name!.localeCompare(b.name!));
    }
  await client.close();
  return indexes;
}

describe('a backup of a working stack', () => {
  const file = join(pit.dir, 'backup.tar.gz');
  const env = { STEWARD_SECRET_KEY: 'k'.repeat(32) };

  test('is restored on new servers, where unlanded branches land and a session goes on', async () => {
    const [old, fresh] = [await startStack({ env }), await startStack({ env })];
    endings.push(
      () => old.stop(),
      () => fresh.stop(),
    );
    const project = await old.project({
      files: { '.gitattributes': 'Quick filter=lfs\n' },
      test: 'test "$KEY" = hidden && ! grep sha256 Quick',
    });
    await project.steward.setSecret({ name: 'KEY', value: 'hidden', purposes: ['gate'] });
    await project.steward.pauseQueue();
    await project.worker(
      'w',
      `[ "$STEWARD_TASK_TITLE" = Quick ] || { ${waitFor('slow')}; }; echo text > "$STEWARD_TASK_TITLE"`,
    );
    const quick = await project.waitFor(await project.steward.createTask({ title: 'Quick' }), {
      mergeStatus: 'pending',
    });
    const slow = await project.steward.createTask({ title: 'Slow' });
    await project.reached('slow');
    const tasks = await project.steward.listTasks({ statuses: ['review'] });

    expect(await old.cli(['backup', file], storageOf(old))).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('1 project,'),
    });
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    expect((await old.cli(['backup', file], storageOf(old))).stderr).toContain('exists already');
    expect((await old.cli(['restore', file], storageOf(old))).stderr).toContain('a restore replaces none');
    expect((await fresh.cli(['restore', file], storageOf(fresh))).stderr).toContain('Stop them');
    await Promise.all([old, fresh].map(({ processes }) => processes.all!.stop()));
    await until(
      'it is restored',
      async () => (await fresh.cli(['restore', file], storageOf(fresh))).status === 0,
    );
    await fresh.start();

    const steward = fresh.connect();
    expect(await steward.listTasks({ statuses: ['review'] })).toEqual(tasks);
    expect(await formatsOf(fresh)).toEqual(await formatsOf(old));
    await project.release('slow');
    await steward.resumeQueue();
    for (const { id } of [quick, slow])
      await until(`${id} lands`, async () => (await steward.getTask(id)).resolution === 'merged');
    expect(await project.files()).toEqual(['.gitattributes', 'Quick', 'Slow']);
    const [, oid] = /sha256:(\w+)/.exec(await project.read('Quick'))!;
    const object = join(project.origin.dir, 'lfs/objects', oid!.slice(0, 2), oid!.slice(2, 4), oid!);
    expect(await readFile(object, 'utf8')).toBe('text\n');
    expect(await project.untestedTips()).toEqual([]);
  }, 300_000);

  async function altered(name: string, alter: (folder: string, files: string[]) => Promise<unknown>) {
    const cwd = join(pit.dir, name);
    await mkdir(cwd);
    await extract({ file, cwd });
    await alter(cwd, await readdir(cwd));
    await create({ file: `${cwd}.tar.gz`, cwd, gzip: true }, await readdir(cwd));
    return `${cwd}.tar.gz`;
  }
  const halve = async (from: string, to = from) => {
    const bytes = await readFile(from);
    await writeFile(to, bytes.subarray(0, bytes.length / 2));
    return to;
  };

  test('that is damaged, or from a later version, changes nothing', async () => {
    const stack = await startStack({ env });
    endings.push(() => stack.stop());
    await stack.processes.all!.stop();
    const restore = async (path: string) => (await stack.cli(['restore', path], storageOf(stack))).stderr;
    await until('the services are known to have stopped', async () =>
      (await restore('none')).includes('ENOENT'),
    );

    expect(await restore(await halve(file, join(pit.dir, 'half')))).toContain('cannot be restored');
    expect(await restore(join(root, 'README.md'))).toContain('cannot be restored');
    expect(
      await restore(await altered('later', (cwd) => writeFile(join(cwd, 'manifest.json'), '{"format": 3}'))),
    ).toContain('Upgrade Steward');
    expect(
      await restore(await altered('records', (cwd) => halve(join(cwd, 'steward_task.tasks.bson')))),
    ).toContain('steward_task.tasks.bson has');
    expect(
      await restore(
        await altered('pack', (cwd, files) =>
          halve(
            join(
              cwd,
              files.find((it) => it.endsWith('.pack'))!,
            ),
          ),
        ),
      ),
    ).toContain('cannot be rebuilt');
    const otherKey = { env: { ...storageOf(stack).env, STEWARD_SECRET_KEY: 'o'.repeat(32) } };
    expect((await stack.cli(['restore', file], otherKey)).stderr).toContain('STEWARD_SECRET_KEY is another');

    await stack.start();
    expect(await stack.connect().listProjects()).toEqual([]);
  }, 300_000);
});

const stored = join(root, 'test/stored');
const releases = (await readdir(stored)).filter((name) => existsSync(join(stored, name, 'backup.tar.gz')));

test("a local stack's backup holds no key or token, and a restore finds the key or says where it was", async () => {
  const dir = join(pit.dir, 'keys');
  await mkdir(dir);
  const inHome = (name: string) => {
    const env = { STEWARD_HOME: join(dir, name), STEWARD_CACHE_DIR: join(programCache(), '..') };
    const steward = jsonCli(dir, env);
    endings.push(() => steward('down'));
    return steward;
  };
  const [first, near, far, keyless] = [inHome('first'), inHome('near'), inHome('far'), inHome('keyless')];
  const keyOf = (name: string) => join(dir, name, 'keys/secret-key');
  await first('restore', join(stored, '0.1.0/backup.tar.gz'));
  await first('up', '--detach', '--port', '0');
  const key = await readFile(keyOf('first'), 'utf8');

  expect((await first('backup', 'plain.tar.gz')).notes).toEqual([expect.stringContaining(keyOf('first'))]);
  await first('backup', '--with-key', 'whole.tar.gz');
  await first('down');
  const holds = async (name: string, secret: string) =>
    gunzipSync(await readFile(join(dir, name))).includes(
      (await readFile(join(dir, 'first', secret), 'utf8')).trim(),
    );
  for (const secret of ['keys/secret-key', 'keys/service-token', 'token', 'servers/mongodb/steward.key'])
    expect([secret, await holds('plain.tar.gz', secret)]).toEqual([secret, false]);
  expect(await holds('whole.tar.gz', 'keys/secret-key')).toBe(true);

  await near('restore', 'plain.tar.gz');
  expect(await readFile(keyOf('near'), 'utf8')).toBe(key);

  await writeFile(keyOf('first'), 'w'.repeat(64));
  await writeFile(join(dir, 'copy'), `\ufeff${key.trim()}\r\n`, 'utf16le');
  await expect(far('restore', 'plain.tar.gz')).rejects.toThrow(`the key was the file ${keyOf('first')}`);
  await expect(far('restore', 'plain.tar.gz', '--key-file', keyOf('first'))).rejects.toThrow('does not hold');
  await far('restore', 'plain.tar.gz', '--key-file', 'copy');
  expect(await readFile(keyOf('far'), 'utf8')).toBe(key);

  expect((await keyless('restore', 'plain.tar.gz', '--without-secrets')).notes).toEqual(
    expect.arrayContaining([
      '  shop: steward secret set KEY --for gate',
      '  shop: steward project set --env MODE=<value>',
    ]),
  );
  await keyless('up', '--detach', '--port', '0');
  await keyless('project', 'set', '--env', 'MODE=strict');
  expect(await keyless('secret', 'list')).toMatchObject([{ name: 'KEY' }]);
  await keyless('down');
}, 300_000);

test.each(releases)(
  'what the release %s stored opens whole in a local stack, and its unlanded work lands',
  async (name) => {
    const dir = join(pit.dir, name);
    await mkdir(dir);
    await repository(dir).git(
      'clone',
      '--quiet',
      '--bare',
      '--branch',
      'main',
      join(stored, name, 'origin.bundle'),
      'origin.git',
    );
    await writeFile(
      join(dir, '.gitconfig'),
      `[url "${join(dir, 'origin.git')}"]\ninsteadOf = ssh://127.0.0.1/shop.git\n`,
    );
    const steward = jsonCli(dir, {
      STEWARD_HOME: join(dir, 'home'),
      STEWARD_CACHE_DIR: join(programCache(), '..'),
      // The records grow older every day.
      STEWARD_KEEP_TRANSCRIPTS: 'forever',
      STEWARD_KEEP_LOGS: 'forever',
      STEWARD_KEEP_RECORDS: 'forever',
    });
    endings.push(() => steward('down'));

    await steward('restore', join(stored, name, 'backup.tar.gz'));
    await steward('up', '--detach', '--port', '0');

    // The one answer that is meant to differ: a project that never chose has today's default, a sandbox.
    const { answers, unlanded, unapproved, asking } = JSON.parse(
      await readFile(join(stored, name, 'answers.json'), 'utf8'),
      (key, value) => (key === 'sandbox' ? true : value),
    );
    for (const { command, answer } of answers)
      expect({ command, answer: await steward(...command) }).toMatchObject({ command, answer });
    await expect(steward('restore', join(stored, name, 'backup.tar.gz'))).rejects.toThrow('steward down');
    await steward('queue', 'resume');
    await steward('task', 'wait', unlanded, '--timeout', '90s');
    expect(await repository(join(dir, 'origin.git')).git('show', 'main:Unlanded')).toBe('Unlanded');
    if (name === '0.1.0') return;

    await steward('queue', 'approve', unapproved);
    await steward('task', 'wait', unapproved, '--timeout', '90s');
    await steward('run', 'answer', asking, 'yes');
    await steward('project', 'resume');
    await until('the run has gone on', async () => (await steward('show', asking)).status === 'completed');
    expect((await steward('show', asking)).steps.at(-1).output).toBe('Saved');
  },
  300_000,
);
