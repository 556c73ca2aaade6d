import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { agentScript } from '../../harness/agent-script';
import { cron, on } from '../../harness/runs';
import { open, stack } from './setup';

describe('agents and stewards', () => {
  test('a worker is added by keyboard, and an edit is all or nothing and sends only what was edited', async () => {
    const project = await stack.project();
    const { steward } = project;
    const { page, click, visit, fill, problemAt, inspect, submit } = await open(project);
    await steward.setPool('shared', { maxSessions: 2 });

    await visit('agents');
    await page.getByRole('button', { name: 'Add a worker' }).press('Enter');
    await page.getByLabel('Name').waitFor();
    await page.keyboard.type('my worker');
    for (const key of ['Tab', 'Tab', 'End', 'ArrowUp', 'Tab', 'Tab']) await page.keyboard.press(key);
    expect(await page.getByLabel('Provider').inputValue()).toBe('acp');
    await page.keyboard.insertText(agentScript(project.scratch, []).command);
    await page.keyboard.press('Control+Enter');
    expect(await problemAt('Name')).toMatch(/^Name must start with a letter/);
    await page.getByText('Permissions and accounts').click();
    await inspect('admin-agent-form');
    await fill({ Name: 'w', Pool: 'shared', 'Run commands': 'ask', 'Stuck after': 'soon' });
    await click('Add');
    expect(await problemAt('Stuck after')).toMatch(/^Write a duration/);
    await submit('Add', { 'Stuck after': '1h30m' });
    expect(await steward.getAgent('w')).toMatchObject({
      provider: 'acp',
      pool: 'shared',
      permissions: { run: 'ask', edit: undefined },
      stuckAfterMs: 90 * 60_000,
    });
    await click('Check w');
    await page.getByText('The program of w starts').waitFor();
    await page.getByText('What it is told').click();
    await page.getByRole('group', { name: 'Prompt' }).waitFor();
    await inspect('admin-agent');

    await click('Edit w');
    await fill({ Model: 'large', Command: '' });
    await click('Save');
    expect(await problemAt('Command')).toBe('Command must be given for the acp provider');
    expect((await steward.getAgent('w')).model).toBeUndefined();
    await steward.updateAgent('w', { stuckAfterMs: 1234 });
    await submit('Save', { Provider: 'command', Command: 'true', 'Most at once': '0' });
    expect(await steward.getAgent('w')).toMatchObject({
      provider: 'command',
      command: 'true',
      model: undefined,
      stuckAfterMs: 1234,
    });

    await click('Start w');
    await page.getByRole('alert').getByText('W cannot start, as its “Most at once” is 0').waitFor();
    expect(await stack.cli(['agent', 'start', 'w', '--project', project.name])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--max-concurrent is 0. Run `steward agent set w --max-concurrent 1`'),
    });
    await click('Remove w');
    await submit('Yes, remove');
    expect((await steward.listAgents({ role: 'worker' })).length).toBe(0);
  });

  test('a playbook is mended by its line, given to a steward, scheduled, run and answered', async () => {
    const project = await stack.project();
    const { steward } = project;
    const { page, click, sees, visit, fill, problemAt, inspect, submit } = await open(project);
    const text = '---\nvariables: { WHO: null }\n---\n# Greet\n\n1. Run: `echo "hello $WHO`\n2. Ask: Go on?';

    await visit('stewards/-/playbooks');
    await click('New playbook');
    await fill({ Markdown: text });
    await click('Create');
    expect(await problemAt('Markdown')).toBe('Mend line 6 first.');
    await click('Line 6');
    await inspect('admin-playbook-form');
    await page.keyboard.insertText('1. Run: `echo "hello $WHO"`');
    await submit('Create');
    await click('Give it to a new steward');
    await fill({
      Name: 'greeter',
      'Trigger 1': 'cron',
      'Schedule 1': '0 9 1 1 *',
      'Time zone 1': 'Asia/Tokyo',
    });
    await page
      .getByRole('list', { name: 'Next times' })
      .getByText(/^Jan 1, \d+, 9:00:00.AM GMT\+9/)
      .first()
      .waitFor();
    await inspect('admin-steward-form');
    await click('Add');
    expect(await problemAt('Variable WHO')).toBe('Variable WHO is required.');
    await submit('Add', { 'Variable WHO': 'world' });
    await inspect('admin-steward');
    await click('Run now greeter');
    await sees('hello world');
    await click('Cancel the run');
    await click('Resume');
    await click('Yes');
    await until(
      'it completes',
      async () => (await steward.listRuns({ agent: 'greeter' }))[0]?.status === 'completed',
    );

    await page.getByRole('link', { name: 'greeter' }).click();
    await click('Edit greeter');
    await submit('Save', {
      Focus: 'docs',
      'Most tasks in a run': '3',
      'Trigger 1': 'event',
      'Event 1': 'custom.go',
      'Condition 1': 'false',
    });
    const { playbookId, options } = await steward.getAgent('greeter');
    expect([playbookId, options]).toEqual([undefined, { maxTasks: '3' }]);

    await visit('stewards');
    await click('Fire an event');
    await submit('Fire', { Event: 'custom.go', Data: 'env=a=b' });
    await sees(/its condition on the custom\.go/i);
    await click('Triggers of r-steward-1');
    await fill({ 'Trigger 1': '', 'Trigger 3': 'cron', 'Schedule 3': 'every hour' });
    await click('Save');
    expect(await problemAt('Schedule 3')).toMatch(/^Schedule 3 cannot be "every hour".*Did you mean/);
    await submit('Save', { 'Schedule 3': '@hourly' });
    expect((await steward.getAgent('r-steward-1')).triggers).toMatchObject([
      on('task_orphaned'),
      cron('@hourly'),
    ]);
    await inspect('admin-stewards');

    await visit('stewards/-/playbooks');
    await inspect('admin-playbooks');
    await page.getByRole('button', { name: /^Add / }).first().click();
    await click('Edit');
    await submit('Save', { Title: 'Ours' });
    await sees('version 2');
    await inspect('admin-playbook');
    await expect(steward.updatePlaybook('Ours', { title: 'Late', baseVersion: 1 })).rejects.toMatchObject({
      reason: 'version_changed',
    });
    await click('Remove Ours');
    await submit('Yes, remove');
    expect(await steward.listPlaybooks()).toMatchObject([{ title: 'Greet' }]);
  });

  test('roles, budgets, pools, webhooks and tokens are managed within the viewer’s role', async () => {
    const project = await stack.project();
    const { steward } = project;
    const admin = await open(project);
    await admin.visit('integrations');
    await admin.click('New token');
    await admin.fill({ Name: 'ada', Role: 'operator' });
    await admin.click('Create');
    const token = await admin.page.getByLabel('The new token').inputValue();
    await admin.click('Done');
    const { page, click, sees, visit, fill, problemAt, inspect, submit } = await open(project, { token });

    await visit('integrations');
    await sees('Only admins may see');
    await click('Add a webhook');
    await fill({ URL: `http://${stack.address}/hidden-path`, Channels: '@nobody' });
    await click('Add');
    expect(await problemAt('Channels')).toContain('nobody');
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('hidden-path');
    await submit('Add', { Channels: '@r-steward-1', 'Digest schedule': '@yearly' });
    expect(await steward.listWebhooks()).toMatchObject([{ channels: ['@r-steward-1'], digest: '@yearly' }]);
    await admin.sees('@r-steward-1');
    await admin.inspect('admin-integrations');

    await visit('agents/-/roles');
    await click('New role definition');
    await submit('Create', { Name: 'frontend', Prompt: 'You know React.', 'When it is stuck': 'Ask.' });
    await click('Edit frontend');
    await submit('Save', { Tags: 'ui, css', 'When it is stuck': '' });
    expect(await steward.getRoleDefinition('frontend')).toMatchObject({
      systemPrompt: 'You know React.',
      tags: ['ui', 'css'],
      behaviors: { onStuck: undefined },
    });
    await page.getByText('The roles’ own prompts').click();
    await sees('built-in');
    await inspect('admin-roles');

    await page.getByRole('link', { name: 'Budgets and usage' }).click();
    await click('New budget');
    await click('Save');
    expect(await problemAt('Cost')).toMatch(/^Give a cost/);
    await submit('Save', { Cost: '7.50', Period: 'day' });
    await click('New budget');
    await submit('Save', { For: 'r-steward-1', Tokens: '0' });
    expect(await steward.listBudgets()).toMatchObject([
      { agent: undefined, costUsd: 7.5, period: 'day' },
      { agent: 'r-steward-1', costUsd: undefined, tokens: 0, exhausted: true },
    ]);
    await sees('$0.00 of $7.50');
    await inspect('admin-budgets');

    await page.getByRole('link', { name: 'Pools and accounts' }).click();
    await click('New pool');
    await submit('Save', { Name: 'ours', 'Most sessions': '3' });
    await click('New pool');
    await fill({ Name: 'ours', 'Most sessions': '9' });
    await click('Save');
    expect(await problemAt('Name')).toContain('already');
    await click('Back');
    await inspect('admin-pools');

    await admin.click('Revoke ada');
    await admin.submit('Yes, revoke');
    await page.getByRole('button', { name: 'Sign in' }).waitFor();
  });
});
