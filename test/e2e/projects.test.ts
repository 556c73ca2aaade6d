import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { Ajv } from 'ajv';
import { MongoClient } from 'mongodb';
import { parse } from 'yaml';
import {
  isAlive,
  noteProcess,
  repository,
  sandboxFallback,
  until,
  useStack,
  waitFor,
  type TestProject,
} from '../harness';

let client: MongoClient | undefined;
afterAll(() => client?.close());
const stack = useStack();
const FORGE_TOKEN = 'forge-token-0123456789';

/** A forge that serves the repositories in the stack's folder to whoever has the token. */
const forge = createServer((request, response) => {
  const login = Buffer.from(request.headers.authorization?.split(' ')[1] ?? '', 'base64').toString();
  if (login !== `deploy:${FORGE_TOKEN}`) {
    response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    return;
  }
  const [, path, advertise, service] = /^(.*\.git)\/(info\/refs\?service=)?git-(.*)$/.exec(request.url!)!;
  response.setHeader(
    'content-type',
    `application/x-git-${service!}-${advertise ? 'advertisement' : 'result'}`,
  );
  const banner = `# service=git-${service!}\n`;
  if (advertise) response.write(`00${(banner.length + 4).toString(16)}${banner}0000`);
  const git = spawn('git', [
    service!,
    '--stateless-rpc',
    ...(advertise ? ['--advertise-refs'] : []),
    join(stack.dir, path!),
  ]);
  if (!advertise) request.pipe(git.stdin);
  git.stdout.pipe(response);
});
afterAll(() => void forge.close());

const init = (steward, input) => steward.initProject({ ...sandboxFallback, ...input });

async function newOrigin(files: Record<string, string>) {
  const dir = await mkdtemp(join(stack.dir, 'origin-'));
  const [clone, origin] = [repository(join(dir, 'clone')), repository(join(dir, 'shop.git'))];
  await Promise.all([clone.init('--initial-branch=trunk'), origin.init('--bare', '--initial-branch=trunk')]);
  await clone.commit(files);
  await clone.git('remote', 'add', 'origin', origin.dir);
  await clone.git('push', 'origin', 'trunk');
  return { clone, origin };
}

async function mirrorUrl({ steward }: TestProject, token: string) {
  return `http://git:${token}@${stack.address}${(await steward.getProject()).gitPath}`;
}

test('init finds the repository, its target and its gate, and a second init changes the same project', async () => {
  const steward = stack.connect({ cluster: 'init' });
  const { clone, origin } = await newOrigin({ Makefile: 'test:\n\ttrue\n', 'src/a': 'a' });
  await clone.commit({ unpushed: 'x' });
  await clone.git('switch', '--create', 'feature');
  await expect(steward.getProject()).rejects.toThrow('steward init');

  const { project, notes } = await init(steward, { source: join(clone.dir, 'src') });

  expect(project).toMatchObject({
    name: 'clone',
    origin: origin.dir,
    path: clone.dir,
    target: 'trunk',
    test: 'make test',
  });
  expect(notes.join('\n')).toMatch(/lands on the remote origin.*1 unpushed commit/s);
  const again = await init(steward, { source: origin.dir, name: 'shop' });
  expect(again).toMatchObject({ created: false, project: { id: project.id, name: 'shop' } });

  const other = await newOrigin({ a: 'a' });
  await expect(init(steward, { source: other.origin.dir })).rejects.toMatchObject({
    reason: 'no_gate',
  });
  expect(await readdir(join(stack.dataDir('all'), 'mirrors/staging'))).toEqual([]);
  await init(steward, { source: other.origin.dir, test: 'true' });
  await expect(steward.getProject()).rejects.toThrow('shop, shop-2');
});

