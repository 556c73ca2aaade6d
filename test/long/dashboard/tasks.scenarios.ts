import { describe, expect, test } from '@jest/globals';
import { command, customSteward, runNow } from '../../harness/runs';
import { open, stack } from './setup';

const phone = { viewport: { width: 390, height: 844 } };

describe('tasks and the queue', () => {
  test('a file is imported, and its tasks are sorted across pages, found by a part of an id and read on a phone', async () => {
    const project = await stack.project();
    await project.steward.reportError({ message: 'TypeError: the lines of the cart are not iterable' });
    const { page, click, sees, visit, problemAt, inspect } = await open(project, phone);
    const lines = Array.from({ length: 60 }, (_, n) =>
      JSON.stringify({ title: `Café ${100 + n} needs a title of some length` }),
    );
    const load = (buffer: Buffer) =>
      page.locator('[type=file]').setInputFiles({ name: 'tasks.jsonl', mimeType: 'text/plain', buffer });
    const firstTitle = page.locator('td.main a').first();
    await visit('tasks/list');

    await click('Import');
    await load(Buffer.from(lines[0]!, 'latin1'));
    await sees('Line 1 of tasks.jsonl is not valid UTF-8 or UTF-16');
    await page.getByLabel('Tasks', { exact: true }).fill(`${lines[0]}\n{"title": ""}`);
    await click('Import the tasks');
    expect(await problemAt('Tasks')).toMatch(/^Line 2/);
    await load(Buffer.from(`\uFEFF${lines.join('\r\n')}`, 'utf16le'));
    await page.locator('[aria-invalid=true]').waitFor({ state: 'detached' });
    await click('Import the tasks');
    await page.getByText('Tasks imported: 60.').waitFor();

    await click('Sort by Title');
    await page.locator('[aria-sort=ascending]').waitFor();
    await click('Sort by Title');
    await firstTitle.getByText('Café 159').waitFor();
    await click('Next page');
    await firstTitle.getByText('Café 109').waitFor();
    await inspect('task-list');
    expect((await firstTitle.boundingBox())!.width).toBeGreaterThan(200);
    const { id, title } = (await project.steward.listTasks())[30]!;
    await page.getByRole('searchbox').fill(id.slice(3, 9));
    await firstTitle.getByText(title).waitFor();
    expect(await page.locator('td.main').count()).toBe(1);

    await visit('knowledge/errors');
    await inspect('errors');
    expect((await firstTitle.boundingBox())!.width).toBeGreaterThan(200);
  });

  test('a list that comes in pages is sorted as a whole', async () => {
    const project = await stack.project();
    const { id } = await project.waitFor(await project.submit({ a: '' }), { resolution: 'merged' });
    await project.waitFor(await project.submit({ b: '' }), { resolution: 'merged' });
    const [oldest] = await project.steward.listGates({ taskId: id });
    const { page, click, visit } = await open(project);
    // Field 3 of the request is its page size. Of two values the later counts, so each page has one gate.
    await page.route('**/ListGates', (route) => {
      const postData = Buffer.concat([route.request().postDataBuffer()!, Buffer.from([3 << 3, 1])]);
      postData.writeUInt32BE(postData.length - 5, 1);
      return route.continue({ postData });
    });
    await visit('queue/gates');
    expect(await page.locator('td.main').allInnerTexts()).toEqual([expect.not.stringMatching(oldest!.id)]);

    await click('Sort by Started');

    await page.locator('td.main').first().getByText(oldest!.id).waitFor();
    expect(await page.locator('td.main').count()).toBe(2);
  });

  test('a plan is made, and its task made to wait, assigned, handed off, set aside and ended', async () => {
    const project = await stack.project();
    const { steward } = project;
    const blocker = await steward.createTask({ title: 'Blocker' });
    const { page, click, sees, problemAt, visit, inspect } = await open(project);
    const fill = async (opener: string, values: Record<string, string>, verb: string) => {
      await click(opener);
      for (const [label, value] of Object.entries(values))
        await page.getByRole('dialog').getByLabel(label).fill(value);
      await click(verb);
    };
    await visit('tasks');

    await click('New plan');
    await page.getByLabel('Title').fill('Checkout');
    await page.getByLabel('Hold its tasks').check();
    await click('Create');
    await fill('Add a task', { Title: 'Pay' }, 'Create');
    await click('Activate');
    await page.getByRole('link', { name: 'Pay' }).click();
    const task = { id: page.url().split('/').at(-1)! };

    await fill('Add a dependency', { 'finish first': task.id }, 'Add the dependency');
    expect(await problemAt('The task that must finish first')).toContain('cycle');
    await page.keyboard.press('Escape');
    await fill('Add a dependency', { 'finish first': blocker.id }, 'Add the dependency');
    await sees(/^Blocked$/);
    await click(`Remove the dependency on ${blocker.id}`);
    await fill('Assign…', { Agent: 'ada' }, 'Assign the task');
    await fill('Lock files…', { Paths: 'src/pay\nREADME.md' }, 'Lock');
    await click('Unlock README.md');
    await page.getByText('README.md').waitFor({ state: 'detached' });
    expect(await steward.listLocks()).toMatchObject([{ path: 'src/pay', agent: 'ada' }]);
    await inspect('task-claimed');
    await fill('Hand off…', { Note: 'The form is left.' }, 'Hand the task off');
    await fill('Defer…', { Reason: 'Not this week' }, 'Defer the task');
    await project.waitFor(task, { deferredReason: 'Not this week' });
    await click('Reopen');
    await fill('Cancel…', {}, 'Cancel the task');
    await project.waitFor(task, { resolution: 'cancelled' });
    await click('Reopen');
    await fill('Assign…', { Agent: 'ada' }, 'Assign the task');
    await fill('Complete…', { Branch: await project.pushBranch({ pay: '' }) }, 'Complete the task');

    expect(await project.waitFor(task, { resolution: 'merged' })).toMatchObject({
      notes: [{ message: 'The form is left.' }],
    });
  });

  test('a submitted branch that is ejected leads to its fix, and once repaired shows every gate by name', async () => {
    const project = await stack.project({
      test: '[ ! -e broken ] || { echo "it is broken"; exit 1; }; echo "all is well"',
    });
    const branch = await project.pushBranch({ broken: '', kept: '' });
    const { page, click, sees, visit, problemAt, inspect } = await open(project);
    await visit('queue');

    await click('Submit a branch');
    await page.getByLabel('Branches', { exact: true }).fill('nowhere\n');
    await click('Submit');
    expect(await problemAt('Branches')).toContain('nowhere');
    await page.getByLabel('Branches', { exact: true }).fill(branch);
    await click('Submit');
    await page.getByText('Its fix is').getByRole('link').click();
    await page.getByRole('heading', { name: /^Fix: / }).waitFor();
    const { fixes: id = '' } = await project.steward.getTask(page.url().split('/').at(-1)!);
    await project.worker('w', 'rm broken');
    await project.waitFor({ id }, { resolution: 'merged' });
    await visit(`tasks/${id}?show=gate_log`);

    const run = (label: RegExp) =>
      page.locator('details[open]', { has: page.locator('summary', { hasText: label }) });
    await run(/^Run \d, on the change as submitted Failed/)
      .getByRole('group')
      .getByText('it is broken')
      .waitFor();
    await run(/^Run \d, on fix 1 Passed/)
      .getByText('all is well')
      .waitFor();
    await sees(/^Run 1, on the change as submitted/);
    expect(await page.locator('.gate-run').count()).toBe(
      (await project.steward.listGates()).filter(({ taskIds }) => taskIds.length > 0).length,
    );
    await inspect('task-gates');
  });

  test('a held change says why, and its false secret is approved', async () => {
    const project = await stack.project({ protect: ['deploy/**'] });
    const key = ['AK', 'IA', 'Q7RZ2MXL', '4TWB6NHC'].join('');
    const [held, leak] = [
      await project.submit({ 'deploy/app.yaml': 'a: 1' }),
      await project.submit({ 'aws.ini': `key = ${key}\n` }),
    ];
    const { page, click, sees, visit, inspect } = await open(project);

    await visit(`tasks/${held.id}`);
    await page
      .getByRole('listitem')
      .filter({ hasText: /^Protected path.*deploy\/app.yaml/ })
      .waitFor();
    await inspect('task-approval');
    await visit(`tasks/${leak.id}`);
    await page.locator('pre', { hasText: 'aws.ini' }).waitFor();
    expect(await page.content()).not.toContain(key);
    await inspect('task-secret');
    await click('Approve as false hits');
    await click('Yes, approve as false hits');

    await sees(/^Merged$/);
  });

  test("a run's report leads to the tasks that it made", async () => {
    const project = await stack.project();
    await project.steward.createTask({ title: 'Unrelated' });
    await customSteward(project, 'audit', [command('steward task create --title "Update left-pad"')]);
    const { id } = await runNow(project, 'audit');
    const { page, visit } = await open(project);

    await visit(`stewards/runs/${id}`);
    const links = page.locator('.card', { hasText: 'Its tasks' }).getByRole('link');
    await links.first().waitFor();
    expect(await links.allInnerTexts()).toEqual(['Update left-pad']);
    await links.click();

    await page.getByRole('heading', { name: 'Update left-pad' }).waitFor();
  });
});
