import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { findSandbox, onPath } from '@steward/process';
import { repository, until, useStack, type TestProject } from '../harness';
import { startGitea, type Gitea } from '../harness/forges/gitea';
import { succeed } from '../harness/programs';
import type { ProjectOptions } from '../harness/project';
import { webServer } from '../harness/web';

// ssh finds the user's settings and known hosts without looking at HOME.
const tools = mkdtempSync(join(tmpdir(), 'steward-tools-'));
const ssh = `#!/bin/sh\nexec ${onPath('ssh')[0]!} -F /dev/null -o UserKnownHostsFile=${tools}/hosts "$@"\n`;
writeFileSync(join(tools, 'ssh'), ssh, { mode: 0o755 });
const bubblewrap = await findSandbox();
if (bubblewrap.outcome === 'unusable') throw new Error(bubblewrap.problem);
symlinkSync(bubblewrap.program, join(tools, 'bwrap'));
afterAll(() => rmSync(tools, { recursive: true }));

const stack = useStack({ split: true, env: { PATH: [tools, process.env.PATH].join(delimiter) } });

const LFS = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
const CLEAN = 'test -z "$(git status --porcelain)"';
const LFS_GATE = `! grep -r --include='*.bin' sha256 . && grep -q old old.bin && ${CLEAN}`;
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const pointerTo = (text: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(text)}\nsize ${text.length}\n`;

/** Its target has `old.bin`, and `raw.bin` from before Git LFS. The gate refuses a pointer and a modified file. */
async function lfsProject(options: ProjectOptions = {}) {
  const project = await stack.project({
    files: { 'raw.bin': 'raw\n' },
    test: LFS_GATE,
    ...options,
  });
  const { clone } = project;
  await clone.git('lfs', 'install', '--local');
  await clone.write({ ...LFS, 'old.bin': 'old\n' });
  await clone.git('update-index', '--assume-unchanged', 'raw.bin');
  await clone.commit({}, 'Use Git LFS');
  if (!options.local) await clone.git('push', '--quiet', 'origin', 'main');
  await fetchOrigin(project);
  return project;
}

/** A submission fetches the origin, even one that is refused. */
const fetchOrigin = ({ steward }: TestProject) => steward.submitBranches(['none']).catch(() => undefined);

/** What a person who clones the origin gets. */
async function cloned(project: TestProject, path: string, revision = 'origin/main') {
  const fresh = repository(mkdtempSync(join(project.dir, 'fresh-')));
  await fresh.git(
    'clone',
    '--quiet',
    '--no-checkout',
    await project.clone.git('remote', 'get-url', 'origin'),
    '.',
  );
  await fresh.git('lfs', 'install', '--local');
  await fresh.git('reset', '--quiet', '--hard', revision);
  return (await readFile(join(fresh.dir, path), 'utf8')).trimEnd();
}

async function work(project: TestProject, command: string) {
  await project.worker('w', `set -e\n${command}`);
  return project.steward.createTask({ title: 'Work' });
}

describe('Git LFS on Gitea', () => {
  const gitea = {} as Gitea;
  beforeAll(async () => void Object.assign(gitea, await startGitea()), 600_000);
  afterAll(() => gitea.stop());

  async function onGitea({ isProtected = false, at = gitea.url }, options: ProjectOptions = {}) {
    const repo = await gitea.repository({});
    const remote = {
      ...repo.remote,
      url: repo.remote.url.replace(gitea.url, at),
      ...(!isProtected && { onFirstPush: () => Promise.resolve() }),
    };
    return lfsProject({ remote, ...(at === gitea.url && { originToken: gitea.tokens.writer }), ...options });
  }

  test("a worker's files land as pointers with their objects, in every commit", async () => {
    const project = await onGitea({}, { strategy: 'merge' });
    const task = await work(
      project,
      `${CLEAN}; grep -q old old.bin
      echo draft > logo.bin; git add -A; git commit -qm Draft; git show HEAD:logo.bin | grep -q sha256
      echo final > logo.bin; head -c 3000000 /dev/zero | tr '\\0' x > 'a b.bin'`,
    );

    await project.waitFor(task, { resolution: 'merged' });

    expect(await project.origin.git('diff', '--name-only', 'main^', 'main')).toBe('a b.bin\nlogo.bin');
    expect(`${await project.read('logo.bin')}\n`).toBe(pointerTo('final\n'));
    expect(await cloned(project, 'logo.bin', 'origin/main^2^')).toBe('draft');
    expect(await cloned(project, 'a b.bin')).toBe('x'.repeat(3_000_000));
  });

  test("a pull request's objects are on the forge, and a pointer with none fails though no gate runs", async () => {
    const project = await onGitea({ isProtected: true }, { land: 'pull-request' });
    await project.waitFor(await work(project, 'echo logo > logo.bin'), { resolution: 'merged' });
    expect(await cloned(project, 'logo.bin')).toBe('logo');

    await project.steward.pauseProject();
    await project.steward.updateProject({ forgeGate: true });
    await project.clone.git('config', 'lfs.allowIncompletePush', 'true');
    const lost = await project.submit({ 'lost.bin': pointerTo('lost\n') });

    await project.waitFor(lost, { mergeStatus: 'test_failed' });
    expect((await project.fixesOf(lost))[0]!.description).toContain('lost.bin');
  });

  test('objects travel to and from an SSH origin', async () => {
    const key = join(tools, 'key');
    await succeed('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    const at = await gitea.allowSshKey(readFileSync(`${key}.pub`, 'utf8'));
    const project = await onGitea({ at }, { originSshKey: readFileSync(key, 'utf8') });

    await project.waitFor(await work(project, 'cat old.bin old.bin > logo.bin'), { resolution: 'merged' });

    expect(await cloned(project, 'logo.bin')).toBe('old\nold');
  });

  test("the target's .lfsconfig is followed, a change's is not, and no other host gets the login", async () => {
    const seen: (string | undefined)[] = [];
    const other = await webServer(({ headers }, response) => {
      seen.push(headers.authorization);
      response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    });
    const project = await onGitea({});
    const first = await work(
      project,
      `git config -f .lfsconfig lfs.url ${other.url}/lfs; echo "$STEWARD_TASK_ID" > logo.bin`,
    );
    await project.waitFor(first, { mergeStatus: 'awaiting_approval' });
    await project.steward.approveTask(first.id);
    await project.waitFor(first, { resolution: 'merged' });
    expect(seen).toEqual([]);

    const second = await project.steward.createTask({ title: 'More' });

    await until('the queue says why it waits', async () =>
      JSON.stringify(await project.steward.getQueue()).includes('Git LFS objects could not be pushed'),
    );
    expect(new Set(seen)).toEqual(new Set([undefined]));
    expect(await project.fixesOf(second)).toEqual([]);
    await project.steward.pauseQueue();
    other.close();
  });
});

describe('Git LFS on this machine', () => {
  test('a snapshot, a fix task and task checkout carry objects, and queue push delivers them', async () => {
    const project = await lfsProject({ push: false });
    await project.setGate('! grep -q broken logo.bin');
    const task = await work(
      project,
      `case $(cat logo.bin || true) in
        '') echo begun > logo.bin; exit 1;;
        begun) echo broken > logo.bin;;
        broken) echo fixed > logo.bin;;
        *) exit 1;;
      esac`,
    );
    const fix = await until('it has a fix task', async () => (await project.fixesOf(task))[0]);
    await project.waitFor(fix, { mergeStatus: 'awaiting_push' });
    const stored = join(
      project.origin.dir,
      'lfs/objects',
      sha256('fixed\n').replace(/(..)(..).*/, '$1/$2/$&'),
    );
    expect(existsSync(stored)).toBe(false);

    expect(await stack.cli(['task', 'checkout', fix.id], { cwd: project.clone.dir })).toMatchObject({
      status: 0,
    });
    expect(await readFile(join(project.clone.dir, 'logo.bin'), 'utf8')).toBe('fixed\n');
    await project.steward.pushQueue();

    expect(await readFile(stored, 'utf8')).toBe('fixed\n');
  });

  test('a revert brings back the content that a change replaced', async () => {
    const project = await lfsProject({ strategy: 'rebase' });
    const task = await project.submit({ 'old.bin': 'old, second\n', 'new.bin': 'new\n' });
    await project.waitFor(task, { resolution: 'merged' });

    await project.waitFor(await project.steward.revertTask(task.id), { resolution: 'merged' });

    expect(await cloned(project, 'old.bin')).toBe('old');
    expect(await project.files()).not.toContain('new.bin');
  });

  test("a checked-out target gets the content, and a worker's git fetches an old version", async () => {
    const project = await lfsProject({ local: true });
    await project.clone.commit({ 'old.bin': 'old, second\n' });
    await fetchOrigin(project);

    const task = await work(project, 'git cat-file --filters HEAD^:old.bin | cat - old.bin > logo.bin');

    await project.waitFor(task, { resolution: 'merged' });
    expect(await readFile(join(project.clone.dir, 'logo.bin'), 'utf8')).toBe('old\nold, second\n');
  });

  test('a pointer with no object fails its own change, and an origin that cannot be reached fails none', async () => {
    const project = await lfsProject({ strategy: 'merge' });
    await project.steward.pauseQueue();
    await project.clone.git('config', 'lfs.allowIncompletePush', 'true');
    await project.pushBranch({ 'lost.bin': pointerTo('lost\n') }, { name: 'draft' });
    const lost = await project.submit({ 'lost.bin': 'found\n' }, { from: 'origin/draft' });
    const sound = await project.submit({ 'new.bin': 'new\n' });
    const bringBack = await project.takeOriginAway();
    await project.steward.resumeQueue();

    await until('a gate waits for the origin', async () => {
      const logs = await Promise.all(
        (await project.steward.listGates()).map((gate) => project.gateLog(gate)),
      );
      return logs.some((log) => log.includes('cannot be fetched from the origin'));
    });
    await bringBack();

    await project.waitFor(sound, { resolution: 'merged' });
    await project.waitFor(lost, { mergeStatus: 'test_failed' });
    expect((await project.fixesOf(lost))[0]!.description).toContain(`lost.bin (${sha256('lost\n')})`);
  });

  test("an outside agent's clone fetches objects, and pushes them only under its claim", async () => {
    const project = await lfsProject();
    const { steward } = project;
    const { id } = await steward.createTask({ title: 'Outside' });
    const { fence } = await steward.claimTask({ agent: 'outside', id });
    const { url, headers } = await steward.getGitAccess();
    const agent = repository(mkdtempSync(join(project.dir, 'agent-')));
    await agent.git('clone', '--quiet', '--no-checkout', url.replace('//', `//any:${stack.token}@`), '.');
    await agent.git('lfs', 'install', '--local');
    await agent.git('checkout', '--quiet', 'main');
    expect(await readFile(join(agent.dir, 'old.bin'), 'utf8')).toBe('old\n');
    await agent.commit({ 'logo.bin': 'logo\n', 'raw.bin': null });
    const ref = `refs/steward/work/${id}/${fence}`;
    const object = `${url}/info/lfs/objects/${sha256('logo\n')}`;
    const put = (to: string, body: string, as: object = headers) =>
      fetch(`${object}?size=5&ref=${to}`, { method: 'PUT', headers: { ...as }, body }).then(
        ({ status }) => status,
      );

    expect((await agent.tryGit(['push', 'origin', `HEAD:${ref}9`])).stderr).toMatch(
      /batch response: you do not hold/,
    );
    expect([await put(ref, 'logo\n', {}), await put(`${ref}9`, 'logo\n'), await put(ref, 'fake\n')]).toEqual([
      401, 403, 400,
    ]);
    expect((await fetch(object, { headers })).status).toBe(404);
    await agent.git('push', '--quiet', 'origin', `HEAD:${ref}`);
    await steward.completeTask(id);

    await project.waitFor({ id }, { resolution: 'merged' });
    expect(await cloned(project, 'logo.bin')).toBe('logo');
  });
});

