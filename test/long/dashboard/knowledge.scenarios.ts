import { readFile } from 'node:fs/promises';
import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { open, stack } from './setup';

const numbers = Array.from({ length: 45 }, (_, index) => index + 1);

describe('knowledge', () => {
  test('memories are imported, written and exported, and a search with 45 matches is paged', async () => {
    const project = await stack.project();
    const { steward } = project;
    const { token } = await steward.createToken({ role: 'agent', name: 'bot' });
    await Promise.all(
      numbers.map((it) => steward.createDocument({ title: `Heron ${it}`, content: 'A heron.' })),
    );
    const other = await steward.saveMemory({ kind: 'bug', title: 'Somebody else’s' });
    const { page, click, sees, visit, fill, problemAt, inspect, submit } = await open(project, { token });
    async function everyPage() {
      const titles = page.locator('tbody .title');
      const found: string[] = [];
      await page.getByRole('searchbox').fill('heron');
      for (const count of [20, 20, 5]) {
        await until(`${count} new rows`, async () => {
          const shown = await titles.allInnerTexts();
          return shown.length === count && !found.includes(shown[0]!);
        });
        found.push(...(await titles.allInnerTexts()));
        if (count === 20) await click('Next page');
      }
      expect(await page.getByRole('button', { name: 'Next page' }).isDisabled()).toBe(true);
      return found.sort();
    }
    const all = numbers.map((it) => `Heron ${it}`).sort();

    await visit('knowledge');
    await click('New memory');
    await fill({ Title: 'Tokens expire', Content: 'Allow **30 s** of skew.', Scope: '../auth' });
    await click('Save');
    expect(await problemAt('Scope')).toContain('../auth');
    await submit('Save', { Scope: 'src/auth' });
    await click('Edit Tokens expire');
    await submit('Save', { Importance: '5' });
    expect((await steward.listMemories())[0]).toMatchObject({
      scopePath: 'src/auth',
      importance: 5,
      createdBy: 'bot',
    });
    const offered = await page
      .locator('tbody button')
      .evaluateAll((buttons) => buttons.map((it) => it.ariaLabel));
    expect(offered).toEqual(['Edit Tokens expire', 'Archive Tokens expire']);
    await click('Give feedback');
    await fill({ Task: 't-none', 'What the next agent should know': 'Warning: the tests need TZ=UTC.' });
    await click('Send');
    expect(await problemAt('Task')).toContain('t-none');
    await submit('Send', { Task: (await steward.createTask({ title: 'Dates' })).id });
    await sees('need TZ=UTC');
    await inspect('admin-memories');

    await click('Import');
    await fill({ YAML: '- kind: bug\n  title: Fine\n- kind: bgu\n  title: Not fine' });
    await click('Import all');
    expect(await problemAt('YAML')).toMatch(/line 3/i);
    const yaml = numbers.map((it) => `- kind: bug\r\n  title: Heron ${it}\r\n`).join('');
    await page.locator('input[type=file]').setInputFiles({
      name: 'm.yaml',
      mimeType: 'text/yaml',
      buffer: Buffer.from(`\uFEFF${yaml}`, 'utf16le'),
    });
    await until('it is loaded', async () => (await page.getByLabel('YAML').inputValue()).includes('Heron'));
    await submit('Import all');
    const [file] = await Promise.all([page.waitForEvent('download'), click('Export')]);
    expect(await readFile(await file.path(), 'utf8')).toBe(await steward.exportMemories());

    expect(await everyPage()).toEqual(all);
    await visit('knowledge/documents');
    expect(await everyPage()).toEqual(all);
    await inspect('admin-documents');
    expect(await steward.searchDocuments('heron', { limit: 200 })).toHaveLength(45);
    const { id } = await steward.getDocument('Heron 7');
    for (const part of [(it: string) => it.slice(0, -1), (it: string) => it.slice(3)]) {
      expect((await steward.searchMemories(part(other.id))).hits[0]?.memory?.id).toBe(other.id);
      expect(await steward.searchDocuments(part(id))).toMatchObject([{ document: { id } }]);
    }

    await page.getByRole('link', { name: 'Errors' }).click();
    await click('Report an error');
    await submit('Report', { 'What went wrong': 'The build fails' });
    await sees('The build fails');
  });

  test('an edit of a document never undoes another unasked, and an old version can come back', async () => {
    const project = await stack.project();
    const { steward } = project;
    const { page, click, sees, visit, fill, problemAt, inspect, submit } = await open(project);

    await visit('knowledge/documents');
    await click('New document');
    await submit('Create', { Title: 'Releasing', Markdown: 'Tag it.' });
    await click('Edit');
    await fill({ Markdown: 'Tag it, and push the tag.' });
    await steward.updateDocument('Releasing', {
      content: 'Pause the queue.\r\nTag it.',
      category: 'runbook',
    });
    await page.getByRole('group', { name: 'The saved content' }).getByText('Pause the queue.').waitFor();
    await click('Save');
    expect(await problemAt('Replace version 2 with mine')).toMatch(/^Nothing was saved/);
    await inspect('admin-conflict');
    await page.keyboard.press('Space');
    await submit('Save', { Markdown: 'Pause the queue.\nTag it, and push the tag.' });
    expect(await steward.getDocument('Releasing')).toMatchObject({
      version: 3,
      category: 'runbook',
      content: 'Pause the queue.\r\nTag it, and push the tag.',
    });

    await page.getByRole('link', { name: 'Version 1' }).click();
    await sees('version 1 of 3');
    await inspect('admin-document');
    await click('Make this the newest version');
    await sees('version 4 of 4');
    await click('Archive');
    await sees(/^Archived$/);
    expect(await steward.getDocument('Releasing')).toMatchObject({ content: 'Tag it.', archived: true });
  });

  test('dead code is removed and kept from the ledger', async () => {
    const dead = {
      'lib/a.js': "import './b.js';\n",
      'lib/b.js': 'console.log(1);\n',
      'lib/c.js': 'export const c = 2;\n',
    };
    const project = await stack.project({
      files: { 'package.json': '{"private": true}', 'index.js': '', ...dead },
    });
    const { page, click, sees, visit, problemAt, inspect, submit } = await open(project);

    await visit('knowledge/ledger');
    await click('Add a cleanup steward');
    await submit('Add', { Name: 'c' });
    await click('Run now c');
    await until('the ledger lands', async () => (await project.steward.listCleanupRows()).length === 3);
    await visit('knowledge/ledger');
    await project.steward.pauseQueue();
    await click('Remove lib/b.js');
    await submit('Remove it');
    await sees(/still used by lib\/a\.js/);
    await click('Keep lib/c.js');
    await click('Keep it');
    expect(await problemAt('Reason')).toBe('Reason is required.');
    await submit('Keep it', { Reason: 'Cron runs it' });
    await sees('It waits to land');
    for (const name of ['lib/a.js', 'lib/b.js']) await page.getByRole('checkbox', { name }).check();
    await inspect('admin-ledger');
    await click('Remove the 2 ticked');
    await submit('Remove it');
    await project.steward.resumeQueue();

    await sees(/^Cron runs it$/);
    await page.getByRole('row', { name: /^lib\/b\.js.*Done/ }).waitFor();
    expect((await project.files()).filter((it) => it.startsWith('lib/'))).toEqual(['lib/c.js']);
    expect(await project.untestedTips()).toEqual([]);
  });
});