test('signed work lands on an origin that needs a token, and no secret can be read anywhere', async () => {
  const steward = stack.connect({ cluster: 'forge' });
  const { clone, origin } = await newOrigin({ a: 'a', '.gitignore': '.env' });
  await once(forge.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(forge.address() as AddressInfo).port}${origin.dir.slice(stack.dir.length)}`;
  const signingKey = join(dirname(clone.dir), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', signingKey]);
  await expect(init(steward, { source: `http://${address}`, test: 'true' })).rejects.toThrow('FORGE_TOKEN');

  const { project } = await init(steward, {
    source: `http://deploy:${FORGE_TOKEN}@${address}`,
    test: 'test "$API_KEY $MODE $FORGE_TOKEN" = "$(cut -d= -f2 .env)-key $(cut -d= -f2 .env)-mode "',
    env: { MODE: 'hidden-value-mode' },
    copy: { '.env': Buffer.from('PREFIX=hidden-value\n') },
    signingKey,
    signingFormat: 'ssh',
  });
  await steward.setSecret({ name: 'API_KEY', value: 'hidden-value-key', purposes: ['gate'] });
  const check = await steward.checkProject();
  expect(check.checks.filter(({ ok }) => !ok)).toEqual([]);
  expect(check.suggestedTimeoutMs).toBeGreaterThanOrEqual(60_000);

  await clone.commit({ b: 'b' });
  await clone.git('push', 'origin', 'HEAD:refs/heads/change');
  const [task] = await steward.submitBranches(['change']);
  await until('it is merged', async () => (await steward.getTask(task!.id)).mergeStatus === 'merged');
  await origin.write({ signers: `steward@localhost ${await readFile(`${signingKey}.pub`, 'utf8')}` });
  expect(await origin.git('-c', 'gpg.ssh.allowedSignersFile=signers', 'log', '--format=%G?')).toBe('G\nN');

  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  const records = await mongo
    .db('steward_git')
    .collection('projects')
    .find()
    .toArray()
    .finally(() => mongo.close());
  const config = await readFile(join(stack.dataDir('all'), 'mirrors', `${project.id}.git`, 'config'), 'utf8');
  const visible = JSON.stringify([records, config, project, await steward.listSecrets(), await stack.logs()]);
  expect(visible).toContain('API_KEY');
  expect(visible).not.toMatch(/hidden-value|forge-token-0/);
});

test('any role can clone, and only the holder of a claim can push, and only its work ref', async () => {
  const project = await stack.project();
  const { steward, clone } = project;
  const tokenOf = async (role: string) => (await steward.createToken({ role })).token;
  const [holder, other, reader] = [await tokenOf('agent'), await tokenOf('agent'), await tokenOf('reader')];
  const { id } = await steward.createTask({ title: 'Work' });
  const { fence } = await stack
    .connect({ project: project.name, token: holder })
    .claimTask({ id, agent: 'outsider' });
  const work = `refs/steward/work/${id}/${fence}`;
  const push = async (token: string, refspec: string) => {
    const { status, stderr } = await clone.tryGit([
      'push',
      '--force',
      await mirrorUrl(project, token),
      refspec,
    ]);
    return status === 0 ? 'pushed' : stderr;
  };

  // Large enough for git to send it in chunks, after a request that only tests its login.
  const first = await clone.commit({ big: randomBytes(1_500_000) });
  expect(await push(stack.token, 'HEAD:main')).toContain(
    '[remote rejected] HEAD -> main (only refs/steward/work/',
  );
  expect(await push(other, `HEAD:${work}`)).toContain('[remote rejected]');
  expect(await push(reader, `HEAD:${work}`)).toContain('needs the agent role');
  expect(await push('wrong', `HEAD:${work}`)).toContain('Authentication failed');
  expect(await push(holder, `HEAD:${work}9`)).toContain('[remote rejected]');
  expect(await push(holder, `HEAD:${work}`)).toBe('pushed');
  expect(await push(holder, `HEAD~:${work}`)).toBe('pushed');
  expect(await push(holder, `:${work}`)).toContain('cannot be deleted');

  const url = await mirrorUrl(project, reader);
  expect((await clone.git('ls-remote', url)).replace(/\w+\t/g, '')).toBe('HEAD\nrefs/heads/main');
  for (const version of [0, 2]) {
    const copy = repository(join(project.dir, `copy-${version}`));
    await clone.git('-c', `protocol.version=${version}`, 'clone', url, copy.dir);
    await copy.git('-c', `protocol.version=${version}`, 'fetch', 'origin', first);
    expect(await copy.git('diff', '--name-only', 'HEAD', first)).toBe('big');
  }
});

