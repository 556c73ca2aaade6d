import { describe, expect, test } from '@jest/globals';
import { open, stack } from './setup';

describe('conflicts', () => {
  test('a card and a page show the work that a task will conflict with', async () => {
    const project = await stack.project();
    await project.steward.pauseQueue();
    const path = 'services/billing/src/invoices/templates/monthly-statement.ts';
    await project.submit({ [path]: '1' }, { message: 'Round the totals' });
    const other = await project.submit({ [path]: '2' }, { message: 'Show the tax' });
    const { page, go, inspect } = await open(project);

    await go('tasks');
    await page.locator('.card', { hasText: 'Round the totals' }).getByText('Will conflict').waitFor();
    await inspect('conflicts-board');
    await page.getByRole('link', { name: 'Round the totals' }).click();
    const entry = page.locator('.card', { hasText: 'Will conflict with' });
    await entry.getByRole('link', { name: other.id }).waitFor();

    expect(await entry.textContent()).toContain(path);
    await inspect('conflicts-task');
    await page.setViewportSize({ width: 390, height: 800 });
    await inspect('conflicts-task-narrow');
  });
});
