import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { AlreadyExistsError, NotFoundError, PermissionDeniedError } from '@steward/sdk';
import { useCluster } from '../harness';
import { release, scripted } from '../harness/agents';

const stack = useCluster();

const frontend = {
  name: 'Frontend Developer',
  role: 'worker',
  systemPrompt: 'You know React.',
  workerMode: 'ephemeral',
  tags: ['ui'],
  behaviors: { onStartup: 'Read the style guide.', onStuck: 'Ask.' },
  createdBy: 'ada',
};

test('a definition is created once, changed field by field, and removed', async () => {
  const { steward } = await stack.project();
  const input = { ...frontend, requestId: 'once' };

  const [created, repeated] = await Promise.all([1, 2].map(() => steward.createRoleDefinition(input)));
  const { id } = created!;
  await Promise.all([
    steward.updateRoleDefinition(id, { behaviors: { onStuck: '', onError: '$set' } }),
    steward.updateRoleDefinition(frontend.name, { tags: [] }),
    steward.updateRoleDefinition(id, {}),
  ]);

  expect(created).toMatchObject({ ...frontend, id: expect.stringMatching(/^r-/) });
  expect(repeated).toEqual(created);
  await expect(steward.createRoleDefinition(frontend)).rejects.toThrow(AlreadyExistsError);
  expect(await steward.listRoleDefinitions()).toEqual([
    { ...created, tags: [], behaviors: { onStartup: 'Read the style guide.', onError: '$set' } },
  ]);
  await expect(steward.getRoleDefinition('Frontend Develper')).rejects.toThrow(
    'Did you mean "Frontend Developer"?',
  );
  await steward.removeRoleDefinition(id);
  expect(await steward.listRoleDefinitions()).toEqual([]);
});

test('bad input is refused by name, and a definition is out of reach of agents and other clusters', async () => {
  const { steward, name } = await stack.project();
  const other = await stack.project({ cluster: 'other' });
  const { id } = await steward.createRoleDefinition(frontend);
  const agent = stack.connect({ project: name, token: (await steward.createToken({ role: 'agent' })).token });
  const create = (change: object) => steward.createRoleDefinition({ ...frontend, name: 'x', ...change });

  await expect(create({ role: 'director' })).rejects.toThrow('workerMode is only for workers');
  await expect(create({ behaviors: { onStartUp: 'x' } })).rejects.toThrow('Did you mean "onStartup"?');
  await expect(steward.loadRolePrompt({ role: 'steward', stewardFocus: 'doc' })).rejects.toThrow(
    'Did you mean "docs"?',
  );
  await expect(agent.updateRoleDefinition(id, { systemPrompt: 'x' })).rejects.toThrow(PermissionDeniedError);
  await expect(other.steward.getRoleDefinition(id)).rejects.toThrow(NotFoundError);
});

test("a worker's next session has the prompt files that have landed since its last", async () => {
  const project = await stack.project({ files: { '.steward/prompts/worker.md': 'Rule one.' } });
  const script = await scripted(project, { name: 'w' }, [
    { do: [{ run: 'touch "$STEWARD_TASK_TITLE"' }, release('w')] },
  ]);
  async function ruleSeenBy(title: string) {
    await project.waitFor(await project.steward.createTask({ title }), { resolution: 'merged' });
    return /Rule \w+\./.exec(script.prompts().at(-1)!.text)?.[0];
  }
  expect([await ruleSeenBy('a'), await ruleSeenBy('b')]).toEqual(['Rule one.', 'Rule one.']);

  const change = await project.submit({ '.steward/prompts/worker.md': 'Rule two.' });
  await project.waitFor(change, { mergeStatus: 'awaiting_approval' });
  await project.steward.approveTask(change.id);
  await project.waitFor(change, { resolution: 'merged' });

  expect(await ruleSeenBy('c')).toBe('Rule two.');
});

test('prompt files count once they are on the target, and not while they wait to land', async () => {
  const project = await stack.project({ files: { '.stoneforge/prompts/worker.md': 'Old' } });
  const load = () => project.steward.loadRolePrompt({ role: 'worker' });
  await symlink('worker.md', join(project.clone.dir, '.stoneforge/prompts/director.md'));

  const task = await project.submit({ '.steward/prompts/worker.md': 'New\r\n' });
  await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
  expect(await load()).toMatchObject({ prompt: 'Old', warnings: [] });
  await project.steward.approveTask(task.id);
  await project.waitFor(task, { resolution: 'merged' });

  expect(await load()).toEqual({
    prompt: 'New',
    parts: [{ name: 'worker.md', source: '.steward/prompts/worker.md' }],
    warnings: [
      expect.stringContaining('is hidden by'),
      expect.stringContaining('director.md is ignored: it is a link'),
    ],
  });
});

