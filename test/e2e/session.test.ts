import { statfsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { isAlive, noteProcess, sandboxModes, until, useStack, waitFor } from '../harness';
import { sandboxProgram } from '../harness/sandbox';
import { savedWork } from '../harness/work';

const TMPFS = 0x01021994;

const stack = useStack();
const sessions = () => join(stack.dataDir('all'), 'runner', 'sessions', 'default');
const foldersOf = async ({ id }) => (await readdir(sessions())).filter((name) => name.startsWith(id));

/** The queue is paused, so that what a session delivers stays in review. */
async function quietProject(options = {}) {
  const project = await stack.project(options);
  await project.steward.pauseQueue();
  return project;
}

test("a worker is told its task, and its edits are committed in its name on the task's branch", async () => {
  const project = await quietProject({
    setup: 'echo installed > tool',
    env: { MODE: 'quick' },
    copy: { '.env': Buffer.from('KEY=in-a-file\n') },
  });
  await project.worker(
    'w-1',
    `printf '%s\\n' "$STEWARD_TASK_TITLE" "$MODE" | cat - tool .env > "$SCRATCH/seen"
    cp "$STEWARD_PROMPT_FILE" prompt.md
    sf show "$STEWARD_TASK_ID" --json > task.json`,
  );
  const title = '-n `touch x` $(touch y)';
  const task = await project.steward.createTask({ title, description: 'Why', acceptance: 'It works' });

  const { branch } = await project.waitFor(task, { status: 'review' });

  const work = await savedWork(project, task);
  expect(branch).toMatch(`agent/w-1/${task.id}`);
  expect(await project.scratchLines('seen')).toEqual([title, 'quick', 'installed', 'KEY=in-a-file']);
  expect(await work.files()).toEqual(['README.md', 'prompt.md', 'task.json']);
  const [asked, gate] = (await work.read('prompt.md')).split('\n\n## The gate\n\n');
  expect(asked).toBe(`# ${title}\n\nWhy\n\n## Task id\n\n${task.id}\n\n## Acceptance criteria\n\nIt works`);
  expect(gate).toContain((await project.steward.getProject()).test);
  expect(JSON.parse(await work.read('task.json'))).toMatchObject({ id: task.id, assignee: 'w-1' });
  expect(await work.log('%an: %s')).toEqual(['Test Author: Start', `w-1: ${title}`]);
  await until('the worktree is removed', async () => (await foldersOf(task)).length === 0);
});

test("a worker's next task starts from the current target, and closes as done if it changes nothing", async () => {
  const project = await quietProject({ removeWorktree: false });
  await project.worker('w-1', 'ls >> "$SCRATCH/seen"; [ -e later ] || echo 1 > first');
  await project.waitFor(await project.steward.createTask({ title: 'First' }), { status: 'review' });
  await project.pushToTarget({ later: '1' });
  // This makes the git service look at the origin now.
  await project.submit({ other: '1' });

  const task = await project.steward.createTask({ title: 'Second' });

  await project.waitFor(task, { status: 'closed', resolution: 'done' });
  expect(await project.scratchLines('seen')).toEqual(['README.md', 'README.md', 'later']);
  expect(await foldersOf(task)).toEqual([`${task.id}-1`]);
});

const reusesFiles = process.platform === 'linux' && sandboxProgram && statfsSync(tmpdir()).type !== TMPFS;

(reusesFiles ? test : test.skip)(
  "a later task gets an earlier one's untouched files, and nothing else of it",
  async () => {
    // A smaller project's files are written anew.
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`quiet/${n}`, 'x']));
    const files = { '.gitignore': 'ignored\n', edited: 'clean\n', ...many };
    const project = await quietProject({ files, copy: { '.env': Buffer.from('A=first\n') } });
    await project.worker(
      'w-1',
      `stat -c '%i %z' quiet >> "$SCRATCH/quiet"
     echo $(ls -A; cat edited .env; stat -c %a edited .; git status --short; git stash list) >> "$SCRATCH/seen"
     git update-index --assume-unchanged edited; echo dirty | tee edited ignored new .env; chmod 700 edited .
     setsid env -i sh -c 'while sleep 0.05; do echo late > late; done' >/dev/null 2>&1 &`,
    );

    for (const title of ['First', 'Second']) {
      const task = await project.waitFor(await project.steward.createTask({ title }), { status: 'review' });
      await until('its worktree has gone', async () => (await foldersOf(task)).length === 0);
    }

    const [seen, quiet] = [await project.scratchLines('seen'), await project.scratchLines('quiet')];
    expect(seen).toEqual([
      expect.stringMatching(/^\.env \.git \.gitignore edited quiet clean A=first/),
      seen[0],
    ]);
    expect(quiet).toEqual([quiet[0], quiet[0]]);
  },
);

