import { expect, test } from '@jest/globals';
import { asAgent, pushWork, stack } from './setup';

test('a handoff unassigns, keeps the work and the note, and the next agent lands it', async () => {
  const project = await stack.project();
  const [first, second] = [await asAgent(project), await asAgent(project)];
  await project.steward.createTask({ title: 'Two hands' });
  const task = await first.claimTask({ agent: 'first' });
  await pushWork(project, first, task, { 'a.txt': 'half' });

  expect(await first.handOffTask(task.id, { message: 'b.txt is left' })).toMatchObject({
    status: 'open',
    ready: true,
    assignee: undefined,
    branch: `agent/first/${task.id}-two-hands`,
    commit: await project.clone.git('rev-parse', 'HEAD'),
    notes: [{ by: 'first', message: 'b.txt is left' }],
  });

  await pushWork(project, second, await second.claimTask({ agent: 'second' }), { 'b.txt': 'rest' });
  await second.completeTask(task.id);
  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'a.txt', 'b.txt']);
});

test('an outside agent completes a task with a branch of the origin', async () => {
  const project = await stack.project();
  const task = await project.steward.createTask({ title: 'From outside' });
  await project.steward.claimTask({ agent: 'outsider' });
  await expect(project.steward.completeTask(task.id, { agent: 'outsider', branch: 'typo' })).rejects.toThrow(
    'typo',
  );

  await project.steward.completeTask(task.id, {
    agent: 'outsider',
    branch: await project.pushBranch({ 'a.txt': 'a' }),
    summary: 'Added a.',
  });

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.origin.git('log', '-1', '--format=%B')).toMatch(/^Change a\.txt\n\nSteward-Task/);
});