test("an agent's prompt has its role, definition, name, task, blockers, notes and guidance", async () => {
  const project = await stack.project({ files: { '.steward/prompts/persistent-worker.md': 'Be brief.' } });
  const { steward } = project;
  const definition = await steward.createRoleDefinition(frontend);
  await steward.registerWorker({ name: 'w-1', workerMode: 'persistent', roleDefinitionRef: definition.id });
  await steward.saveMemory({
    kind: 'invariant',
    title: 'Prices are cents',
    content: 'No floats.',
    scopePath: 'src',
  });
  const first = await steward.createTask({ title: 'Add prices' });
  const { id } = await steward.createTask({
    title: 'Add a cart',
    description: 'It sums.',
    acceptance: 'Empty is 0.',
    files: ['src/cart.js'],
    after: [first.id],
  });
  await steward.claimTask({ id: first.id, agent: 'w-1' });
  await steward.completeTask(first.id, { agent: 'w-1', summary: 'See price.js', noChanges: true });
  await steward.claimTask({ id, agent: 'w-1' });
  await steward.handOffTask(id, { agent: 'w-1', message: 'Half done' });

  const built = await steward.buildAgentPrompt({
    agent: 'w-1',
    taskId: id,
    additionalInstructions: 'Hurry.',
  });

  expect(built).toMatchObject({ behaviors: frontend.behaviors, warnings: [] });
  expect(built.systemPrompt).toMatch(
    /^Be brief\.\n\nYou know React\.\n\nYour name is `w-1`.*`agent_id`.*Hurry\.$/s,
  );
  const [own, guidance] = built.taskPrompt.split('\n\n## Guidance\n');
  expect(own!.split('\n\n')).toEqual([
    ...['# Add a cart', 'It sums.', '## Task id', id, '## Acceptance criteria', 'Empty is 0.'],
    ...['## Files', '- src/cart.js', '## The gate', expect.stringContaining('Run it before you finish')],
    `\`\`\`\n${(await steward.getProject()).test}\n\`\`\``,
    ...['## Comes after', `${first.id} (done): Add prices`, '> See price.js'],
    ...['## Notes from earlier sessions', 'From w-1:', 'Half done'],
  ]);
  expect(guidance).toContain('Prices are cents');
  await expect(steward.removeRoleDefinition(definition.id)).rejects.toMatchObject({ reason: 'in_use' });

  const foreign = await (await stack.project()).steward.createTask({ title: 'Elsewhere' });
  await expect(steward.buildAgentPrompt({ agent: 'w-1', taskId: foreign.id })).rejects.toThrow(
    'another project',
  );
});

test('the command line defines a role, and shows a prompt with its sources apart', async () => {
  const project = await stack.project({
    files: { '.steward/prompts/steward-merge.md': 'Be strict.', '.steward/prompts/wroker.md': 'x' },
  });
  const cli = (args: string, input?: string) =>
    stack.cli([...args.split(' '), '--project', project.name], { input });

  await cli('role create ui --role worker --tag css --prompt-file - --on-stuck Ask.', '\uFEFFOne\r\nTwo\r\n');
  const [changed, role, agent, misuse] = await Promise.all([
    cli('role set ui --clear-tags --json'),
    cli('prompt show steward --focus merge'),
    cli('prompt show m-steward-1'),
    cli('prompt show worker --task t-1'),
  ]);

  expect(JSON.parse(changed.stdout)).toMatchObject({
    systemPrompt: 'One\nTwo',
    tags: [],
    behaviors: { onStuck: 'Ask.' },
  });
  expect(role.stdout).toMatch(/^You are a steward.*\n\nBe strict\.\n$/s);
  expect(role.stderr).toMatch(
    /^steward-base.md: built-in\nsteward-merge.md: .steward\/prompts\/steward-merge.md\nwarning: .*Did you mean "worker.md"\?\n$/,
  );
  expect(agent.stdout).toContain(`${role.stdout}\nYour name is \`m-steward-1\``);
  expect(misuse.status).toBe(2);
});
