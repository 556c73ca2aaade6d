import { expect, test } from '@jest/globals';
import { useCluster } from '../harness';
import { conflictScenarios } from './conflict-scenarios';
import { redirectScenarios } from './redirect-scenarios';

const stack = useCluster();

test('directors, workers and stewards are registered, changed and removed', async () => {
  const { steward } = await stack.project();
  const triggers = [
    { type: 'cron', schedule: '0 2 * * *' },
    { type: 'event', event: 'task_merged' },
  ];
  const { id: playbookId } = await steward.createPlaybook({ title: 'Docs', content: '1. Run: `true`' });
  await steward.registerDirector({ name: 'director' });
  const worker = await steward.registerWorker({ name: 'worker', command: 'true' });
  await steward.registerSteward({
    name: 'docs',
    stewardFocus: 'custom',
    triggers,
    maxConcurrentTasks: 2,
    playbookId,
    createdBy: 'a script',
  });

  expect(await steward.getAgent(worker.id)).toMatchObject({
    workerMode: 'ephemeral',
    provider: 'command',
    maxConcurrentTasks: 1,
  });
  expect(await steward.getStewards()).toMatchObject([
    {
      name: 'docs',
      stewardFocus: 'custom',
      triggers,
      maxConcurrentTasks: 2,
      playbookId,
      createdBy: 'a script',
    },
    { name: 'm-steward-1', stewardFocus: 'merge' },
    { name: 'r-steward-1', stewardFocus: 'recovery' },
  ]);
  expect(await steward.updateAgent('worker', { maxConcurrentTasks: 0 })).toMatchObject({
    command: 'true',
    maxConcurrentTasks: 0,
  });

  await steward.removeAgent('docs');
  await expect(steward.getAgent('docs')).rejects.toThrow('no agent is called "docs"');
  await expect(steward.getAgent('workr')).rejects.toThrow('Did you mean "worker"?');
});

test('a bad agent is refused by the field at fault', async () => {
  const { steward } = await stack.project();
  const refusals = [
    [{ name: 'm-steward-1', role: 'worker' }, 'has an agent called "m-steward-1" already'],
    [{ name: '../x', role: 'worker' }, 'name must start with a letter or digit'],
    [{ name: 'x', role: 'wroker' }, 'role cannot be "wroker". Did you mean "worker"?'],
    [{ name: 'x', role: 'steward' }, 'stewardFocus must be given for a steward'],
    [{ name: 'x', role: 'worker', provider: 'command' }, 'command must be given'],
    [
      { name: 'x', role: 'worker', maxConcurrentTasks: -1 },
      'maxConcurrentTasks must be a whole number from 0',
    ],
    [
      {
        name: 'x',
        role: 'steward',
        stewardFocus: 'merge',
        triggers: [{ type: 'event', event: 'task_complete' }],
      },
      'no event is called "task_complete". Did you mean "task_completed"?',
    ],
  ];

  for (const [agent, message] of refusals)
    await expect(steward.registerAgent(agent)).rejects.toThrow(message);
  expect(await steward.listAgents()).toHaveLength(2);
});

test('gate slots are the sum over the merge stewards that serve the queue', async () => {
  const { steward } = await stack.project({ slots: 2 });
  const on = (event) => [{ type: 'event', event }];
  await steward.registerSteward({
    name: 'a',
    stewardFocus: 'merge',
    maxConcurrentTasks: 3,
    triggers: on('task_completed'),
  });
  await steward.registerSteward({
    name: 'b',
    stewardFocus: 'merge',
    maxConcurrentTasks: 7,
    triggers: on('task_merged'),
  });

  expect((await steward.getQueue()).slots).toBe(5);
});

redirectScenarios(stack);
conflictScenarios(stack);