test("a task's branch is listed and cloned, and can be deleted once nothing uses it", async () => {
  const project = await stack.project({ autoMerge: false });
  const { steward, clone } = project;
  await project.worker('w', 'echo done > result');
  const { branch, commit, id } = await project.waitFor(await steward.createTask({ title: 'Make it' }), {
    mergeStatus: 'awaiting_approval',
  });
  await until('the branch is there', async () => (await steward.listBranches())[0]?.commit === commit);

  expect(await steward.listBranches()).toMatchObject([{ name: branch, taskId: id, merged: false }]);
  expect(await clone.git('ls-remote', await mirrorUrl(project, stack.token))).toContain(
    `refs/heads/${branch!}`,
  );
  await expect(steward.deleteBranch(branch!)).rejects.toMatchObject({ reason: 'branch_in_use' });
  await steward.cancelTask(id);
  await steward.deleteBranch(branch!);
  expect(await steward.listBranches()).toEqual([]);

  // Its work outlasts the branch, and stands in the way of a removal until the target has the same.
  const unlanded = async () => (await steward.removeProject(project.name, { dryRun: true })).unlanded;
  expect(await unlanded()).toEqual([{ kind: 'task', id, detail: '"Make it" was cancelled, and left work' }]);
  await project.pushToTarget({ result: 'done\n' });
  expect(await unlanded()).toEqual([]);
});

test('long-lived branches stay on the origin after they land, and others go', async () => {
  const project = await stack.project({ keepBranch: ['team/*'], removeKeepBranch: ['staging'] });
  const { steward, origin } = project;
  expect((await steward.getProject()).keepBranch).toEqual([
    'main',
    'master',
    'trunk',
    'dev*',
    'production',
    'release/**',
    'team/*',
  ]);
  await expect(steward.updateProject({ removeKeepBranch: ['dev'] })).rejects.toThrow('"dev*"');
  const names = ['aimed-at', 'develop', 'release/1', 'staging', 'team/a', 'topic'];
  for (const [index, name] of names.entries()) await project.pushBranch({ [index]: name }, { name });
  await steward.createTask({ title: 'Later', target: 'aimed-at' });

  for (const task of await steward.submitBranches(names))
    await project.waitFor(task, { resolution: 'merged' });

  await project.branchesBecome(['aimed-at', 'develop', 'main', 'release/1', 'team/a']);
  expect(await origin.git('show', 'main:1')).toBe('develop');
});

test('a project follows its repository to a new address, but not to a copy that is out of date', async () => {
  const project = await stack.project();
  const { steward, origin, clone } = project;
  const [stale, moved] = ['stale.git', 'moved.git'].map((name) => repository(join(project.dir, name)));
  await clone.git('clone', '--bare', origin.dir, stale.dir);
  await project.waitFor(await project.submit({ a: 'a' }), { resolution: 'merged' });
  const branch = await project.pushBranch({ b: 'b' });
  await rename(origin.dir, moved.dir);

  await expect(steward.updateProject({ origin: stale.dir })).rejects.toThrow('lacks the commit');
  await expect(steward.updateProject({ origin: `${moved.dir}x` })).rejects.toMatchObject({ field: 'origin' });
  expect(await steward.updateProject({ origin: moved.dir })).toMatchObject({
    id: project.id,
    origin: moved.dir,
  });

  await project.waitFor((await steward.submitBranches([branch]))[0], { resolution: 'merged' });
  expect(await moved.git('show', 'main:a', 'main:b')).toBe('ab');
});

