import { existsSync } from 'node:fs';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { isAlive, noteProcess, until, useStack, waitFor } from '../harness';
import { agentScript } from '../harness/agent-script';
import { command, customSteward, endedRuns, messagesWith, on, runNow } from '../harness/runs';

const stack = useStack({ env: { STEWARD_TEMPORAL_UI_URL: 'http://127.0.0.1:8233' } });

test('a playbook is checked, added, run and read from the command line, and its change is gated', async () => {
  const project = await stack.project();
  const file = join(project.dir, 'greet.md');
  const cli = async (...args) => {
    const { stdout, ...rest } = await stack.cli([...args, '--json'], {
      env: { STEWARD_PROJECT: project.name },
    });
    return { ...rest, json: stdout && JSON.parse(stdout) };
  };
  await writeFile(
    file,
    '\uFEFF---\r\nvariables:\r\n  WHO:\r\n---\r\n1) Run: `echo "$WHO" | tee hi`\r\n2) Run: `if`\r\n',
  );
  expect(await cli('playbook', 'check', file)).toMatchObject({
    status: 1,
    json: { problems: [{ line: 6 }] },
  });
  expect(await cli('playbook', 'add', file)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('line 6'),
  });

  await writeFile(file, '---\nvariables:\n  WHO:\n---\n1) Run: `echo "$WHO" | tee hi`\n');
  const { json: playbook } = await cli('playbook', 'add', file);
  const register = [
    'agent',
    'register',
    'greeter',
    '--role',
    'steward',
    '--focus',
    'custom',
    '--playbook',
    playbook.id,
  ];
  expect((await cli(...register)).stderr).toContain('--option WHO=<value>');
  await cli(...register, '--option', 'WHO=$(id) `x`');
  const { status, json: run } = await cli('agent', 'run', 'greeter', '--wait');

  expect(playbook).toMatchObject({ title: 'greet', steps: [{ kind: 'command' }] });
  expect({ status, run }).toMatchObject({
    status: 0,
    run: { status: 'completed', steps: [{ output: '$(id) `x`' }] },
  });
  expect(run.temporalUrl).toBe(
    `http://127.0.0.1:8233/namespaces/default/workflows/default%2Frun%2F${run.id}%2F1`,
  );
  expect((await cli('show', run.id)).json).toEqual(run);
  expect((await cli('run', 'list', '--agent', 'greeter')).json).toMatchObject([{ id: run.id }]);
  await project.waitFor({ id: run.taskId }, { resolution: 'merged' });
  expect(await project.read('hi')).toBe('$(id) `x`');
  expect(await project.untestedTips()).toEqual([]);
  expect(await messagesWith(project, '@greeter', run.id)).toMatchObject([{ kind: 'report' }]);
  const worktrees = join(stack.dataDir('all'), 'runner/sessions/default');
  await until('no worktree is left', async () => (await readdir(worktrees)).length === 0);
});

test('a step runs a script that it names by its absolute path, and steward finds its playbooks there', async () => {
  const project = await stack.project();
  const script = join(project.dir, 'list.sh');
  await writeFile(script, 'steward playbook list --built-in');
  await customSteward(project, 'c', [command(`sh '${script}'`)]);

  expect(await runNow(project, 'c')).toMatchObject({
    status: 'completed',
    steps: [{ output: expect.stringContaining('built-in:lint') }],
  });
});

test("an event's data reaches a command as text", async () => {
  const project = await stack.project();
  const value = `"; touch ${project.scratch}/ran; $(touch ${project.scratch}/ran)\n'é`;
  const steps = [
    'Run: `echo "$STEWARD_EVENT_USER_NAME"`',
    'Run: `echo "$STEWARD_EVENT $STEWARD_EVENT_JSON"`',
  ];
  await customSteward(project, 'c', steps, { triggers: [on('custom.hello')] });

  await project.steward.emitEvent({ type: 'custom.hello', data: { userName: value } });

  const [{ id }] = await endedRuns(project, 'c', 1);
  expect((await project.steward.getRun(id)).steps.map(({ output }) => output)).toEqual([
    value,
    `custom.hello ${JSON.stringify({ userName: value })}`,
  ]);
  expect(existsSync(join(project.scratch, 'ran'))).toBe(false);
});

