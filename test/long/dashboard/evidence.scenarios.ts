import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { open, stack } from './setup';

describe('evidence', () => {
  test('the queue lists a flaky test, and its gate shows the test and the suspect', async () => {
    const project = await stack.project({ test: 'node --test' });
    const { page, visit, inspect } = await open(project);
    const { id } = await project.submit({
      'cart.test.js': `require('node:test')('adds <b>two</b> items', () => {
        try { require('fs').mkdirSync(process.env.SCRATCH + '/once'); } catch { return; }
        throw new Error('by chance');
      });`,
    });
    await until('the flake is known', async () => (await project.steward.listFlakyTests())[0]);

    await visit('queue');
    const row = page.getByRole('row').filter({ hasText: 'adds <b>two</b> items' });
    expect(await row.innerText()).toMatch(/1 of \d runs/);
    await inspect('flaky-tests');

    await row.getByRole('link').first().click();
    await page.getByText(`${id} changes cart.test.js, which the failure names`).waitFor();
    await inspect('gate-evidence');
  });
});
