import { describe, expect, test } from '@jest/globals';
import { open, stack } from './setup';

describe('reviewing', () => {
  test('a change is commented on by keyboard, sent back, read again, approved and reverted', async () => {
    const numbered = (word: string) => Array.from({ length: 400 }, (_, at) => `${word} ${at + 1}\n`).join('');
    const project = await stack.project({
      files: { 'a.js': 'const limit = 10;\nrun(limit);\n', 'old.txt': numbered('kept') },
      test: 'echo all is well',
      autoMerge: false,
    });
    const { steward } = project;
    const edits = { 'a.js': 'const limit = 99;\nrun(limit); // <b>\u202e\n', long: numbered('row') };
    const task = await project.submit(
      { ...edits, 'old.txt': null, 'new.txt': numbered('kept') },
      { name: 'work' },
    );
    await steward.updateTask(task.id, { acceptance: 'The limit is higher.' });
    await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
    const { page, click, sees, visit, inspect, problemAt } = await open(project);
    await visit(`tasks/${task.id}/review`);
    for (const text of ['The limit is higher.', 'all is well', 'old.txt → new.txt', '// <b>\\u202e'])
      await sees(text);

    await page.getByRole('group', { name: 'Changes to a.js' }).focus();
    for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.keyboard.type('Too high.');
    await page.keyboard.press('Escape');
    await page.locator('.lines', { hasText: 'row 400' }).scrollIntoViewIfNeeded();
    await page.getByRole('cell', { name: '400', exact: true }).click();
    await page.keyboard.type('Why so many?');
    await page.reload();
    expect(await page.getByLabel('Comment on line 1 of a.js', { exact: true }).inputValue()).toBe(
      'Too high.',
    );
    await page.evaluate('scrollTo(0, 0)');
    await inspect('review');
    await click('Send back (2)…');
    await click('Send it back');
    expect(await problemAt('Reason')).toBe('Reason is required.');
    await page.keyboard.type('Not yet.');
    await inspect('send-back');
    await click('Send it back');
    await sees('Why so many?');
    await project.waitFor(task, { mergeStatus: 'rejected' });
    expect((await steward.getTask(task.id)).reviews).toMatchObject([
      {
        reason: 'Not yet.',
        commit: task.commit,
        comments: [
          { path: 'a.js', line: 1, text: 'Too high.' },
          { path: 'long', line: 400, quote: expect.stringMatching(/\+row 400$/) },
        ],
      },
    ]);

    await project.submit(
      { 'a.js': 'const limit = 20;\nrun(limit);\n' },
      { name: 'work', from: 'origin/work' },
    );
    await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
    await page.getByRole('button', { name: 'It has a newer commit. Show it' }).waitFor();
    expect(await page.getByRole('button', { name: 'Approve' }).count()).toBe(0);
    await click('It has a newer commit. Show it');
    await click('Since last look');
    await sees(/^1 file/);
    await sees('const limit = 20;');
    await inspect('review-since');
    await click('Approve');
    await project.waitFor(task, { resolution: 'merged' });

    await steward.createTask({ title: 'Use the limit', after: [task.id] });
    await visit(`tasks/${task.id}`);
    await click('Revert…');
    await page.getByRole('dialog').getByText('Use the limit').waitFor();
    await inspect('revert');
    await click('Revert the change');
    await page.getByRole('heading', { name: /^Revert "/, level: 1 }).waitFor();
    await click(`Approve ${(await steward.getTask(task.id)).revertedBy}`);
    await sees(/^Merged$/);
    expect(await project.files()).toEqual(['a.js', 'old.txt']);
  });
});