test('exit codes, retries and timeouts hold for their steps, and secrets are masked', async () => {
  const project = await stack.project();
  await project.steward.setSecret({ name: 'KEY', value: 'a-secret-value', purposes: ['playbook'] });
  const steps = [
    command('echo "$KEY"; exit 1'),
    command('[ -e "$SCRATCH/tried" ] || { touch "$SCRATCH/tried"; false | true; }'),
    command(`sleep 600 & ${noteProcess('pid', '$!')}; wait`),
    command('true'),
  ];
  await customSteward(project, 'c', steps, {
    front: 'steps: { 1: { exitCodes: [0, 1] }, 2: { retries: 1 }, 3: { timeout: 2s } }',
  });

  const run = await runNow(project, 'c');

  expect(run).toMatchObject({
    status: 'failed',
    steps: [
      { status: 'completed', exitCode: 1, output: expect.stringMatching(/^(?!.*a-secret-value).+$/) },
      { status: 'completed', tries: 2 },
      { status: 'failed', failure: expect.stringContaining('timed out after 2s') },
      { status: 'pending' },
    ],
  });
  expect(isAlive((await project.scratchLines('pid'))[0])).toBe(false);
  expect(await messagesWith(project, 'inbox', `steward run resume ${run.id}`)).toHaveLength(1);
});

test("a resumed run goes on at its failed step, with the earlier steps' files and its own version", async () => {
  const project = await stack.project();
  const { steward } = project;
  const { id: playbookId } = await customSteward(project, 'c', [
    command(
      'echo 1 >> "$SCRATCH/first"; echo edit > made; cd "$STEWARD_RUN_DIR"; mkdir out; echo echo aside > tool; chmod +x tool',
    ),
    command('echo half >> made; test -e "$SCRATCH/mended"; cat made; cd "$STEWARD_RUN_DIR/out"; ../tool'),
  ]);
  const { id } = await runNow(project, 'c');
  expect(await steward.updatePlaybook(playbookId, { content: '1. Run: `echo new`' })).toMatchObject({
    version: 2,
  });
  await project.release('mended');

  await steward.resumeRun(id);

  const run = await steward.waitForRun(id);
  expect(run).toMatchObject({
    status: 'completed',
    playbookVersion: 1,
    steps: [{ tries: 1 }, { tries: 2, output: 'edit\nhalf\naside' }],
  });
  expect(await project.scratchLines('first')).toEqual(['1']);
  await project.waitFor({ id: run.taskId }, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'made']);
  expect(await runNow(project, 'c')).toMatchObject({ playbookVersion: 2, steps: [{ output: 'new' }] });
  await expect(steward.resumeRun(id)).rejects.toMatchObject({ reason: 'not_resumable' });
  await expect(steward.removePlaybook(playbookId)).rejects.toMatchObject({ reason: 'in_use' });
});

test('a cancelled run stops its command, lands nothing, and can be resumed', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [command(`${noteProcess('pid')}; echo 1 >> made; ${waitFor('go')}`)]);
  const { id } = await project.steward.runSteward('c');
  await project.reached('go');
  const [pid] = await project.scratchLines('pid');

  await project.steward.cancelRun(id);

  await until('its process has ended', () => !isAlive(pid));
  expect(await project.steward.listTasks()).toEqual([]);
  await project.release('go');
  await project.steward.resumeRun(id);
  expect(await project.steward.waitForRun(id)).toMatchObject({
    status: 'completed',
    taskId: expect.any(String),
  });
});

test("a playbook's tasks are made once while they are unfinished, with a key or without", async () => {
  const project = await stack.project();
  const { steward } = project;
  await customSteward(project, 'c', [
    command('sf task create --title "On $STEWARD_RUN_ID" --key k; sf task create --title Plain'),
  ]);

  await runNow(project, 'c');
  await runNow(project, 'c');
  const tasks = await steward.listTasks();
  await steward.closeTask(tasks.find(({ key }) => key === 'k').id);
  await steward.cancelTask(tasks.find(({ title }) => title === 'Plain').id);
  await runNow(project, 'c');

  expect(tasks.map(({ key }) => key).sort()).toEqual(['c/Plain', 'k']);
  expect(await steward.listTasks({ statuses: ['open'] })).toMatchObject([{ key: 'k' }]);
});

test("a run's change is not submitted again while the last one waits, and its stash keeps no worktree", async () => {
  const project = await stack.project({ autoMerge: false });
  await customSteward(project, 'c', [
    command('pwd > "$SCRATCH/path"; echo x >> README.md; git stash; echo 1 > made'),
  ]);
  const { taskId } = await runNow(project, 'c');
  await project.waitFor({ id: taskId }, { mergeStatus: 'awaiting_approval' });

  expect(await runNow(project, 'c')).toMatchObject({
    status: 'completed',
    summary: expect.stringContaining(`still wait in ${taskId}`),
  });

  expect(await project.steward.listTasks()).toHaveLength(1);
  expect(existsSync((await project.scratchLines('path'))[0])).toBe(false);
});

