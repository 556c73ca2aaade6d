import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { freePort } from '@steward/process';
import {
  cleanEnv,
  repository,
  root,
  run,
  sandboxFallbackFlags,
  stewardBin,
  useCluster,
  waitFor,
  type TestProject,
} from '../harness';

const stack = useCluster();

/** The command line in the project's clone, which is how it knows the project. */
function cliIn(project: TestProject, defaults = {}) {
  const cli = (args: string[], options = {}) =>
    stack.cli(args, { cwd: project.clone.dir, ...defaults, ...options });
  async function json(args: string[], options = {}) {
    const { status, stdout, stderr } = await cli([...args, '--json'], options);
    if (status !== 0) throw new Error(`steward ${args.join(' ')} exited with ${status}: ${stderr}`);
    return JSON.parse(stdout);
  }
  return { cli, json };
}

// Without it, a wait would outlive a failed test: it takes the stack's end for a restart.
const bounded = ['--timeout', '100s'];

const failure = (status: number, text: string) => ({
  status,
  stdout: '',
  stderr: expect.stringContaining(text),
});

describe('conventions', () => {
  test('the reference page is current', async () => {
    expect(await run(process.execPath, ['scripts/docs.js', '--check'], { cwd: root })).toMatchObject({
      status: 0,
    });
  });

  test('bad usage exits with 2, and names what was typed', async () => {
    const { cli } = cliIn(await stack.project());
    const cases: [string[], string][] = [
      [['tsak'], 'Did you mean task?'],
      [['project', 'set', '--test-timout', '1m'], 'Did you mean --test-timeout?'],
      [['project', 'set', '--lease', '10'], '500ms, 30s, 10m or 2h'],
      [['project', 'set', '--test-timeout', '0'], 'error: --test-timeout '],
      [
        ['task', 'create', '--title', 'A', '--priority', '9'],
        'error: --priority must be a whole number from 1 to 5',
      ],
      [['task', 'list', '--status', 'opne'], 'error: --status cannot be "opne"'],
      [['agent', 'set', 'm-steward-1', '--on', 'task_complete'], 'error: --on is not known'],
      [['agent', 'register', 'docs', '--role', 'steward'], 'error: --focus must be given'],
      [['agent', 'register', 'm-steward-1', '--role', 'worker'], 'm-steward-1'],
      [['task', 'import', 'absent.jsonl'], 'cannot read absent.jsonl: no such file'],
      [['show', 't-absent'], 't-absent'],
      [['serve', 'gatway'], 'Did you mean "gateway"?'],
    ];

    for (const [args, text] of cases) expect(await cli(args)).toEqual(failure(2, text));
  });

  test('a stack that is unreachable exits with 3, and status still prints its document', async () => {
    const noStack = { env: { STEWARD_ADDRESS: undefined, STEWARD_TOKEN: undefined } };
    const deadAddress = { env: { STEWARD_ADDRESS: `127.0.0.1:${await freePort()}` } };

    for (const options of [noStack, deadAddress]) {
      expect(await stack.cli(['task', 'list'], options)).toEqual(failure(3, '`steward up`'));
      const { status, stdout } = await stack.cli(['status', '--json'], options);
      expect([status, JSON.parse(stdout)]).toMatchObject([
        3,
        { healthy: false, mcpUrl: null, processes: [] },
      ]);
    }
    const { status, stdout } = await stack.cli(['status', '--json']);
    expect([status, JSON.parse(stdout)]).toMatchObject([0, { healthy: true, address: stack.address }]);
  });

  test('a role that may not exits with 1, and a revoked token with 2', async () => {
    const { cli, json } = cliIn(await stack.project());
    const { id, token } = await json(['token', 'create', '--role', 'reader']);
    const asReader = { env: { STEWARD_TOKEN: token } };

    expect(await json(['task', 'list'], asReader)).toEqual([]);
    expect(await cli(['task', 'create', '--title', 'A'], asReader)).toEqual(failure(1, 'reader'));
    expect(await json(['show', id])).toMatchObject({ id, role: 'reader' });
    await json(['token', 'revoke', id]);
    expect(await json(['token', 'list'])).not.toContainEqual(expect.objectContaining({ id }));
    expect(await cli(['task', 'list'], { env: { STEWARD_TOKEN: 'unknown' } })).toEqual(failure(2, 'token'));
  });

  test('the project is the named one, else that of the directory', async () => {
    const [here, other] = [await stack.project(), await stack.project({ local: true })];
    const { json } = cliIn(here);
    const [inside, worktree] = [join(other.clone.dir, 'src'), join(other.dir, 'worktree')];
    await mkdir(inside);
    await other.clone.git('worktree', 'add', worktree);

    const found = [
      await json(['project', 'show']),
      await json(['project', 'show'], { cwd: inside }),
      await json(['project', 'show'], { cwd: worktree }),
      await json(['project', 'show'], { env: { STEWARD_PROJECT: other.id } }),
      await json(['--project', other.name, 'project', 'show']),
      await json(['project', 'show', '--project', here.name], { env: { STEWARD_PROJECT: other.id } }),
    ];

    expect(found.map(({ id }) => id)).toEqual([here.id, other.id, other.id, other.id, other.id, here.id]);
    expect(await stack.cli(['task', 'list'])).toEqual(failure(2, '--project'));
  });

  test("users' text is kept in JSON, and cannot control a terminal or pass for a flag", async () => {
    const { cli, json } = cliIn(await stack.project());
    const title = '\x1b]0;owned\x07\x9b2J\nsecond line';

    const task = await json(['task', 'create', '--title', title, '--description', '--project']);
    await json(['task', 'defer', task.id, '--reason', title]);

    expect(task).toMatchObject({
      title,
      description: '--project',
      assignee: null,
      closedAt: null,
      priority: 3,
    });
    for (const args of [
      ['task', 'list'],
      ['show', task.id],
      ['task', 'wait', task.id, ...bounded],
      ['status'],
    ]) {
      const { stdout, stderr } = await cli(args);
      expect(stdout).toContain('\\x1b]0;owned\\x07\\x9b2J');
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
    }
  });

  test('a long list is whole through a pipe, and a closed pipe is no crash', async () => {
    const project = await stack.project();
    const { json } = cliIn(project);
    const input = Array.from({ length: 2100 }, (_, n) => JSON.stringify({ title: `Task ${n}` })).join('\n');
    await json(['task', 'import', '-'], { input });

    const tasks = await json(['task', 'list']);
    const env = {
      ...cleanEnv(stack.dir),
      STEWARD_ADDRESS: stack.address,
      STEWARD_TOKEN: stack.token,
      STEWARD_CLUSTER: stack.cluster,
    };
    const pipeline = ['-o', 'pipefail', '-c', '"$@" | head -1', 'bash', process.execPath, stewardBin];
    const head = await run('bash', [...pipeline, 'task', 'list', '--json', '--project', project.name], {
      env,
    });

    expect(tasks.map(({ title }) => JSON.stringify({ title })).join('\n')).toBe(input);
    expect(await json(['task', 'ready', '--limit', '1001'])).toHaveLength(1001);
    expect(head).toEqual({ status: 0, stdout: '[\n', stderr: '' });
  });
});

