import { describe, expect, test } from '@jest/globals';
import { open, stack } from './setup';

describe('conflicts', () => {
  test('a card and a page show the work that a task will conflict with', async () => {
    const project = await stack.project();
    await project.steward.pauseQueue();
    const path = 'services/billing/src/invoices/templates/monthly-statement.ts';
    await project.submit({ [path]: '1' }, { message: 'Round the totals' });
    const other = await project.submit({ [path]: '2' }, { message: 'Show the tax' });
    const { page, inspect } = await open(project);

    await page.getByRole('navigation').getByRole('link', { name: 'Tasks' }).first().click();
    await page.locator('.card', { hasText: 'Round the totals' }).getByText('Will conflict').waitFor();
    await inspect('conflicts-board');
    await page.getByRole('link', { name: 'Round the totals' }).click();
    const entry = page.locator('.card', { hasText: 'Will conflict with' });
    await entry.getByRole('link', { name: other.id }).waitFor();

    expect(await entry.textContent()).toContain(path);
    await inspect('conflicts-task');
  });
});
