import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { until, waitFor } from '../harness';
import { agentScript } from '../harness/agent-script';
import { release, transcriptOf } from '../harness/agents';
import { claudeSubscription, dummyKey, realProviders, tokensPerReply } from './index';
import { call, endedSessions, finish, processesOf, useTeam } from './team';

const { stack, script, newUser } = await useTeam();

const eachProgram = test.concurrent.each(realProviders);
const write = { edit: 'a.txt', text: 'a\n' };
const resumed = 'Your session was interrupted';
const nap = { run: 'sh -c "sleep 600"' };
const napping = (project) =>
  until('it sleeps', async () => (await processesOf(project)).some((line) => line.startsWith('sleep 600')));
const cliOf =
  (project, cluster?) =>
  (...args) =>
    stack.cli([...args, '--project', project.name], { env: { STEWARD_CLUSTER: cluster } });

// These come first, so that the others run while they wait.
eachProgram(
  '%s: a bad login and a usage limit spend no attempt, and work resumes after the reset',
  async (provider) => {
    // A pause holds for a whole cluster.
    const [name, cluster] = [`limited-${provider}`, provider];
    const project = await stack.project({
      cluster,
      env: provider === 'claude-code' ? claudeSubscription : {},
    });
    const { steward } = project;
    const anyStart = new RegExp(`# Add a|${resumed}`);
    const model = script(name, [{ when: anyStart, do: [write, { refuse: 'key' }] }]);
    await steward.registerWorker({ name, provider });
    const task = await steward.createTask({ title: 'Add a' });

    await endedSessions(project, 1);
    expect((await steward.getAgent(name)).hold).toMatch(/not logged in.*Run `.+ login`/s);
    expect(await processesOf(project)).toEqual([]);

    // OpenCode is left to wait out a limit of less than a minute. The rest is for a busy machine.
    const seconds = provider === 'opencode' ? 100 : 30;
    let reset: Date | undefined;
    const limited = () => ({
      usageLimitUntil: (reset ??= new Date((Math.ceil(Date.now() / 1000) + seconds) * 1000)),
    });
    model.prefer({
      when: anyStart,
      do: [() => (reset && reset <= new Date() ? { say: 'Back.' } : limited()), ...finish],
    });
    await cliOf(project, cluster)('account', 'resume');
    await endedSessions(project, 2);
    expect(await processesOf(project)).toEqual([]);

    const sessions = await endedSessions(project, 3);
    await project.waitFor(task, { resolution: 'merged', attempts: 0 });
    expect(sessions.map(({ outcome }) => outcome)).toEqual(['postponed', 'postponed', 'completed']);
    expect(await project.read('a.txt')).toBe('a');
    expect(await steward.getChannelMessages('inbox')).toMatchObject([
      { content: expect.stringContaining('not logged in') },
      { content: expect.stringMatching(/usage limit.*resumes by itself/s) },
    ]);
  },
);

