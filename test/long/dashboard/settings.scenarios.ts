import { readFile } from 'node:fs/promises';
import { describe, expect, test } from '@jest/globals';
import { ProjectSettings } from '@steward/api/git/v1/project';
import { repository } from '../../harness';
import { open, stack } from './setup';

describe('settings', () => {
  test('each can be changed, a refused one saves nothing, and a reader only reads', async () => {
    const project = await stack.project();
    const { steward } = project;
    const { page, click, problemAt, inspect, visit } = await open(project);
    const fill = (label: string, text: string) => page.getByLabel(label, { exact: true }).fill(text);

    await page.keyboard.type('g,');
    await fill('Test timeout', '48h');
    await fill('Protected paths', '.steward/prompts/**\ndb/**');
    await page.getByLabel('Land without approval').uncheck();
    await click('Save');
    expect(await problemAt('Test timeout')).toBe('Test timeout must be from 100ms to 24h');
    expect(await steward.getProject()).toMatchObject({ autoMerge: true });
    await inspect('settings');
    await steward.updateProject({ protect: ['theirs/**'], batch: 4 });
    await fill('Test timeout', '90s');
    await click('Save');
    await page.getByText('The settings are saved.').waitFor();
    expect(await steward.getProject()).toMatchObject({
      ...{ testTimeoutMs: 90_000, autoMerge: false, batch: 4 },
      protect: ['.steward/prompts/**', 'theirs/**', 'db/**'],
    });
    const shown = await Promise.all(
      (await page.locator('main [name]').all()).map((it) => it.getAttribute('name')),
    );
    const rest = Object.keys(ProjectSettings.fromPartial({})).filter((name) => !shown.includes(name));
    expect(rest.filter((name) => !/^remove[A-Z]/.test(name))).toEqual([
      'name',
      'origin',
      'env',
      'copy',
      'paused',
    ]);

    await visit('settings/secrets');
    await click('Set a secret');
    await fill('Name', 'NPM_TOKEN');
    await fill('Value', 'hidden-value');
    await click('Store');
    expect(await problemAt('Gates')).toContain('at least one');
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('hidden-value');
    await page.getByLabel('Gates').check();
    await click('Store');
    await click('Set a variable');
    await fill('Name', 'PORT');
    await click('Store');
    expect(await problemAt('Name')).toContain('is reserved');
    await fill('Name', 'MODE');
    await click('Store');
    await click('Copy a file');
    await page
      .getByLabel('File', { exact: true })
      .setInputFiles({ name: '.env', mimeType: 'text/plain', buffer: Buffer.from('A=b') });
    await click('Store');
    await page.getByRole('button', { name: 'Remove .env' }).waitFor();
    await inspect('settings-secrets');
    expect(await steward.getProject()).toMatchObject({ env: ['MODE'], copy: ['.env'] });
    expect(await steward.listSecrets()).toMatchObject([{ name: 'NPM_TOKEN', purposes: ['gate'] }]);

    const reader = await open(project, { token: (await steward.createToken({ role: 'reader' })).token });
    await reader.visit('settings');
    expect(await reader.page.getByLabel('Test timeout').isDisabled()).toBe(true);
    expect(await reader.page.getByRole('main').getByRole('button').count()).toBe(0);
  });

  test('a file is applied as it was shown, and the project is renamed, moved and removed', async () => {
    const project = await stack.project({ autoMerge: false });
    const { steward } = project;
    const { page, click, sees, problemAt, inspect, visit } = await open(project);
    const fill = (label: string, text: string) => page.getByLabel(label, { exact: true }).fill(text);
    const held = await project.submit({ a: '' });

    await visit('settings/file');
    const [download] = await Promise.all([page.waitForEvent('download'), click('Download')]);
    expect(await readFile(await download.path(), 'utf8')).toBe((await steward.exportProject()).yaml);
    const typed = '\uFEFFsettings:\r\n  stratgy: merge\r\n';
    await page
      .locator('[type=file]')
      .setInputFiles({ name: 'a.yaml', mimeType: 'text/plain', buffer: Buffer.from(typed, 'utf16le') });
    await sees('Kept as a draft');
    await click('Show the difference');
    expect(await problemAt('YAML')).toMatch(/^Line 2: .*Did you mean "strategy"/);
    await fill('YAML', 'settings:\n  strategy: merge\nagents:\n  coder: { role: worker, command: "true" }');
    await click('Show the difference');
    await sees('+ merge');
    await inspect('settings-file');
    await steward.updateProject({ strategy: 'rebase' });
    await click('Apply these changes');
    await page.getByText(/has changed since the difference/).waitFor();
    await click('Show the difference');
    await sees('- rebase');
    await click('Apply these changes');
    await page.getByText('The file is applied.').waitFor();
    expect([(await steward.getProject()).strategy, (await steward.getAgent('coder')).command]).toEqual([
      'merge',
      'true',
    ]);

    await project.waitFor(held, { mergeStatus: 'awaiting_approval' });
    await visit('settings/project');
    const moved = repository(`${project.dir}/moved.git`);
    await fill('Address', moved.dir);
    await click('Move');
    expect(await problemAt('Address')).toContain(moved.dir);
    await project.clone.git('clone', '--bare', project.origin.dir, moved.dir);
    await click('Move');
    await page.getByText('Work lands at this address now.').waitFor();
    await fill('Project name', 'renamed');
    await click('Rename');
    await page.waitForURL(/projects\/renamed\/settings/);
    expect(await stack.connect({ project: 'renamed' }).getProject()).toMatchObject({ origin: moved.dir });
    await inspect('settings-project');

    await click('Remove the project');
    await sees(held.id);
    await fill("The project's name", 'renamed');
    await click('Remove for good');
    expect(await problemAt('Discard this work, and stop what is running')).toContain('land first');
    await inspect('settings-remove');
    await page.getByLabel('Discard this work').check();
    await click('Remove for good');
    await page.waitForURL((url) => !url.pathname.includes('renamed'));
    expect((await steward.listProjects()).map(({ id }) => id)).not.toContain(project.id);
  });
});