test('a task that always fails is deferred after three attempts, with its edits, and with secrets masked', async () => {
  const project = await quietProject();
  await project.steward.setSecret({ name: 'API_KEY', value: 'sk-very-secret', purposes: ['agent'] });
  await project.worker('w-1', 'echo try >> tries; echo "Error: $API_KEY and $STEWARD_TOKEN"; exit 7');
  const task = await project.steward.createTask({ title: 'Hopeless' });

  const { attempts, deferredReason, notes } = await project.waitFor(task, { status: 'deferred' });

  expect(attempts).toBe(3);
  expect(deferredReason).toContain('exited with status 7');
  expect(notes[2]!.message).toBe("The worker's command exited with status 7.\n\nError: *** and ***");
  expect(notes[2]!.at!.getTime() - notes[0]!.at!.getTime()).toBeGreaterThanOrEqual(10_000);
  expect(await (await savedWork(project, task)).read('tries')).toBe('try\ntry\ntry');
  expect(await stack.logs()).not.toContain('sk-very-secret');
});

test('a failed setup fails the attempt, and says so', async () => {
  const project = await quietProject({ setup: 'echo no such package; exit 4' });
  await project.worker('w-1', 'echo ran >> "$SCRATCH/ran"');
  const task = await project.steward.createTask({ title: 'Blocked' });

  await until('an attempt is spent', async () => (await project.steward.getTask(task.id)).attempts > 0);

  const { notes } = await project.steward.cancelTask(task.id);
  expect(notes[0]!.message).toMatch(/setup command exited with status 4\.\n\nno such package$/);
  expect(await project.scratchLines('ran')).toEqual([]);
});

test('a handoff stops the worker, and the next gets its note and its edits, uncommitted', async () => {
  const project = await quietProject();
  await project.worker(
    'w-1',
    `if [ -e half ]; then git status --short > "$SCRATCH/status"; cp "$STEWARD_PROMPT_FILE" "$SCRATCH/prompt"; exit; fi
    echo 1 > half; echo more >> README.md
    steward task handoff "$STEWARD_TASK_ID" --message 'The parser is left'; ${waitFor('never')}`,
  );
  const task = await project.steward.createTask({ title: 'Long' });

  await project.waitFor(task, { status: 'review', fence: 2 });

  expect(await project.scratchLines('status')).toEqual([' M README.md', '?? half']);
  expect(await project.scratchLines('prompt')).toContain('The parser is left');
  expect(await (await savedWork(project, task)).log('%s')).toEqual(['Start', 'Long']);
});

test.each(sandboxModes)('cancelling a task ends its processes and keeps its work, %s', async (_, mode) => {
  const project = await quietProject(mode);
  await project.worker('w-1', `echo 1 > half; sleep 1000 & ${noteProcess('pid', '$!')}; ${waitFor('never')}`);
  const task = await project.steward.createTask({ title: 'Unwanted' });
  await project.reached('never');
  const [pid] = await project.scratchLines('pid');
  expect(isAlive(pid)).toBe(true);

  await project.steward.cancelTask(task.id);

  await until('the process is gone', () => !isAlive(pid));
  await until('the worktree is removed', async () => (await foldersOf(task)).length === 0);
  expect(await (await savedWork(project, task)).read('half')).toBe('1');
  expect((await project.steward.getAgent('w-1')).taskIds).toEqual([]);
});

test('a silent worker keeps its claim for three leases', async () => {
  const leaseMs = 3000;
  const project = await quietProject({ leaseMs });
  await project.worker('w-1', `${waitFor('go')}; echo 1 > done`);
  const task = await project.steward.createTask({ title: 'Slow' });
  await project.reached('go');
  const expiry = async () => (await project.steward.getTask(task.id)).leaseExpiresAt!.getTime();
  const first = await expiry();

  await until('three leases have passed', async () => (await expiry()) > first + 3 * leaseMs);
  await project.release('go');

  expect(await project.waitFor(task, { status: 'review' })).toMatchObject({ fence: 1, resumeCount: 0 });
});