test("a clone's own login is used, and a stored token does not follow the origin to another host", async () => {
  const steward = stack.connect({ cluster: 'login' });
  const { clone, origin } = await newOrigin({ a: 'a' });
  if (!forge.listening) await once(forge.listen(0, '127.0.0.1'), 'listening');
  const at = (host) =>
    `http://${host}:${(forge.address() as AddressInfo).port}${origin.dir.slice(stack.dir.length)}`;
  await clone.git('remote', 'set-url', 'origin', at('127.0.0.1'));
  await clone.git(
    'config',
    'credential.helper',
    `!f() { echo username=deploy; echo password=${FORGE_TOKEN}; }; f`,
  );

  const { project } = await init(steward, { source: clone.dir, test: 'true' });
  expect((await steward.checkProject()).ok).toBe(true);

  await clone.git('config', '--unset', 'credential.helper');
  await init(steward, { source: at('deploy@127.0.0.1'), originToken: FORGE_TOKEN });
  await expect(steward.updateProject({ origin: at('deploy@localhost') })).rejects.toThrow(
    'not sent to another host',
  );
  await clone.git('remote', 'set-url', 'origin', at('deploy@localhost'));
  await expect(init(steward, { source: clone.dir })).rejects.toThrow('If the repository has moved');
  expect(
    await init(steward, {
      source: clone.dir,
      origin: at('deploy@localhost'),
      originToken: FORGE_TOKEN,
    }),
  ).toMatchObject({ created: false, project: { id: project.id, origin: at('localhost') } });

  const back = ['project', 'set', '--origin', at('deploy@127.0.0.1'), '--origin-token-file', '-'];
  const options = { input: `${FORGE_TOKEN}\n`, env: { STEWARD_CLUSTER: 'login' } };
  expect(
    await stack.cli([...back, '--signing-key', join(clone.dir, 'none'), '--signing-format', 'ssh'], options),
  ).not.toMatchObject({ status: 0 });
  expect(await steward.getProject()).toMatchObject({ origin: at('localhost') });
  expect(await stack.cli(back, options)).toMatchObject({ status: 0 });
  expect(await steward.getProject()).toMatchObject({ origin: at('127.0.0.1') });
});

test('work goes on landing after a crash has emptied objects of the mirror, and the check names what is lost', async () => {
  const project = await stack.project();
  const { steward, origin } = project;
  const mirror = repository(join(stack.dataDir('all'), 'mirrors', `${project.id}.git`));
  async function empty(revision: string) {
    const file = join(mirror.dir, 'objects', (await mirror.git('rev-parse', revision)).replace(/../, '$&/'));
    await rm(file);
    await writeFile(file, '');
  }
  await empty('origin/main:README.md');
  await mirror.write({ 'refs/remotes/origin/main.lock': '' });
  await project.worker('w', 'echo done > result');

  const task = await project.waitFor(await steward.createTask({ title: 'Work' }), { resolution: 'merged' });

  expect(await origin.git('show', 'main:result')).toBe('done');
  await empty(task.commit!);
  const { ok, checks } = await steward.checkProject();
  expect([ok, checks.filter((check) => !check.ok)]).toMatchObject([
    false,
    [{ name: 'mirror', detail: expect.stringContaining(task.commit!) }],
  ]);
});