test('a step that keeps killing its runner fails its run', async () => {
  const project = await stack.project();
  await customSteward(project, 'c', [command(`echo 1 >> "$SCRATCH/begun"; ${waitFor('never')}`)]);
  const { id } = await project.steward.runSteward('c');

  for (const times of [1, 2, 3]) {
    await until('the step has begun', async () => (await project.scratchLines('begun')).length === times);
    await stack.processes.all.kill();
    await stack.start();
  }

  expect(await project.steward.waitForRun(id)).toMatchObject({
    status: 'failed',
    summary: expect.stringContaining('lost 3 times'),
  });
});

test("other steps go to the steward's agent with the earlier output, and need one", async () => {
  const project = await stack.project();
  const steps = [
    'Run: `echo 42 findings`',
    'Sum them up, like this:\n```bash\ntouch "$SCRATCH/shown"\n```',
    'Run: `cat summary`',
    'Publish it.',
  ];
  await expect(customSteward(project, 'none', steps)).rejects.toThrow(
    'step 2 ("Sum them up, like this") needs an agent',
  );
  const script = agentScript(project.scratch, [
    { when: 'Your step: 2', do: [{ edit: 'summary', text: 'Many' }, { say: 'Summed up.' }] },
    { do: [{ tool: 'acs_report_outcome', args: { outcome: 'blocked', summary: 'I have no login.' } }] },
  ]);
  await customSteward(project, 'c', steps, { provider: 'acp', command: script.command });

  const run = await runNow(project, 'c');

  expect(run.steps).toMatchObject([
    { kind: 'command', status: 'completed' },
    { kind: 'instruction', status: 'completed', output: 'Summed up.' },
    { kind: 'command', output: 'Many' },
    { kind: 'instruction', status: 'failed', output: 'I have no login.' },
  ]);
  expect(script.prompts()[0].text).toContain('42 findings');
  expect(existsSync(join(project.scratch, 'shown'))).toBe(false);
  expect(await project.steward.listTasks()).toEqual([]);
});

test('a step whose agent meets a usage limit waits for the reset, and then goes on', async () => {
  const project = await stack.project();
  const script = agentScript(project.scratch, [
    { times: 1, do: [{ fail: 'usage-limit', resetsInMs: 1500 }] },
    { do: [{ say: 'Thought.' }] },
  ]);
  await customSteward(project, 'c', ['Run: `true`', 'Think.'], { provider: 'acp', command: script.command });

  expect(await runNow(project, 'c')).toMatchObject({
    status: 'completed',
    steps: [{ tries: 1 }, { tries: 2, output: 'Thought.' }],
  });
});

test("an instruction finds the tasks' branches with git, and deletes only those of closed tasks", async () => {
  const project = await stack.project();
  const { steward } = project;
  await steward.pauseQueue();
  await project.worker('w', 'echo 1 > "$STEWARD_TASK_ID"', 2);
  const [closed, open] = [
    await steward.createTask({ title: 'Closed' }),
    await steward.createTask({ title: 'Open' }),
  ];
  for (const task of [closed, open]) await project.waitFor(task, { status: 'review' });
  await until('both have a branch', async () => (await steward.listBranches()).length === 2);
  await steward.cancelTask(closed.id);
  const agent = `for branch in $(git for-each-ref --format='%(refname:short)' refs/heads/agent/); do
    if sf show "$branch" | grep -q '^status *closed'; then git branch -D "$branch"; fi; done`;
  const instruction =
    "List `refs/heads/agent/`, check each task with `sf show`, and delete the closed ones' branches.";
  await customSteward(project, 'tidy', [instruction], { provider: 'command', command: agent });
  await customSteward(project, 'rash', [command("git branch -D $(git branch --list 'agent/w/*')")]);
  await customSteward(project, 'nosy', [command("git switch -q $(git branch --list 'agent/w/*')")]);

  const run = await runNow(project, 'tidy');

  expect(run).toMatchObject({ status: 'completed', summary: 'Ran 1 step.' });
  expect(run.steps[0].output).toContain('deleted from the project: 1');
  expect((await runNow(project, 'rash')).steps[0].failure).toContain(`these stay: agent/w/${open.id}`);
  expect((await runNow(project, 'nosy')).steps[0].failure).toContain('git switch agent/nosy/');
  expect(await steward.listBranches()).toMatchObject([{ taskId: open.id }]);
});
