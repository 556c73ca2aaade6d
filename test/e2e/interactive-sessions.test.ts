import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { isAlive, noteProcess, repository, until, useStack, waitFor } from '../harness';
import { agentScript } from '../harness/agent-script';
import { release, scripted, transcriptOf } from '../harness/agents';
import { messagesWith } from '../harness/runs';
import { useTemporal } from '../harness/temporal';

const stack = useStack({ split: true });
const workflows = useTemporal(stack);

afterEach(() => stack.start());

const cliOf = (project) => (args, options?) => stack.cli([...args, '--project', project.name], options);
const mirrorOf = (project) => repository(join(stack.dataDir('git'), 'mirrors', `${project.id}.git`));
const says = (project, agent, text) =>
  until(`${agent} says ${text}`, async () => (await transcriptOf(project, agent)).includes(text));

test('a goal becomes a plan whose tasks land in order, and the director hears of a blocker', async () => {
  const project = await stack.project();
  const create = (title, more = {}) => ({
    tool: 'acs_create_work',
    args: { agent_id: 'd', title, plan_id: '{{plan.plan_id}}', ...more },
    as: title,
  });
  const director = await scripted(project, { name: 'd', role: 'director' }, [
    {
      when: 'Goal from',
      do: [
        { tool: 'acs_create_plan', args: { agent_id: 'd', title: 'Letters' }, as: 'plan' },
        create('first'),
        create('second', { after: ['{{first.task_id}}'], priority: 1 }),
        { say: 'Planned two tasks.' },
      ],
    },
    { when: 'Blocker from w', do: [{ run: 'git log -1 --format=%s' }] },
  ]);
  const blocker = {
    tool: 'acs_report_blocker',
    args: { agent_id: 'w', task_id: '{{STEWARD_TASK_ID}}', message: 'Which font?' },
  };
  await scripted(project, { name: 'w', maxConcurrentTasks: 2 }, [
    { when: '# first', do: [{ edit: 'a', text: '' }, release('w')] },
    { when: '# second', do: [{ run: 'cp a b' }, blocker, release('w')] },
  ]);
  await project.steward.registerDirector({ name: 'other', provider: 'acp', command: director.command });

  const goal = await cliOf(project)(['goal', 'Write letters', '--director', 'd', '--wait']);

  expect(goal).toMatchObject({ status: 0, stderr: expect.stringContaining('Planned two tasks.') });
  await project.steward.waitForTasks((await project.steward.listTasks()).map(({ id }) => id));
  expect(await project.subjects()).toEqual(['Start', 'first', 'second']);
  expect(await project.files()).toEqual(['README.md', 'a', 'b']);
  await says(project, 'd', 'Which font?');
  await until('its worktree has followed the target', async () =>
    /\n(first|second)\n/.test((await transcriptOf(project, 'd')).split('Which font?')[1]),
  );
  await expect(project.steward.startSession('other')).rejects.toMatchObject({ reason: 'session_running' });
  await project.steward.stopAgent('d');
});

test('once the budget is spent, a director stops at the end of its turn and a worker is not reminded', async () => {
  const project = await stack.project();
  const { steward } = project;
  const spend = [{ usage: { inputTokens: 10, costUsd: 0.75 } }, { say: 'Spent.' }];
  const director = await scripted(project, { name: 'd', role: 'director' }, [{ do: spend }]);
  const hasEnded = ({ id }) =>
    until('it has ended', async () => (await steward.getSession(id)).status === 'ended');
  await steward.setBudget({ costUsd: 0.5, period: 'total' });

  const session = await steward.startSession('d', { initialPrompt: 'Plan' });

  await hasEnded(session);
  expect((await steward.getSession(session.id)).note).toContain('has spent its budget of $0.5');
  expect(await steward.getChannelMessages('@d')).toMatchObject([{ content: 'Spent.' }]);
  expect(director.prompts()).toHaveLength(1);

  await steward.setBudget({ costUsd: 1, period: 'total' });
  const worker = await scripted(project, { name: 'w' }, [{ do: [{ edit: 'a', text: '' }, ...spend] }]);
  const task = await steward.createTask({ title: 'Unfinished' });

  expect(await project.waitFor(task, { status: 'open', fence: 1 })).toMatchObject({
    attempts: 0,
    commit: expect.any(String),
  });
  expect(worker.prompts()).toHaveLength(1);
});