test('a worker holds no key to the target', async () => {
  const project = await quietProject();
  const { url } = await project.steward.getGitAccess();
  await project.worker(
    'w-1',
    `git commit -q --allow-empty -m Untested
    { env; git config --list; git remote -v; } > "$SCRATCH/knows"
    push() { git -c http.extraHeader="Authorization: Bearer $STEWARD_TOKEN" push -q '${url}' "HEAD:$1"; echo $? >> "$SCRATCH/pushes"; }
    push refs/heads/main; push "refs/steward/work/$STEWARD_TASK_ID/1"`,
  );

  await project.waitFor(await project.steward.createTask({ title: 'Eager' }), { status: 'closed' });

  const knows = await readFile(join(project.scratch, 'knows'), 'utf8');
  expect(knows.match(/^STEWARD_\w+/gm)!.sort()).toEqual(
    [
      'ADDRESS',
      'GATE_COMMAND',
      'MESSAGES_FILE',
      'PROJECT',
      'PROMPT_FILE',
      'SLOT',
      'TASK_ID',
      'TASK_TITLE',
      'TOKEN',
    ].map((name) => `STEWARD_${name}`),
  );
  expect(knows).not.toMatch(new RegExp(`extraheader|${stack.token}|${project.origin.dir}`, 'i'));
  expect(await project.scratchLines('pushes')).toEqual(['1', '0']);
  expect(await project.subjects()).toEqual(['Start']);
});

test('nothing starts while the project is paused or the worker is disabled, and then at most its limit', async () => {
  const [paused, disabled, other] = await Promise.all([quietProject(), quietProject(), quietProject()]);
  const command = `echo "$PORT $STEWARD_SLOT $TMPDIR" >> "$SCRATCH/started"; ${waitFor('go')}`;
  await paused.steward.pauseProject();
  await Promise.all([
    paused.worker('w-1', 'true'),
    disabled.worker('w-1', command, 0),
    other.worker('w-1', 'true'),
  ]);
  const held = await paused.steward.createTask({ title: 'Held' });
  const tasks = await disabled.steward.importTasks(
    ['1', '2', '3', '4'].map((title) => JSON.stringify({ title })).join('\n'),
  );
  const started = async () => (await disabled.steward.listTasks()).filter(({ fence }) => fence > 0).length;
  // A task that was made later and has been done shows that dispatch has had its chance.
  const dispatchRuns = async () =>
    other.waitFor(await other.steward.createTask({ title: 'Later' }), { status: 'closed' });

  await dispatchRuns();
  expect([(await paused.steward.getTask(held.id)).fence, await started()]).toEqual([0, 0]);

  await disabled.steward.updateAgent('w-1', { maxConcurrentTasks: 3 });
  await until('three have started', async () => (await disabled.scratchLines('started')).length === 3);
  await dispatchRuns();
  expect(await started()).toBe(3);
  expect(new Set((await disabled.scratchLines('started')).join(' ').split(' ')).size).toBe(9);

  await Promise.all([disabled.release('go'), paused.steward.resumeProject()]);
  await paused.waitFor(held, { status: 'closed' });
  for (const task of tasks) await disabled.waitFor(task, { status: 'closed', fence: 1 });
});

test('a project in a new cluster is served', async () => {
  const project = await quietProject({ cluster: 'team-b' });
  await project.worker('w-1', 'echo 1 > done');

  const task = await project.waitFor(await project.steward.createTask({ title: 'Elsewhere' }), {
    status: 'review',
  });

  expect(await (await savedWork(project, task)).read('done')).toBe('1');
});

test('project check tries the setup and the gate, and a timeout names its flag', async () => {
  const project = await quietProject({ setup: 'echo 1 > tool', test: 'test -e tool' });
  const check = async () => (await project.steward.checkProject()).checks.slice(1);

  expect(await check()).toMatchObject([
    { name: 'setup', ok: true },
    { name: 'gate', ok: true },
  ]);
  await project.steward.updateProject({ test: 'sleep 1000', testTimeoutMs: 1000 });
  expect((await check())[1]).toMatchObject({ ok: false, detail: expect.stringContaining('--test-timeout') });
  await project.steward.updateProject({ setup: 'exit 4' });
  expect(await check()).toMatchObject([{ name: 'setup', ok: false }]);
});

test('a stack that is frozen for longer than a lease and a heartbeat loses no session', async () => {
  const project = await quietProject({ leaseMs: 5000 });
  await project.worker('w-1', `${waitFor('go')}; echo 1 > done`);
  const task = await project.steward.createTask({ title: 'Overnight' });
  await project.reached('go');
  const pids = [stack.processes.all!.pid, ...Object.values(stack.servers.pids)];

  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  await sleep(12_000);
  for (const pid of pids) process.kill(pid, 'SIGCONT');
  const woke = Date.now();
  await until('the claim has been renewed for longer than a lost runner is waited for', async () => {
    const { leaseExpiresAt, fence } = await project.steward.getTask(task.id);
    return fence > 1 || leaseExpiresAt!.getTime() > woke + 13_000;
  });
  await project.release('go');

  expect(await project.waitFor(task, { status: 'review' })).toMatchObject({
    fence: 1,
    attempts: 0,
    resumeCount: 0,
  });
});