describe('set-up', () => {
  test('init needs a gate, takes the current repository, and can be repeated', async () => {
    const clone = repository(join(stack.dir, 'fresh'));
    await clone.init('--initial-branch', 'develop');
    await clone.commit({ '.gitignore': '.env\n', 'app/main.c': '' });
    await clone.write({ 'app/.env': 'KEY=hidden\n' });
    const cli = (...args: string[]) => stack.cli(args, { cwd: join(clone.dir, 'app') });

    expect(await cli('init', ...sandboxFallbackFlags)).toEqual(failure(2, '--test'));
    const first = await cli(
      'init',
      '--test',
      'grep -q KEY app/.env',
      '--copy',
      '.env',
      '--batch',
      '2',
      '--json',
      ...sandboxFallbackFlags,
    );
    const again = await cli('init', '..', '--no-push', '--batch', 'adaptive', '--env', 'A=b=c', '--json');

    const project = JSON.parse(first.stdout);
    expect(project).toMatchObject({
      path: clone.dir,
      target: 'develop',
      copy: ['app/.env'],
      batch: 2,
      push: true,
    });
    expect(JSON.parse(again.stdout)).toEqual({ ...project, push: false, batch: null, env: ['A'] });
    expect(JSON.parse((await cli('agent', 'list', '--json')).stdout)).toMatchObject([
      { name: 'm-steward-1', stewardFocus: 'merge' },
      { name: 'r-steward-1', stewardFocus: 'recovery' },
    ]);
    expect(await cli('project', 'check')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('--test-timeout'),
    });
    await cli('project', 'set', '--remove-copy', 'app/.env');
    expect(await cli('project', 'check')).toMatchObject({ status: 1 });
  });

  test('a secret from standard input reaches the gate without its newline', async () => {
    const { cli, json } = cliIn(await stack.project({ test: 'test "$API_KEY" = correct-horse' }));

    await json(['secret', 'set', 'API_KEY', '--for', 'gate,agent'], { input: 'correct-horse\n' });

    expect(await json(['project', 'check'])).toMatchObject({ ok: true });
    expect(await json(['secret', 'list'])).toEqual([
      { name: 'API_KEY', purposes: expect.arrayContaining(['gate', 'agent']), updatedAt: expect.any(String) },
    ]);
    expect(await cli(['secret', 'set', 'EMPTY', '--for', 'gate'])).toEqual(failure(2, 'standard input'));
  });

  test('a worker with no command is told that it will get no work', async () => {
    const { cli, json } = cliIn(await stack.project());

    const registered = await cli(['agent', 'register', 'idle', '--role', 'worker', '--json']);
    const changed = await cli(['agent', 'set', 'idle', '--command', 'true', '--max-concurrent', '0']);

    expect(registered.stderr).toContain('will not be dispatched');
    expect(changed).toMatchObject({ status: 0, stderr: '' });
    expect(await json(['show', JSON.parse(registered.stdout).id])).toMatchObject({
      command: 'true',
      maxConcurrentTasks: 0,
    });
  });
});