describe('git-crypt', () => {
  async function cryptProject() {
    const project = await stack.project({ test: CLEAN });
    await project.clone.git('crypt', 'init');
    await project.pushToTarget({
      '.gitattributes': 'private/** filter=git-crypt\n',
      'private/old': 'hunter1\n',
    });
    await fetchOrigin(project);
    const mirror = repository(join(stack.dataDir('git'), 'mirrors', `${project.id}.git`));
    return { ...project, inMirror: () => mirror.git('cat-file', '--batch-all-objects', '--batch') };
  }

  test.each([
    ['leaves', ''],
    ['tries to commit', 'git add -A; git commit -m Secret'],
  ])('a file that a worker %s there is held at once, and kept on the runner', async (_, script) => {
    const project = await cryptProject();

    const task = await work(project, `echo hunter2 > private/new; echo public > public; ${script}`);

    const { deferredReason, fence, commit } = await project.waitFor(task, { status: 'deferred' });
    expect(deferredReason).toContain('private/new (filter=git-crypt)');
    expect([fence, commit]).toEqual([1, expect.any(String)]);
    const folder = /on the runner, in (\S+)\. /.exec(deferredReason!)![1]!;
    await until('the session has been cleared', () => existsSync(join(folder, '../saved')));
    expect(await readFile(join(folder, 'private/new'), 'utf8')).toBe('hunter2\n');
    expect(await project.inMirror()).not.toContain('hunter');
  });

  test('with a setup that unlocks, gates and workers see the clear text and it lands encrypted', async () => {
    const project = await cryptProject();
    const { steward, clone } = project;
    await clone.git('crypt', 'export-key', '../key');
    const value = await readFile(join(project.dir, 'key'), 'base64');
    await steward.setSecret({ name: 'KEY', value, purposes: ['gate', 'agent'] });
    await steward.updateProject({ setup: 'echo "$KEY" | base64 -d | git-crypt unlock -' });
    await steward.updateProject({ test: `grep -q hunter2 private/new && ${CLEAN}` });

    const task = await work(
      project,
      `${CLEAN}; sed s/1/2/ private/old > private/new; echo hunter3 >> private/old`,
    );

    await project.waitFor(task, { resolution: 'merged' });
    await clone.git('pull', '--quiet', 'origin', 'main');
    expect(await readFile(join(clone.dir, 'private/old'), 'utf8')).toBe('hunter1\nhunter3\n');
    expect(await project.inMirror()).not.toContain('hunter');
  });
});