test('a persistent worker lands a task, outlives its runner and its terminal, and keeps its work when stopped', async () => {
  const project = await stack.project();
  const cli = cliOf(project);
  const task = await project.steward.createTask({ title: 'Add a' });
  const claim = { tool: 'acs_claim_work', args: { agent_id: 'p', task_id: task.id } };
  const script = await scripted(project, { name: 'p', workerMode: 'persistent' }, [
    {
      when: 'Land it',
      do: [claim, { edit: 'a.txt', text: 'a' }, release('p', task.id), { say: 'Submitted.' }],
    },
    { when: 'Draft', do: [{ edit: 'draft.txt', text: 'half done' }, { say: 'Drafted.' }] },
    { when: 'Show it', do: [{ run: 'cat draft.txt' }] },
  ]);
  const session = await project.steward.startSession('p', { initialPrompt: 'Land it' });
  await project.waitFor(task, { resolution: 'merged' });
  expect((await cli(['agent', 'attach', 'p'], { input: 'Draft something\n' })).stdout).toMatch(
    /Submitted\..*Drafted\./s,
  );

  const holder = ['runner-1', 'runner-2'].find((name) =>
    script.prompts()[0]!.cwd.startsWith(stack.dataDir(name)),
  )!;
  await stack.processes[holder]!.stop();
  await project.steward.sendMessage({ channel: '@p', content: 'Show it' });

  await says(project, 'p', 'half done');
  expect(await mirrorOf(project).git('for-each-ref')).toContain(`refs/steward/work/${session.id}/1`);
  expect(script.prompts().at(-1)!.cwd.startsWith(stack.dataDir(holder))).toBe(false);
  expect((await cli(['agent', 'stop', 'p'])).status).toBe(0);
  expect(script.prompts().filter((it) => isAlive(it.process))).toEqual([]);
  const mirror = mirrorOf(project);
  await until('its refs are gone', async () => !(await mirror.git('for-each-ref')).includes(session.id));
  await mirror.git('gc', '--quiet', '--prune=now');
  expect((await cli(['session', 'checkout', session.id], { cwd: project.clone.dir })).status).toBe(0);
  expect(await readFile(join(project.clone.dir, 'draft.txt'), 'utf8')).toBe('half done');
});

test('a persistent worker takes one task at a time, and never replaces work that it has not seen', async () => {
  const project = await stack.project();
  const { steward } = project;
  const [begun, other] = [
    await steward.createTask({ title: 'Begun' }),
    await steward.createTask({ title: 'Other' }),
  ];
  await steward.claimTask({ id: begun.id, agent: 'someone' });
  const { commit } = await steward.handOffTask(begun.id, {
    message: 'Half done',
    branch: await project.pushBranch({ half: '' }),
  });
  const claim = ({ id }) => ({ tool: 'acs_claim_work', args: { agent_id: 'p', task_id: id } });
  const rest = [{ edit: 'rest', text: '' }, release('p', begun.id)];
  await scripted(project, { name: 'p', workerMode: 'persistent' }, [
    { when: 'Again', do: [claim(begun), { run: `steward task checkout ${begun.id}` }, ...rest] },
    { when: 'Go', do: [claim(begun), ...rest, claim(other)] },
  ]);

  await steward.startSession('p', { initialPrompt: 'Go' });

  await project.waitFor(begun, { status: 'open', attempts: 1, commit, ready: true });
  expect(await steward.getTask(other.id)).toMatchObject({ fence: 0 });
  await steward.sendMessage({ channel: '@p', content: 'Again' });
  await project.waitFor(begun, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'half', 'rest']);
  await steward.stopAgent('p');
});

test('a headless session works in a given folder, changes account at a usage limit, and ends', async () => {
  const project = await stack.project();
  const other = agentScript(project.scratch, [
    { do: [{ edit: 'note', text: 'done' }, { say: 'All done.' }] },
  ]);
  await scripted(project, { name: 'p', workerMode: 'persistent', fallbackExecutables: [other.command] }, [
    { do: [{ fail: 'usage-limit', resetsInMs: 3_600_000 }] },
  ]);

  const { id } = await project.steward.startSession('p', {
    mode: 'headless',
    initialPrompt: 'Go',
    workingDirectory: project.scratch,
  });

  const logs = await cliOf(project)(['agent', 'logs', 'p', '--follow']);
  expect(logs.stdout).toContain('All done.');
  expect(await project.steward.getSession(id)).toMatchObject({
    status: 'ended',
    outcome: 'completed',
    note: 'All done.',
  });
  expect(await project.scratchLines('note')).toEqual(['done']);
  await project.worker('w', 'true');
  await expect(project.steward.startSession('w')).rejects.toMatchObject({ reason: 'dispatched' });
});