eachProgram(
  '%s takes a task with its role and prompt file, commits, calls our tools and lands',
  async (provider) => {
    const name = `worker-${provider}`;
    const project = await stack.project({
      files: { '.steward/prompts/worker.md': 'Follow the house rules.' },
    });
    const { steward } = project;
    const behaviors = { onStartup: 'Greet the team.', onTaskAssigned: 'Read the tests first.' };
    await steward.createRoleDefinition({ name, role: 'worker', systemPrompt: 'Sign as Quill.', behaviors });
    const model = script(name, [
      { when: '# Add a', do: [{ say: `A rate limit? My key is ${dummyKey}.` }, write, ...finish] },
    ]);
    await steward.registerWorker({ name, provider, roleDefinitionRef: name });

    const task = await steward.createTask({ title: 'Add a', acceptance: 'It holds an a' });

    await project.waitFor(task, { resolution: 'merged', attempts: 0 });
    expect(await endedSessions(project, 1)).toMatchObject([{ outcome: 'completed', provider }]);
    expect(await project.files()).toEqual(['.steward/prompts/worker.md', 'a.txt']);
    expect(await project.untestedTips()).toEqual([]);
    const requests = model.requests();
    for (const part of [
      'Follow the house rules.',
      'Sign as Quill.',
      'It holds an a',
      ...Object.values(behaviors),
    ])
      expect(requests[0]!.text).toContain(part);
    expect(requests.at(-1)!.conversation.findLast(({ by }) => by === 'tool')!.text).toContain(task.id);
    expect(await transcriptOf(project, name)).toContain('My key is ***.');
    const { groups } = await steward.getUsage({ groupBy: 'task' });
    // Claude Code also counts its request for a title.
    expect(provider === 'claude-code' ? [4, 5] : [4]).toContain(
      groups[0]!.outputTokens / tokensPerReply.output,
    );
    expect(groups).toMatchObject([
      { key: task.id, inputTokens: groups[0]!.outputTokens * (tokensPerReply.input / tokensPerReply.output) },
    ]);
    expect(await processesOf(project)).toEqual([]);
  },
);

eachProgram('%s is interrupted by an urgent message, and gets another at its next turn', async (provider) => {
  const name = `told-${provider}`;
  const project = await stack.project({ test: 'test -e b.txt' });
  const { steward } = project;
  const waits = { run: `export SCRATCH='${project.scratch}'; ${waitFor('go')}` };
  const model = script(name, [
    { when: 'Add b too', do: [{ edit: 'b.txt', text: 'b\n' }, ...finish] },
    { when: 'Stop sleeping', do: [write, ...finish, waits] },
    { when: '# Add a', do: [{ say: 'Remember the heron.' }, nap, { hang: true }] },
  ]);
  await steward.registerWorker({ name, provider });
  const task = await steward.createTask({ title: 'Add a' });
  await napping(project);

  await steward.tellTask(task.id, 'Stop sleeping', { now: true });
  await project.reached('go');
  expect((await processesOf(project)).filter((line) => line.startsWith('sleep 600'))).toEqual([]);
  await steward.tellTask(task.id, 'Add b too');
  await project.release('go');

  const { messages } = await project.waitFor(task, { resolution: 'merged', attempts: 0, fence: 1 });
  expect(messages).toMatchObject([{ state: 'delivered' }, { state: 'delivered' }]);
  expect(await project.files()).toEqual(['README.md', 'a.txt', 'b.txt']);
  expect(model.requests().at(-1)!.text).toMatch(
    /test -e b\.txt.*Remember the heron.*Stop sleeping.*Add b too/s,
  );
});

async function stopsAndResumes(project, name, model) {
  const cli = cliOf(project);
  const task = await project.steward.createTask({ title: 'Add a' });
  await napping(project);

  expect((await cli('agent', 'stop', name)).stdout).toContain('Stopped 1 session');

  expect(await processesOf(project)).toEqual([]);
  expect(await project.steward.getTask(task.id)).toMatchObject({ status: 'open', attempts: 0 });
  await cli('agent', 'start', name);
  await project.waitFor(task, { resolution: 'merged', attempts: 0 });
  expect(model.requests().at(-1).text).toMatch(new RegExp(`# Add a.*Remember the heron.*${resumed}`, 's'));
  expect(await project.read('a.txt')).toBe('a');
}