describe('tasks', () => {
  test('an import from Windows is read, and one with bad bytes imports nothing', async () => {
    const project = await stack.project();
    const { cli, json } = cliIn(project);
    const [good, bad] = [join(project.dir, 'good.jsonl'), join(project.dir, 'bad.jsonl')];
    await writeFile(
      good,
      '\uFEFF{"key":"a","title":"Café"}\r\n\r\n{"title":"B","after":["a"]}\r\n',
      'utf16le',
    );
    await writeFile(bad, '{"title":"A"}\n{"title":"Café"}\n', 'latin1');

    expect(await cli(['task', 'import', bad])).toEqual(failure(2, 'line 2'));
    const [first, second] = await json(['task', 'import', good]);

    expect(await json(['task', 'list'])).toMatchObject([{ title: 'Café' }, { title: 'B' }]);
    expect(await json(['dependency', 'list', second.id])).toMatchObject([{ id: first.id }]);
    expect(await cli(['dependency', 'add', first.id, '--after', second.id])).toMatchObject({ status: 1 });
  });

  test('an outside agent takes a task of a plan through to the target', async () => {
    const project = await stack.project();
    const { cli, json } = cliIn(project);
    const plan = await json(['plan', 'create', '--title', 'Goal', '--draft']);
    const { id } = await json(['task', 'create', '--title', 'Step', '--plan', plan.id, '--tag', 'x']);

    expect(await cli(['task', 'claim', '--agent', 'ada'])).toMatchObject({ status: 1 });
    await json(['plan', 'activate', plan.id]);
    const stale = await json(['task', 'claim', '--agent', 'ada']);
    await json(['task', 'handoff', id, '--agent', 'ada', '--message', 'Over to you']);
    const { fence } = await json(['task', 'claim', id, '--agent', 'bob'], { cwd: stack.dir });
    expect(await cli(['task', 'renew', id, '--fence', `${stale.fence}`])).toMatchObject({ status: 1 });
    await json(['task', 'update', id, '--agent', 'bob', '--clear-tags']);
    await json([
      'task',
      'complete',
      id,
      '--fence',
      `${fence}`,
      '--branch',
      await project.pushBranch({ a: '' }),
    ]);

    expect(await json(['task', 'wait', id, ...bounded])).toMatchObject([
      { id, resolution: 'merged', tags: [], notes: [{ message: 'Over to you' }] },
    ]);
    expect(await json(['show', plan.id])).toMatchObject({ status: 'completed' });
  });

  test('a wait that cannot end well says which task is in the way', async () => {
    const project = await stack.project();
    const { cli } = cliIn(project);
    const first = await project.steward.createTask({ title: 'First' });
    const second = await project.steward.createTask({ title: 'Second', after: [first.id] });
    const third = await project.steward.createTask({ title: 'Third', after: [second.id] });

    const timedOut = await cli(['task', 'wait', third.id, '--timeout', '0', '--json']);
    await project.steward.deferTask(first.id, { reason: 'needs a design' });
    const stuck = await cli(['task', 'wait', third.id, ...bounded]);

    expect(timedOut).toMatchObject({ status: 1, stderr: expect.stringContaining('Timed out') });
    expect(JSON.parse(timedOut.stdout)).toMatchObject([{ id: third.id, status: 'open' }]);
    expect(stuck.status).toBe(1);
    expect(stuck.stderr).toMatch(
      new RegExp(`${third.id} .* is behind ${first.id} .* deferred: needs a design`),
    );
  });

  test("checkout gets a session's work, and loses nothing that is local", async () => {
    const project = await stack.project({ autoMerge: false });
    const { cli, json } = cliIn(project);
    const { clone } = project;
    await project.worker('writer', 'echo theirs > work.txt');
    const task = await project.waitFor(await project.steward.createTask({ title: 'Write' }), {
      mergeStatus: 'awaiting_approval',
    });

    await clone.write({ 'work.txt': 'unsaved\n' });
    expect(await cli(['task', 'checkout', task.id])).toEqual(failure(1, 'work.txt'));
    const mine = await clone.commit({});
    await clone.git('branch', task.branch!);
    const { branch } = await json(['task', 'checkout', task.id]);

    expect(await clone.git('branch', '--show-current')).toBe(branch);
    expect(await clone.git('rev-parse', 'HEAD', task.branch!)).toBe(`${task.commit}\n${mine}`);
    expect(await clone.git('show', `${mine}:work.txt`)).toBe('unsaved');
    expect(await run('grep', ['-r', stack.token, '.git'], { cwd: clone.dir })).toMatchObject({ status: 1 });

    await clone.git('switch', '--force-create', task.branch!, 'main~');
    await json(['task', 'checkout', task.id]);
    expect(await clone.git('rev-parse', task.branch!)).toBe(task.commit);
    expect(await json(['branch', 'list'])).toMatchObject([{ name: task.branch, merged: false }]);

    const unusual = repository(join(project.dir, 'unusual'));
    await clone.git('clone', '--depth=1', `file://${project.origin.dir}`, unusual.dir);
    await unusual.git('branch', 'agent');
    await unusual.git('config', 'protocol.allow', 'never');
    await unusual.git('config', 'url.https://.insteadOf', 'http://');
    await writeFile(join(unusual.dir, '.git/hooks/post-checkout'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    await json(['task', 'checkout', task.id], { cwd: unusual.dir });
    expect(await unusual.git('rev-parse', 'HEAD')).toBe(task.commit);
  });
});

describe('the merge queue', () => {
  test('submit --wait gives each first verdict, and task wait follows the fix', async () => {
    const project = await stack.project({ test: 'if [ -e bad ]; then echo bad is here; exit 1; fi' });
    const { cli, json } = cliIn(project);
    const branches = [
      await project.pushBranch({ bad: '', kept: '' }),
      await project.pushBranch({ good: '' }),
    ];

    const submitted = await cli(['submit', ...branches, '--wait', '--json', ...bounded]);

    const [bad, good] = JSON.parse(submitted.stdout);
    expect([submitted.status, bad.mergeStatus, good.mergeStatus]).toEqual([1, 'test_failed', 'merged']);
    expect((await cli(['queue', 'log', bad.id])).stdout).toContain('bad is here');
    const [gate] = await json(['queue', 'gates', '--task', bad.id, '--limit', '1']);
    expect(await json(['show', gate.id])).toMatchObject({ taskIds: expect.arrayContaining([bad.id]) });

    await project.worker('fixer', 'rm bad');
    const [fix] = await project.fixesOf(bad);
    expect(await json(['task', 'wait', fix!.id, ...bounded])).toMatchObject([
      { id: bad.id, resolution: 'merged' },
    ]);
  });

  test('a change is watched in its gate, approved and pushed', async () => {
    const project = await stack.project({
      test: `echo before; ${waitFor('gate')}; echo after`,
      autoMerge: false,
      push: false,
    });
    const { cli, json } = cliIn(project);
    const [task] = await json(['submit', await project.pushBranch({ a: '' }), '--title', 'Careful']);

    await project.reached('gate');
    const log = cli(['queue', 'log', task.id, '--follow']);
    expect((await cli(['queue', 'status'])).stdout).toContain(`main + ${task.id}`);
    await project.release('gate');
    expect((await log).stdout).toContain('before\nafter\n');

    await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
    expect(await cli(['queue', 'approve', task.id, '--commit', '0000000'])).toMatchObject({ status: 1 });
    await json(['queue', 'approve', task.id, '--commit', task.commit]);
    await project.waitFor(task, { mergeStatus: 'awaiting_push' });

    expect(await json(['queue', 'push', ...bounded])).toMatchObject([{ id: task.id, mergeStatus: 'merged' }]);
    expect(await project.subjects()).toEqual(['Start', 'Change a']);
  });
});