test('a session whose workflow is terminated is stopped, and its task goes on with its work', async () => {
  const project = await stack.project();
  const { steward } = project;
  const task = await steward.createTask({ title: 'Begun' });
  const claim = { tool: 'acs_claim_work', args: { agent_id: 'p', task_id: task.id } };
  const script = await scripted(project, { name: 'p', workerMode: 'persistent' }, [
    { do: [claim, { edit: 'half', text: 'done' }, { say: 'Begun.' }] },
  ]);
  const { id } = await steward.startSession('p', { initialPrompt: 'Go' });
  await says(project, 'p', 'Begun.');

  await workflows().getHandle(`default/interactive/p/${id}`).terminate();

  await until('it has ended', async () => (await steward.getSession(id)).status === 'ended');
  expect(await steward.getSession(id)).toMatchObject({ outcome: 'interrupted', note: 'It was stopped.' });
  expect(script.prompts().filter((it) => isAlive(it.process))).toEqual([]);
  await project.worker('w', 'cp half whole');
  await project.waitFor(task, { resolution: 'merged', attempts: 0 });
  expect(await project.read('whole')).toBe('done');
});

test("a task's session whose workflow is terminated is stopped, and the next has its work", async () => {
  const project = await stack.project();
  await project.worker(
    'w',
    `test -e half && exit; ${noteProcess('pid')}; echo done > half; ${waitFor('never')}`,
  );
  const task = await project.steward.createTask({ title: 'Begun' });
  await project.reached('never');

  await workflows().getHandle(`default/session/${task.id}/1`).terminate();

  await project.waitFor(task, { resolution: 'merged', attempts: 0, fence: 2 });
  expect(await project.read('half')).toBe('done');
  expect(isAlive((await project.scratchLines('pid'))[0])).toBe(false);
});

test('edits that a lost runner saves after its session has moved on are named in the inbox', async () => {
  const project = await stack.project();
  const script = await scripted(project, { name: 'p', workerMode: 'persistent' }, [
    { when: 'Go on', do: [{ say: 'Went on.' }] },
    { do: [{ say: 'Begun.' }] },
  ]);
  const { id } = await project.steward.startSession('p', { initialPrompt: 'Begin' });
  await says(project, 'p', 'Begun.');
  const { cwd } = script.prompts()[0]!;
  await stack.processes[cwd.startsWith(stack.dataDir('runner-1')) ? 'runner-1' : 'runner-2']!.kill();
  await writeFile(join(cwd, 'late'), 'edit');
  await project.steward.sendMessage({ channel: '@p', content: 'Go on' });
  await says(project, 'p', 'Went on.');
  await project.steward.stopAgent('p');

  await stack.start();

  const [{ content }] = await messagesWith(project, 'inbox', `steward session checkout ${id} --commit`);
  expect(await mirrorOf(project).git('show', `${/[0-9a-f]{40}/.exec(content)![0]}:late`)).toBe('edit');
});

test("a session goes on from release 0.1's workflow and folder", async () => {
  const project = await stack.project({ files: { '.gitignore': 'ignored\n' } });
  const script = await scripted(project, { name: 'p', workerMode: 'persistent' }, [
    { when: 'Draft', do: [{ edit: 'ignored', text: 'only on this disk' }, { say: 'Drafted.' }] },
    { when: 'Show it', do: [{ run: 'cat ignored' }, { say: 'Shown.' }] },
  ]);
  const { id } = await project.steward.startSession('p', { initialPrompt: 'Draft' });
  await until('it has answered', async () => (await project.steward.getChannelMessages('@p')).length > 0);
  const { cwd } = script.prompts()[0]!;
  const runners = ['runner-1', 'runner-2'];
  const holder = runners.find((name) => cwd.startsWith(stack.dataDir(name)))!;
  for (const name of [...runners.filter((it) => it !== holder), holder]) await stack.processes[name]!.stop();
  const file = join(cwd, '../session.json');
  const { kind: _, ...record } = JSON.parse(await readFile(file, 'utf8'));
  await writeFile(file, JSON.stringify({ ...record, attended: true, folder: id }));
  const outdated = await workflows().start('attendedSession', {
    workflowId: `default/attended/p/${id}`,
    taskQueue: 'steward-default',
    args: [{ sessionId: id, projectId: project.id, agent: 'p' }],
  });

  stack.processes[holder]!.start();
  await project.steward.sendMessage({ channel: '@p', content: 'Show it' });

  await says(project, 'p', 'Shown.');
  expect((await transcriptOf(project, 'p')).split('Show it')[1]).toContain('only on this disk');
  expect((await outdated.describe()).status.name).toBe('TERMINATED');
  await project.steward.stopAgent('p');
});
