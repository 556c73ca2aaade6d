import { expect, test } from '@jest/globals';
import { until } from '../../harness';
import { collection, stack } from './setup';

test('an import that was killed holds no key, and running it again makes each task once', async () => {
  const { id: projectId, steward } = await stack.project();
  const file = Array.from({ length: 4500 }, (_, key) => JSON.stringify({ title: 't', key })).join('\n');
  const tasks = collection('task', 'tasks');
  const killed = steward.importTasks(file).catch(() => 'killed');
  await until('the import has begun', () => tasks.findOne({ projectId }));
  await stack.processes.all!.kill();
  await killed;
  // It would be given 30 seconds to show that it is alive.
  await collection('task', 'imports').updateMany({ projectId }, { $set: { touchedAt: new Date(0) } });
  await stack.start();

  const imported = await stack.connect({ project: projectId }).importTasks(file);

  expect(new Set(imported.map(({ id }) => id)).size).toBe(4500);
  expect(await tasks.countDocuments({ projectId })).toBe(4500);
});
