import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { open, stack } from './setup';

describe('forms and buttons', () => {
  test('what is typed outlasts Escape, a click outside, another view, a reload and an error, which is shown at its field', async () => {
    const project = await stack.project();
    const { page, click, visit, problemAt, inspect } = await open(project);
    const description = page.getByLabel('Description');
    await visit('tasks');
    await click('New task');
    await description.fill('Half\nan hour of thought');

    await page.mouse.click(5, 5);
    await page.keyboard.press('Escape');
    await page.locator('button:focus', { hasText: 'New task' }).waitFor();
    await page.keyboard.type('gq');
    await visit('tasks/list');
    await page.keyboard.press('n');
    await page.getByText('Your draft is back.').waitFor();
    await click('Create');
    expect(await problemAt('Title')).toBe('Title is required.');
    await page.getByLabel('Title', { exact: true }).fill('Kept');
    await page.getByLabel('Tags').fill(`api, ${'x'.repeat(65)}`);
    await click('Create');
    expect(await problemAt('Tags')).toBe('Tags, item 2, has 65 characters; the limit is 64');
    await inspect('form-error');
    await page.getByLabel('Tags').fill('api');
    await description.press('Control+Enter');

    await page.getByRole('heading', { name: 'Kept' }).waitFor();
    expect(await project.steward.listTasks()).toMatchObject([
      { description: 'Half\nan hour of thought', tags: ['api'] },
    ]);
    await visit('tasks');
    await click('New task');
    expect(await description.inputValue()).toBe('');
  });

  test("an edit with one refused field saves nothing, and once mended it keeps another's change", async () => {
    const project = await stack.project();
    const { steward } = project;
    const [first, other] = [
      await steward.createTask({ title: 'First' }),
      await steward.createTask({ title: 'Other' }),
    ];
    const { id } = await steward.createTask({ title: 'Second', after: [first.id] });
    const { page, click, visit, problemAt } = await open(project);
    await visit(`tasks/${id}`);
    await click('Edit');
    await page.getByLabel('Comes after').fill(other.id);
    await page.getByLabel('Title').fill('Renamed');
    await page.locator('summary').click();
    await page.getByLabel('Target branch').fill('no such');
    await page.locator('summary').click();

    await click('Save');
    expect(await problemAt('Target branch')).toMatch(/^Target branch /);
    await page.getByLabel('Target branch').fill('');
    await page.getByLabel('Comes after').fill(`${other.id} t-nothing`);
    await click('Save');
    expect(await problemAt('Comes after')).toContain('t-nothing');
    expect(await steward.getTask(id)).toMatchObject({ title: 'Second', after: [first.id] });

    await steward.updateTask(id, { title: 'Theirs', description: 'From an agent' });
    await page.getByText('This has changed since you began to edit it.').waitFor();
    await page.getByLabel('Comes after').fill(other.id);
    await page.getByLabel('Commit message').fill('feat: second');
    await click('Save');
    await page.getByRole('heading', { name: 'Renamed' }).waitFor();
    expect(await steward.getTask(id)).toMatchObject({
      description: 'From an agent',
      after: [other.id],
      commitMessage: 'feat: second',
    });
  });

  test('the keyboard alone reaches every control, sees where it is, stays in a dialog, and acts once', async () => {
    const project = await stack.project();
    const { page, visit } = await open(project);
    const focus = () =>
      page.evaluate(() => {
        const it = document.activeElement!;
        return { name: (it.ariaLabel ?? it.textContent).trim(), outline: getComputedStyle(it).outlineStyle };
      });
    const tabTo = async (wanted: string) => {
      const stops = [];
      while (stops.at(-1)?.name !== wanted && stops.length < 40)
        stops.push(await page.keyboard.press('Tab').then(focus));
      expect(stops.at(-1)?.name).toBe(wanted);
      expect(stops.filter(({ outline }) => outline === 'none')).toEqual([]);
      return stops.map(({ name }) => name);
    };
    await visit('queue');
    await page.getByRole('button', { name: 'Pause' }).waitFor();

    expect(await tabTo('Skip to the view')).toHaveLength(1);
    await page.keyboard.press('Enter');
    expect(await tabTo('Pause')).toHaveLength(1);
    await page.keyboard.down('Enter');
    await page.locator('button:focus:not([aria-disabled=true])', { hasText: 'Resume' }).waitFor();
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await tabTo('Submit a branch');
    await page.keyboard.press('Enter');
    await page.locator('dialog [name=branches]:focus').waitFor();
    expect((await tabTo('Close')).slice(-3)).toEqual(['Back', 'Submit', 'Close']);
    await page.keyboard.press('Enter');

    await page.locator('button:focus', { hasText: 'Submit a branch' }).waitFor();
    expect((await project.steward.getQueue()).paused).toBe(true);
  });

  test('a double click approves one change and pauses once, even if the view changes between its clicks', async () => {
    const project = await stack.project({ autoMerge: false });
    const tasks = await project.submitFiles(['a', 'b']);
    for (const task of tasks) await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
    const { page, visit } = await open(project);
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    const calls: string[] = [];
    page.on('request', (request) =>
      calls.push(...(/\w+Task$|\w+Queue$/.exec(request.url())?.filter((it) => !it.startsWith('Get')) ?? [])),
    );
    await visit('queue');

    for (const [name, next] of [
      ['Pause', 'Resume'],
      [`Approve ${tasks[0]!.id}`, `Approve ${tasks[1]!.id}`],
    ] as const) {
      // A slow second click is a click of its own to the browser. It is made in the page, just after the view has changed.
      await button(name).hover();
      const slowClick = button(name).evaluateHandle((first, wanted) => {
        const { x, y, width, height } = first.getBoundingClientRect();
        const clicked = new Promise((resolve) => {
          const watch = new MutationObserver(() => {
            const under = document.elementFromPoint(x + width / 2, y + height / 2);
            if ((under?.ariaLabel ?? under?.textContent) !== wanted) return;
            watch.disconnect();
            resolve(under!.dispatchEvent(new MouseEvent('click', { bubbles: true, detail: 1 })));
          });
          watch.observe(document.body, { subtree: true, childList: true, characterData: true });
        });
        return { clicked };
      }, next);
      const watcher = await slowClick;
      await button(name).click();
      await watcher.evaluate(({ clicked }) => clicked);
      await button(next).click({ trial: true });
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    }

    await project.waitFor(tasks[0]!, { mergeStatus: 'pending' });
    await button('Resume').click();
    await until('the queue goes on', async () => !(await project.steward.getQueue()).paused);
    expect(calls).toEqual(['PauseQueue', 'ApproveTask', 'ResumeQueue']);
    expect(await project.mergeStatuses(tasks[1]!)).toEqual(['awaiting_approval']);
  });
});
