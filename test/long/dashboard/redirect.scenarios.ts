import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { until, waitFor } from '../../harness';
import { release, scripted } from '../../harness/agents';
import { open, stack } from './setup';

describe('redirect', () => {
  test("a worker is told from its task's page, which shows each message's state", async () => {
    const project = await stack.project();
    const script = await scripted(project, { name: 'w' }, [
      { when: 'Stop now', do: [release('w')] },
      { do: [{ hang: 'until-cancelled' }] },
    ]);
    const { id } = await project.steward.createTask({ title: 'Paint the shed' });
    const { page, click, sees, visit, inspect, problemAt } = await open(project);
    await visit(`tasks/${id}`);
    await until('it works', () => script.prompts().length > 0);
    const box = page.getByLabel('Message', { exact: true });

    await click('Tell');
    expect(await problemAt('Message')).not.toBe('');
    await box.fill('Make it <b>blue</b>');
    await box.press('Control+Enter');
    await sees(/Queued for w’s next turn/);
    await sees('Make it <b>blue</b>');
    await until('the box is empty', async () => (await box.inputValue()) === '');
    await box.fill('Stop now');
    await page.getByLabel('Now', { exact: true }).check();
    await inspect('task-tell');
    await box.press('Control+Enter');

    await page
      .getByText(/Delivered to w/)
      .nth(1)
      .waitFor();
    expect(script.prompts()[1]!.text).toMatch(/Make it <b>blue<\/b>.*Stop now/s);
    await box.waitFor({ state: 'detached' });
  });

  test("a busy agent's chat shows what is queued, and its request is answered in the inbox", async () => {
    const project = await stack.project();
    await scripted(project, { name: 'd', role: 'director', permissions: { run: 'ask' } }, [
      { when: 'Count', do: [{ run: 'expr 40 + 2' }, { waitFor: join(project.scratch, 'go') }] },
      { when: 'And then', do: [{ say: 'Heard you.' }] },
    ]);
    const { page, click, sees, visit, inspect } = await open(project);
    const say = (text) => page.getByLabel('Message to @d').pressSequentially(`${text}\n`);
    const queued = page.getByRole('list', { name: 'Queued messages' });
    await visit('agents/d');
    await say('Count');
    await sees('Without an answer it is denied');

    await say('And then');
    await queued.getByText('And then').waitFor();
    await queued.getByText('Count').waitFor({ state: 'detached' });
    await inspect('chat-queued');

    await visit('knowledge/channels/inbox');
    await sees('1 unread');
    await inspect('inbox-request');
    await click('Allow the request of d');
    await sees(/Allowed by admin/);
    await page.getByText('1 unread').waitFor({ state: 'detached' });
    expect(await page.getByRole('button', { name: /^Deny/ }).count()).toBe(0);
    expect((await stack.cli(['inbox', '--project', project.name])).stdout).toContain('No unread messages');

    await visit('agents/d');
    await queued.waitFor();
    await project.release('go');
    await sees('Heard you.');
    await queued.waitFor({ state: 'detached' });
    await project.steward.stopAgent('d');
  });

  test('a transcript stays where its reader has scrolled to, however much is added', async () => {
    const project = await stack.project();
    const lines = (from, to) => `seq -f 'This is line %g of the output' ${from} ${to}`;
    await project.worker(
      'w',
      [lines(1, 700), waitFor('more'), lines(701, 1400), waitFor('flood'), lines(1401, 9000)].join('\n'),
    );
    const task = await project.steward.createTask({ title: 'Talk' });
    const { page, click, sees, visit, inspect } = await open(project);
    await visit('agents/w');
    const log = page.getByRole('log');
    await sees('line 700 of');
    /** Where a line is, from the top of the box. */
    const placeOf = (text) =>
      log.evaluate((box, text) => {
        const node = [...box.querySelectorAll('p')].at(-1)!.firstChild!;
        const range = box.ownerDocument.createRange();
        range.setStart(node, node.textContent!.indexOf(text));
        range.setEnd(node, range.startOffset + 1);
        return range.getBoundingClientRect().top - box.getBoundingClientRect().top;
      }, text);

    await log.evaluate((box) => box.scrollBy(0, -20));
    await page.getByRole('button', { name: 'Go to the end' }).waitFor();
    const before = await placeOf('line 690 of');
    await project.release('more');
    await sees('line 1400 of');
    expect(await placeOf('line 690 of')).toBe(before);
    await project.release('flood');
    await project.waitFor(task, { status: 'closed' });
    await sees(/^Completed$/);
    expect(await placeOf('line 690 of')).toBe(before);
    await inspect('transcript-held');

    await click('Go to the end');
    await sees('line 9000 of');
    await until('it is at the end', () =>
      log.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight < 2),
    );
  });
});
