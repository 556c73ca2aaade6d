import { expect, test } from '@jest/globals';
import { stack } from './setup';

test('of 50 connections that claim one task, one wins', async () => {
  const project = await stack.project();
  const { id } = await project.steward.createTask({ title: 'wanted' });

  const results = await Promise.allSettled(
    Array.from({ length: 50 }, (_, n) =>
      stack.connect({ project: project.name }).claimTask({ id, agent: `agent-${n}` }),
    ),
  );

  const winners = results.filter((result) => result.status === 'fulfilled');
  expect(winners).toMatchObject([{ value: { fence: 1, status: 'in_progress' } }]);
  for (const { reason } of results.filter((result) => result.status === 'rejected')) {
    expect(reason.message).toBe(`${id} is claimed by ${winners[0].value.assignee}`);
  }
  await expect(project.steward.claimTask({ id, agent: winners[0].value.assignee })).rejects.toMatchObject({
    reason: 'already_claimed',
    message: expect.stringContaining(`you hold ${id} already`),
  });
});

test('racing callers each get a different next task', async () => {
  const { steward } = await stack.project();
  await steward.importTasks('{"title": "t"}\n'.repeat(60));

  const claimed = await Promise.all(
    Array.from({ length: 60 }, (_, n) => steward.claimTask({ agent: `agent-${n % 6}` })),
  );

  expect(new Set(claimed.map(({ id }) => id)).size).toBe(60);
  expect((await steward.listAgents({ role: 'worker' })).map(({ outside }) => outside)).toEqual(
    Array(6).fill(true),
  );
});

test('a task that waits for its files is overtaken three times, and then they are kept for it', async () => {
  const project = await stack.project();
  const { steward } = project;
  await steward.createTask({ title: 'held', files: ['src/a'] });
  const held = await steward.claimTask({ agent: 'outsider' });
  const files = [...Array(40).fill('src/a'), 'src', 'src/b', 'src/c', 'src/d', 'src/e', 'docs'];
  const tasks = await steward.importTasks(
    files.map((file) => JSON.stringify({ title: file, files: [file] })).join('\n'),
  );
  expect((await stack.cli(['task', 'ready', '--limit', '1', '--project', project.name])).stderr).toBe(
    `note: ${tasks[0].id}  files_in_use: It waits for ${held.id}, which is changing src/a. Next: steward task history ${held.id}\n`,
  );
  await project.worker('w', 'echo "$STEWARD_TASK_TITLE" >> "$SCRATCH/order"');

  await project.waitFor(tasks.at(-1), { status: 'closed' });
  expect(await project.scratchLines('order')).toEqual(['src/b', 'src/c', 'src/d', 'docs']);
  await Promise.all(tasks.slice(0, 40).map(({ id }) => steward.cancelTask(id)));
  await steward.completeTask(held.id, { noChanges: true });

  await project.waitFor(tasks.at(-2), { status: 'closed' });
  expect((await project.scratchLines('order')).slice(4)).toEqual(['src', 'src/e']);
});