test('one file sets up another project, with no secret, and a faulty one changes nothing', async () => {
  const [{ steward, name, dir }, other] = await Promise.all([
    stack.project({ env: { DB_PASSWORD: 'hidden-value-1' }, protect: ['db/**'], batch: 3 }),
    stack.project(),
  ]);
  const cli = (project: string, ...args: string[]) => stack.cli(['project', ...args, '--project', project]);
  await steward.createRoleDefinition({
    name: 'Careful',
    role: 'worker',
    systemPrompt: 'Test first.\nAlways.',
  });
  await steward.registerWorker({ name: 'coder', command: 'true', roleDefinitionRef: 'Careful' });
  for (const step of ['true', 'false'])
    await steward.createPlaybook({ title: 'Lint', content: `1. Run: \`${step}\`\r\n` });
  const playbookId = (await steward.listPlaybooks())[1]!.id;
  const triggers = [{ type: 'cron', schedule: '0 3 1 1 *' }];
  await steward.registerSteward({ name: 'linter', stewardFocus: 'custom', playbookId, triggers });
  await steward.setBudget({ agent: 'coder', costUsd: 5 });
  const file = join(dir, 'steward.yaml');

  const exported = await cli(name, 'export', file);
  const yaml = await readFile(file, 'utf8');

  expect(exported.stderr).toContain('leaves out these variables: DB_PASSWORD');
  expect(yaml).not.toMatch(/hidden-value|origin|^ {2}name:/m);
  const validate = new Ajv().compile(JSON.parse((await stack.cli(['project', 'schema'])).stdout));
  expect([validate(parse(yaml)), validate.errors]).toEqual([true, null]);
  expect(validate({ agents: { a: { modle: 'x' } } })).toBe(false);
  expect(await steward.applyProject(yaml, { prune: true })).toMatchObject({
    changes: [],
    kept: [],
    applied: false,
  });

  const before = await other.steward.exportProject();
  await writeFile(file, yaml.replace('0 3 1 1 *', '0 3 1 13 *'));
  const refused = await cli(other.name, 'apply', file);
  const line = yaml.split('\n').findIndex((it) => it.includes('0 3 1 1 *')) + 1;
  expect(refused).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`line ${line}: agents.linter.triggers.0.schedule`),
  });
  const { digest } = await other.steward.applyProject(yaml, { dryRun: true });
  expect(await other.steward.exportProject()).toEqual(before);

  await other.steward.updateAgent('m-steward-1', { maxConcurrentTasks: 4 });
  await expect(other.steward.applyProject(yaml, { digest })).rejects.toMatchObject({
    reason: 'project_changed',
  });
  await writeFile(file, Buffer.from(`\uFEFF${yaml.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const done = await cli(other.name, 'apply', file);
  expect(done).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/change settings\.batch\n {2}- adaptive\n {2}\+ 3[^]*add agents\.coder/),
  });
  expect((await other.steward.exportProject()).yaml).toBe(yaml);
  expect(await other.steward.getProject()).toMatchObject({ name: other.name, origin: other.origin.dir });

  const fewer = 'agents: { m-steward-1: { stewardFocus: merge } }';
  expect((await other.steward.applyProject(fewer)).kept).toContain('agents.coder');
  await other.steward.applyProject(fewer, { prune: true });
  expect((await other.steward.listAgents()).map((it) => it.name)).toEqual(['m-steward-1']);
});

const database = () => (client ??= new MongoClient(stack.servers.env.STEWARD_MONGODB_URL));

/** The collections, of any service, in which a record holds one of these. */
async function recordsWith(texts: string[]) {
  const mongo = database();
  const found: string[] = [];
  for (const name of ['git', 'task', 'agent_registry', 'lock', 'memory']) {
    for (const collection of await mongo.db(`steward_${name}`).collections()) {
      const all = JSON.stringify(await collection.find().toArray());
      if (texts.some((text) => all.includes(text))) found.push(`${name}.${collection.collectionName}`);
    }
  }
  return found;
}

test('a project with unlanded work is removed only by force, and then nothing of it is left', async () => {
  const project = await stack.project({ push: false, test: 'echo doomed gate' });
  const { steward, id, name, origin } = project;
  const refs = await origin.git('for-each-ref', 'refs/heads/main');
  const held = await project.submit({ a: '' });
  await project.waitFor(held, { mergeStatus: 'awaiting_push' });
  await project.worker('w', `echo doomed session; ${noteProcess('worker')}; ${waitFor('never')}`);
  const running = await steward.createTask({ title: 'doomed task', files: ['b'] });
  await project.reached('never');
  const pid = (await project.scratchLines('worker'))[0];
  expect(isAlive(pid)).toBe(true);
  await steward.createDocument({ title: 'doomed document', content: 'doomed' });
  await steward.saveMemory({ kind: 'bug', title: 'doomed memory', content: 'doomed' });
  await steward.setSecret({ name: 'DOOMED', value: 'doomed value', purposes: ['gate'] });
  const connection = Connection.lazy({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
  const temporal = new Client({ connection });
  async function inTemporal() {
    const ids: string[] = [];
    for await (const it of temporal.schedule.list()) if (it.scheduleId.includes(id)) ids.push(it.scheduleId);
    const query = `StewardProject = '${id}' AND ExecutionStatus = 'Running'`;
    for await (const it of temporal.workflow.list({ query })) ids.push(it.workflowId);
    return ids.join();
  }
  await until('it has a schedule and a session', async () => /schedule.*session/.test(await inTemporal()));

  const refused = await stack.cli(['project', 'remove', name]);
  expect(refused.status).toBe(1);
  expect(refused.stderr).toMatch(
    new RegExp(`${held.id} .* only in the mirror[^]*${running.id} .* being worked on[^]*--force`),
  );
  const forced = await stack.cli(['project', 'remove', name, '--force', '--json']);
  expect(JSON.parse(forced.stdout)).toMatchObject({ removed: true, waitingFor: [], unlanded: { length: 2 } });

  await until('its worker has ended', () => !isAlive(pid));
  await until('Temporal has nothing of it', async () => (await inTemporal()) === '');
  await connection.close();
  await until('no file of it is left', async () => {
    const paths = await readdir(stack.dataDir('all'), { recursive: true }).catch(() => [id]);
    return !paths.some((path) => path.includes(id) || path.includes(running.id));
  });
  // What a call that was under way has written goes with the second purge, two minutes after the first.
  await until(
    'no record of it is left',
    async () => (await recordsWith([id, 'doomed'])).length === 1,
    240_000,
  );
  expect(await recordsWith([id, 'doomed'])).toEqual(['git.removals']);
  expect(await origin.git('for-each-ref', 'refs/heads/main')).toBe(refs);

  await init(steward, { source: origin.dir, name, test: 'true' });
  expect([await steward.listTasks(), await steward.listSecrets()]).toEqual([[], []]);
  await steward.createTask({ title: 'not begun' });
  expect(await steward.removeProject(name)).toMatchObject({ removed: true, unlanded: [] });
});

test('after a kill halfway an apply is whole or absent, and a removal is finished', async () => {
  const [early, late, removed] = await Promise.all([stack.project(), stack.project(), stack.project()]);
  await removed.steward.createDocument({ title: 'halfway', content: 'x' });
  const mongo = database();
  const records = (service, name) => mongo.db(`steward_${service}`).collection<{ _id: string }>(name);
  /** Holds up whoever writes a record, until the result is called. */
  async function hold(service, name, filter) {
    const session = mongo.startSession();
    session.startTransaction();
    await records(service, name).updateOne(filter, { $set: { held: true } }, { session });
    return () => session.endSession();
  }
  const [releaseEarly, releaseLate] = await Promise.all(
    [early, late].map(({ id }) => hold('agent_registry', 'agents', { projectId: id, name: 'm-steward-1' })),
  );
  const releaseRemoved = await hold('memory', 'documents', { projectId: removed.id });
  const file = 'settings: { batch: 7 }\nagents: { m-steward-1: { maxConcurrentTasks: 7 } }';
  const calls = Promise.allSettled([early, late].map(({ steward }) => steward.applyProject(file)));
  await until(
    'both have begun',
    async () => (await records('git', 'projects').countDocuments({ applying: { $exists: true } })) === 2,
  );
  await expect(early.steward.updateProject({ batch: 2 })).rejects.toThrow('a file is being applied');
  const removal = removed.steward.removeProject(removed.name).catch(() => undefined);
  const blockedIn = async (ns: string) =>
    (await mongo.db('admin').command({ currentOp: 1, ns, active: true, writeConflicts: { $gt: 0 } }))
      .inprog[0];
  const deletion = await until('the removal waits', () => blockedIn('steward_memory.documents'));
  await until('the outbox is empty', () => records('git', 'projects').findOne({ _id: late.id, outbox: [] }));
  const releaseSettings = await hold('git', 'projects', { _id: late.id });
  await releaseLate!();
  const update = await until('only the settings are still to be written', () =>
    blockedIn('steward_git.projects'),
  );

  await stack.processes.all!.kill();
  for (const { opid } of [deletion, update]) await mongo.db('admin').command({ killOp: 1, op: opid });
  await until(
    'its writes have ended',
    async () => !((await blockedIn('steward_git.projects')) ?? (await blockedIn('steward_memory.documents'))),
  );
  await Promise.all([releaseEarly!(), releaseRemoved(), releaseSettings(), calls, removal]);
  expect(await records('git', 'projects').countDocuments({ 'settings.batch': 7 })).toBe(0);
  expect(await recordsWith([removed.id])).toContain('memory.documents');
  await stack.start();

  await until(
    'both are settled',
    async () => !(await records('git', 'projects').findOne({ applying: { $exists: true } })),
  );
  const valuesOf = async ({ name }) => {
    const steward = stack.connect({ project: name });
    return [(await steward.getProject()).batch, (await steward.getAgent('m-steward-1')).maxConcurrentTasks];
  };
  expect(await until('it answers', () => valuesOf(early))).toEqual([undefined, 1]);
  expect(await valuesOf(late)).toEqual([7, 7]);
  await until(
    'the removal is finished',
    async () => String(await recordsWith([removed.id])) === 'git.removals',
  );
});
