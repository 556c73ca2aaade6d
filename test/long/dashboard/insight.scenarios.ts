import { describe, expect, test } from '@jest/globals';
import { release, scripted } from '../../harness/agents';
import { open, stack } from './setup';

describe('insight', () => {
  test('the board says why tasks wait, and the first page what came of them', async () => {
    const project = await stack.project({ test: 'test ! -e bad' });
    const { steward } = project;
    const first = await steward.createTask({ title: 'Greet the world' });
    const second = await steward.createTask({ title: 'Say goodbye', after: [first.id] });
    const broken = await project.submit({ bad: '' }, { message: 'Break the build' });
    await project.waitFor(broken, { mergeStatus: 'test_failed' });
    const { page, sees, visit, inspect } = await open(project);
    const asked: string[] = [];
    page.on(
      'request',
      (request) => request.url().endsWith('/ExplainTasks') && asked.push(request.postData()!),
    );

    await visit('tasks');
    await sees(`It comes after ${first.id}, which waits for a worker`);
    await sees('It failed its tests, and waits for its fix');
    expect([first, second, broken].map(({ id }) => asked.at(-1)!.includes(id))).toEqual([true, true, true]);
    await inspect('why-board');
    await visit(`tasks/${second.id}`);
    await sees('steward agent register e-worker-1');
    await inspect('why-task');

    await visit('overview/events');
    await sees('merge_failed');
    for (const { id } of [second, broken]) await steward.deferTask(id, { reason: 'not today' });
    await scripted(project, { name: 'w' }, [
      {
        do: [{ run: 'echo hello > greeting' }, { usage: { inputTokens: 900, costUsd: 0.25 } }, release('w')],
      },
    ]);
    await sees('task_merged');
    await inspect('events');

    await visit('overview');
    await page.getByRole('img', { name: /^Cost per landed change.*: \$0\.25$/ }).waitFor();
    await page.getByRole('row', { name: /^w .*\$0\.25.*900$/ }).waitFor();
    await sees(/^Test failed/);
    await inspect('digest');
  });

  test('the digest is given a schedule', async () => {
    const { steward, name } = await stack.project();
    const { page, click, sees, inspect } = await open({ name });

    await page.getByRole('link', { name: 'Post on a schedule' }).click();
    await click('Add a webhook');
    await page.getByLabel('URL').fill(`http://${stack.address}/nowhere`);
    await page.getByLabel('Channels').fill('');
    await page.getByLabel('Digest schedule').fill('0 8 1 1 *');
    await page.getByLabel('Time zone').fill('Europe/Berlin');
    await click('Add');
    await sees('0 8 1 1 *');
    await inspect('digest-schedule');
    expect(await steward.listWebhooks()).toMatchObject([
      { digest: '0 8 1 1 *', timezone: 'Europe/Berlin', channels: [] },
    ]);
  });
});