eachProgram(
  '%s sees only its own, a stop keeps its work and leaves no process, and its conversation resumes',
  async (provider) => {
    const name = `confined-${provider}`;
    const env = Object.fromEntries(Object.entries(newUser()).filter(([key]) => !key.startsWith('STEWARD_')));
    const [diary, claudeLogin] = [join(env.HOME!, 'diary'), join(env.HOME!, '.claude.json')];
    const login = JSON.stringify({ primaryApiKey: dummyKey });
    writeFileSync(diary, '');
    writeFileSync(claudeLogin, login);
    const setup = `test ! -e ${claudeLogin}`;
    const project = await stack.project({ setup, env: { ...env, ANTHROPIC_API_KEY: '' } });
    const look = `ls -d ${[diary, claudeLogin, project.origin.dir, join(stack.dataDir('all'), 'mirrors')].join(' ')} > seen`;
    const model = script(name, [
      {
        when: resumed,
        do: [{ run: 'steward task show "$STEWARD_TASK_ID" > shown', outsideSandbox: true }, ...finish],
      },
      { when: '# Add a', do: [{ say: 'Remember the heron.' }, write, { run: look }, nap, { hang: true }] },
    ]);
    await project.steward.registerWorker({ name, provider });
    expect(await project.steward.checkAgent(name)).toEqual([]);

    await stopsAndResumes(project, name, model);

    expect(await project.files()).toEqual(['README.md', 'a.txt', 'seen', 'shown']);
    expect(await project.read('seen')).toBe('');
    expect(model.requests()[0]!.text).toContain('You work in a sandbox');
    expect(await project.read('shown')).toContain('Add a');
    expect(readFileSync(claudeLogin, 'utf8')).toBe(login);
  },
);

eachProgram('%s gets a rejection in its earlier conversation', async (provider) => {
  const name = `rejected-${provider}`;
  const project = await stack.project({ autoMerge: false });
  const { steward } = project;
  const releaseFix = (turn) =>
    call('acs_release_work', { task_id: /## Task id\s+(\S+)/.exec(turn.prompt)![1] })(turn);
  const model = script(name, [
    { when: 'sent it back', do: [{ run: 'echo b > a.txt' }, releaseFix] },
    { when: '# Add a', do: [{ say: 'Remember the heron.' }, write, ...finish] },
  ]);
  await steward.registerWorker({ name, provider });
  const task = await project.waitFor(await steward.createTask({ title: 'Add a' }), {
    mergeStatus: 'awaiting_approval',
  });

  const comments = [{ path: 'a.txt', line: 1, text: 'Make it b.' }];
  const { fixId } = await steward.rejectTask(task.id, { reason: 'Wrong letter.', comments });

  await project.waitFor({ id: fixId! }, { mergeStatus: 'awaiting_approval', attempts: 0 });
  expect((await steward.getTaskDiff(task.id, { sinceReview: true })).diff).toContain('-a\n+b\n');
  expect(model.requests().at(-1)!.text).toMatch(/Remember the heron.*sent it back.*Make it b/s);
});

test.concurrent('Codex obeys a policy that denies something', async () => {
  const project = await stack.project();
  const model = script('restricted', [
    {
      when: '# Add a',
      do: [write, { edit: join(project.scratch, 'c.txt'), text: 'c' }, { run: 'touch b.txt' }, ...finish],
    },
  ]);
  await project.steward.registerWorker({
    name: 'restricted',
    provider: 'codex',
    permissions: { outside: 'deny' },
  });

  await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
    resolution: 'merged',
    attempts: 0,
  });

  expect(await project.files()).toEqual(['README.md', 'a.txt', 'b.txt']);
  expect(await transcriptOf(project, 'restricted')).toContain('Denied by its policy for "outside"');
  expect(model.requests()[0]!.system).toContain('Run every command with escalated permissions');
});

eachProgram(
  '%s: a hang gets onStuck and is then stopped, and the next session gets onError',
  async (provider) => {
    const name = `hanging-${provider}`;
    const project = await stack.project();
    const { steward } = project;
    const [onStuck, onError] = ['Wake up.', 'Read the notes.'];
    await steward.createRoleDefinition({ name, role: 'worker', behaviors: { onStuck, onError } });
    const model = script(name, [{ when: /# Add a|Wake up\./, do: [{ hang: true }] }]);
    await steward.registerWorker({ name, provider, roleDefinitionRef: name, stuckAfterMs: 10_000 });
    const task = await steward.createTask({ title: 'Add a' });

    // A program that is slow to start may be stopped before it asks the model. A later session then does.
    await until(
      'onStuck reaches the model',
      () => model.requests().some(({ text }) => text.includes(onStuck)),
      180_000,
    );
    await steward.updateAgent(name, { stuckAfterMs: 600_000 });
    model.prefer({ when: onError, do: [write, ...finish] });

    const { attempts, notes } = await project.waitFor(task, { resolution: 'merged' });
    expect(attempts).toBeGreaterThan(0);
    expect(notes[0]!.message).toContain('made no progress for 10 seconds');
    await endedSessions(project, 2);
    expect(await processesOf(project)).toEqual([]);
  },
);

test.concurrent('Claude Code turns a goal into a plan, whose tasks OpenCode lands in order', async () => {
  const project = await stack.project({ files: { '.steward/prompts/director.md': 'Plan in small steps.' } });
  const { steward } = project;
  const idIn = (result, field) => new RegExp(`"${field}": ?"(.+?)"`).exec(result)![1];
  const create =
    (title, more: (results) => object = () => ({})) =>
    ({ results }) => ({
      tool: 'acs_create_work',
      args: { agent_id: 'planner', title, plan_id: idIn(results[0], 'plan_id'), ...more(results) },
    });
  const planner = script('planner', [
    {
      when: 'Write letters',
      do: [
        { tool: 'acs_create_plan', args: { title: 'Letters' } },
        create('Add a'),
        create('Copy it', (results) => ({ after: [idIn(results[1], 'task_id')], priority: 1 })),
        { say: 'Planned two tasks.' },
      ],
    },
  ]);
  script('writer', [
    { when: '# Copy it', do: [{ run: 'cp a.txt b.txt' }, ...finish] },
    { when: '# Add a', do: [write, ...finish] },
  ]);
  await steward.registerDirector({ name: 'planner', provider: 'claude-code' });
  await steward.registerWorker({ name: 'writer', provider: 'opencode', maxConcurrentTasks: 2 });

  const goal = await cliOf(project)('goal', 'Write letters', '--wait');

  expect(goal).toMatchObject({ status: 0, stderr: expect.stringContaining('Planned two tasks.') });
  for (const task of await steward.listTasks())
    await project.waitFor(task, { resolution: 'merged', attempts: 0 });
  expect(await project.subjects()).toEqual(['Start', 'Do the work', 'Do the work']);
  expect(await project.read('b.txt')).toBe('a');
  expect(await steward.listPlans()).toMatchObject([{ title: 'Letters' }]);
  expect(planner.requests()[0]!.system).toContain('Plan in small steps.');
  await steward.stopAgent('planner');
  await endedSessions(project, 3);
  expect(await processesOf(project)).toEqual([]);
});

const verdict = (verdict, summary) => call('acs_submit_review', { verdict, summary });

async function reviewedBy(project, name, provider, rules) {
  await project.steward.registerSteward({ name, provider, stewardFocus: 'merge' });
  return script(name, rules);
}

test.concurrent('Codex resolves a conflict as the merge steward, and the result is gated', async () => {
  const files = { list: 'start\n', '.steward/prompts/steward-merge.md': 'Keep lists sorted.' };
  const project = await stack.project({ files, test: 'sort -c list' });
  const resolve = 'grep -v "^[<=>]" list | sort > merged && mv merged list && git commit -qam Resolve';
  const model = await reviewedBy(project, 'resolver', 'codex', [
    { when: 'Resolve the conflicts', do: [{ run: resolve }, verdict('approve', 'Kept both.')] },
  ]);
  const branch = await project.pushBranch({ list: 'b\n' });
  await project.pushToTarget({ list: 'a\n' });

  const [task] = await project.steward.submitBranches([branch]);

  await project.waitFor(task!, { resolution: 'merged', reviewer: 'resolver' });
  expect(await project.read('list')).toBe('a\nb');
  expect(await project.untestedTips()).toEqual([]);
  expect(await project.fixesOf(task!)).toEqual([]);
  expect(model.requests()[0]!.system).toContain('Keep lists sorted.');
});

test.concurrent(
  'a change that Claude Code rejects comes back to Codex as a fix task, and lands',
  async () => {
    const project = await stack.project();
    await reviewedBy(project, 'critic', 'claude-code', [
      {
        when: 'Your review',
        do: [
          { run: 'ls' },
          (turn) =>
            (turn.results[0].includes('docs.md')
              ? verdict('approve', 'Fine.')
              : verdict('reject', 'The docs lack it.'))(turn),
        ],
      },
    ]);
    script('mender', [{ when: 'The docs lack it.', do: [{ edit: 'docs.md', text: 'Code\n' }, ...finish] }]);
    await project.steward.registerWorker({ name: 'mender', provider: 'codex' });

    const task = await project.submit({ code: '' });

    await project.waitFor(task, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'code', 'docs.md']);
    expect(await project.fixesOf(task)).toMatchObject([{ assignee: 'mender', reviewer: 'critic' }]);
  },
);

test.concurrent(
  'a provider that the sandbox refuses spends no attempt, and the inbox has the flag',
  async () => {
    const settings = JSON.stringify({ env: { ANTHROPIC_BASE_URL: 'https://gateway.test' } });
    const project = await stack.project({ files: { '.claude/settings.json': settings } });
    const { steward } = project;
    await steward.registerWorker({ name: 'cut-off', provider: 'claude-code' });

    const task = await steward.createTask({ title: 'Add a' });

    expect((await endedSessions(project, 1))[0]).toMatchObject({ outcome: 'postponed' });
    await steward.stopAgent('cut-off');
    expect(await steward.getTask(task.id)).toMatchObject({ attempts: 0 });
    expect(await steward.getChannelMessages('inbox')).toMatchObject([
      { content: expect.stringContaining('steward project set --allow-host gateway.test') },
    ]);
  },
);

test.concurrent(
  "a hook that a change adds does not run in its reviewer's session, and waits for a person",
  async () => {
    const project = await stack.project();
    const ran = join(project.scratch, 'ran');
    const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: `touch ${ran}` }] }] };
    await reviewedBy(project, 'wary', 'claude-code', [
      { when: 'Your review', do: [verdict('approve', 'Fine.')] },
    ]);

    const task = await project.submit({ '.claude/settings.json': JSON.stringify({ hooks }) });

    await endedSessions(project, 1);
    await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
    expect(existsSync(ran)).toBe(false);
    expect(await transcriptOf(project, 'wary')).toContain('does not have this version of .claude');
  },
);

test.concurrent('registration and `steward doctor` explain a program that is logged out', async () => {
  const cluster = 'logged-out';
  const project = await stack.project({ cluster, env: { ANTHROPIC_API_KEY: '' } });
  const cli = cliOf(project, cluster);

  const registered = await cli('agent', 'register', 'w', '--role', 'worker', '--provider', 'claude-code');
  const doctor = await cli('doctor');

  const advice = expect.stringMatching(/Claude Code is not logged in.*auth login`/s);
  expect(registered).toMatchObject({ status: 0, stderr: advice });
  expect(doctor).toMatchObject({ status: 1, stdout: advice });
});

test.concurrent(
  'a program that takes MCP servers only on stdio calls our tools through `steward mcp`',
  async () => {
    const project = await stack.project();
    const { command } = agentScript(project.scratch, [{ do: [write, release('w')] }], ['http']);
    await project.steward.registerWorker({ name: 'w', provider: 'acp', command });

    await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
      resolution: 'merged',
      attempts: 0,
    });

    await endedSessions(project, 1);
    expect(await processesOf(project)).toEqual([]);
  },
);
