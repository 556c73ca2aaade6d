import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { until } from '../harness';
import { scripted } from '../harness/agents';
import { busyProject } from '../harness/busy-project';
import { open, stack } from './dashboard/setup';

for (const name of readdirSync(new URL('dashboard', import.meta.url)).sort())
  if (name.endsWith('.scenarios.ts')) await import(`./dashboard/${name}`);

const views = [
  'overview',
  'overview/events',
  'tasks',
  'tasks/list',
  'tasks/plans',
  'tasks/issues',
  'queue',
  'queue/gates',
  'queue/branches',
  'agents',
  'agents/-/roles',
  'agents/-/budgets',
  'agents/-/pools',
  'stewards',
  'stewards/-/playbooks',
  'integrations',
  'knowledge',
  'knowledge/documents',
  'knowledge/ledger',
  'knowledge/errors',
  'knowledge/channels',
  'settings',
  'settings/secrets',
  'settings/file',
  'settings/project',
];

test('a task is created by keyboard, edited, and seen to land, with its diff, transcript and gate log', async () => {
  const project = await stack.project({ test: 'echo all is well' });
  const { page, click, sees } = await open(project);

  await page.keyboard.type('gt');
  await sees('No tasks yet');
  await page.keyboard.press('n');
  await page.getByLabel('Title').waitFor();
  await page.keyboard.type('Greet\n');
  await click('Edit');
  await page.getByLabel('Title').fill('Greet the world');
  await click('Save');
  await page.getByRole('heading', { name: 'Greet the world' }).waitFor();
  await project.worker('w', 'echo writing; echo hello > greeting');

  await sees(/^Merged$/);
  for (const [part, text] of [
    ['Diff', /^hello$/],
    ['Transcript', 'writing'],
    ['Gate log', 'all is well'],
  ]) {
    await click(part);
    await sees(text);
  }
  expect(await project.read('greeting')).toBe('hello');
});

test('a merge is approved from the overview, and waits while the queue is paused', async () => {
  const project = await stack.project({ autoMerge: false });
  const { page, click, sees } = await open(project);
  const task = await project.submit({ a: '' });
  await project.waitFor(task, { mergeStatus: 'awaiting_approval' });

  await page.keyboard.type('gq');
  await click('Pause');
  await page.keyboard.type('go');
  await sees('The merge queue is paused');
  await click(`Approve ${task.id}`);
  await project.waitFor(task, { mergeStatus: 'pending' });
  await click('Resume the queue');

  await project.waitFor(task, { resolution: 'merged' });
  await page.getByRole('img', { name: /^Throughput.*: 1$/ }).waitFor();
  await sees('Nothing needs you');
});

test('a newer commit takes a second click, and only what still needs a person stays on the overview', async () => {
  const project = await stack.project({ autoMerge: false });
  const { steward } = project;
  const { page, click, sees } = await open(project);
  const task = await project.submit({ a: 'first' }, { name: 'a' });
  await sees(task.commit!.slice(0, 10));
  await until('the inbox has been told', async () => (await steward.getChannel('inbox')).lastSequence > 0);
  for (const number of [1, 2, 3, 4, 5, 6])
    await steward.sendMessage({ channel: 'inbox', content: `Note ${number}` });

  await project.submit({ a: 'second' }, { name: 'a' });
  await click('It has a newer commit. Go on');
  await click(`Approve ${task.id}`);
  await project.waitFor(task, { resolution: 'merged' });

  await sees('1 more (message) is not listed');
  await page.getByRole('button', { name: /^Approve/ }).waitFor({ state: 'detached' });
  expect(await page.locator('.needs .clamp').allInnerTexts()).toEqual(
    [1, 2, 3, 4, 5].map((it) => `Unread message from admin: Note ${it}`),
  );
});

test('Markdown that would overwhelm its parser is shown as it is, and an edit outlasts its task', async () => {
  const project = await stack.project();
  const { page, click, sees, visit } = await open(project);
  for (const description of [
    '+ '.repeat(3000),
    '1. '.repeat(2500),
    '*a '.repeat(5000) + 'b* '.repeat(5000),
  ]) {
    await visit(
      `tasks/${(await project.steward.createTask({ title: 'Deep', description: `${description}end` })).id}`,
    );
    await page.locator('p.text', { hasText: /end$/ }).waitFor();
  }

  await click('Edit');
  await page.getByLabel('Title').fill('Half typed');
  await project.steward.closeTask(page.url().split('/').at(-1)!);
  await sees('Reopen');

  expect(await page.getByLabel('Title').inputValue()).toBe('Half typed');
});

test('a person talks to the director, answers its question, and stops it', async () => {
  const project = await stack.project();
  await scripted(project, { name: 'd', role: 'director', permissions: { run: 'ask' } }, [
    { when: 'Hello', do: [{ say: ['Good ', '**morning**.'] }] },
    { when: 'Count', do: [{ run: 'expr 40 + 2' }] },
  ]);
  const { page, click, sees, visit } = await open(project);
  const say = (text) => page.getByLabel('Message to @d').pressSequentially(`${text}\n`);
  await visit('agents/d');

  await say('Hello');
  await page.getByRole('log').locator('strong', { hasText: 'morning' }).waitFor();
  await say('Count');
  await click('Allow the request of d');
  await sees(/^42\s*$/);
  await click('Stop d');

  await page.getByRole('button', { name: 'Start d' }).waitFor();
  expect(await project.steward.listSessions({ running: true })).toEqual([]);
});

test('it says that the connection has dropped, keeps what it had, and catches up after the gateway restarts', async () => {
  const project = await stack.project();
  await project.steward.createTask({ title: 'Before' });
  const { page, sees, visit } = await open(project);
  await visit('tasks');
  await sees('Before');

  await stack.processes.gateway.kill();
  await sees('Connection lost');
  await sees('Before');
  await stack.start();
  await until('a task is created', () => project.steward.createTask({ title: 'After', key: 'once' }));

  await sees('After');
  await page.getByRole('status').getByText('Live').waitFor();
});

test('HTML in titles, Markdown and logs stays text', async () => {
  const html = '<img src=x onerror="document.title=1"><b>bold</b>';
  const project = await stack.project({ test: `echo '${html}'` });
  const description = `${html}\n\n![pixel](http://127.0.0.1:9/p.png) [link](javascript:document.title=1)`;
  const task = await project.steward.createTask({ title: html, description });
  const gated = await project.waitFor(await project.submit({ a: html }), { resolution: 'merged' });
  const { page, sees, visit } = await open(project);

  for (const path of [
    'tasks',
    'tasks/list?q=<b>bold',
    `tasks/${gated.id}?show=diff`,
    `tasks/${gated.id}?show=gate_log`,
    `tasks/${task.id}`,
  ]) {
    await visit(path);
    await sees(html);
    expect(await page.locator('main :is(img, b, [href^=javascript])').count()).toBe(0);
  }
  expect(await page.locator('.markdown').innerText()).toContain(html);
  expect(await page.title()).toBe(`${html} · Steward`);
});

test('memories, errors and stewards are acted on', async () => {
  const project = await stack.project();
  const { steward } = project;
  const memory = await steward.saveMemory({
    kind: 'warning',
    title: 'Cents',
    content: 'Money is whole cents.',
  });
  await steward.saveMemory({ kind: 'warning', title: 'Dates', content: 'Store UTC.' });
  const error = await steward.reportError({ message: 'It broke' });
  const { page, click, sees, visit } = await open(project);

  await visit('knowledge');
  await page.keyboard.type('/money');
  await page.getByText('Store UTC.').waitFor({ state: 'detached' });
  await click('Approve Cents');
  await until('it is approved', async () => (await steward.getMemory(memory.id)).status === 'approved');
  await visit('knowledge/errors');
  await click(`Make a task for ${error.id}`);
  await page.getByRole('link', { name: /^t-/ }).waitFor();
  await click(`Resolve ${error.id}`);
  await sees('No errors here');
  await visit('stewards');
  await click('Disable m-steward-1');
  await click('Run now r-steward-1');
  expect(await page.getByRole('link', { name: 'Open in Temporal' }).getAttribute('href')).toMatch(
    /^http:\/\/127.0.0.1:8233\/.*run-/,
  );
  expect((await steward.getAgent('m-steward-1')).stopped).toBe(true);
});

test('a revoked token is signed out, and can sign in again with another', async () => {
  const project = await stack.project();
  const { id, token } = await project.steward.createToken({ role: 'operator' });
  const { page, click } = await open(project, { token });

  await project.steward.revokeToken(id);
  await page.getByLabel('Token').fill(stack.token);
  await click('Sign in');

  await page.getByText('admin · admin').waitFor();
});

test('no view, empty or full, light or dark, has a serious axe finding or is wider than a phone, and a reader sees no controls', async () => {
  const [empty, busy] = [await stack.project(), await busyProject(stack)];
  const { token } = await busy.steward.createToken({ role: 'reader' });
  const rounds = [
    ['light', busy, [...views, ...busy.pages], {}],
    ['dark', busy, [...views, ...busy.pages], { colorScheme: 'dark', token }],
    ['empty', empty, views, {}],
  ];
  const controls = [];

  for (const [round, project, paths, options] of rounds) {
    const { page, follow, inspect } = await open(project, options);
    for (const [index, path] of paths.entries()) {
      await follow(path);
      await inspect(
        `${round as string}-${String(index).padStart(2, '0')}-${path.replace(/\W+/g, '-') as string}`,
      );
      if (options.token)
        controls.push(
          ...(await page
            .locator('main :is(button:not([aria-pressed], [data-reads]), textarea:enabled)')
            .allInnerTexts()),
        );
    }
  }
  await busy.finish();

  expect(controls).toEqual([]);
}, 900_000);

test('of 10,000 tasks and a log of 100,000 lines it fetches only what it shows', async () => {
  const project = await stack.project({ test: 'seq 100000' });
  await project.steward.importTasks(
    Array.from({ length: 10_000 }, (_, index) => JSON.stringify({ title: `Chore ${index}` })).join('\n'),
  );
  const task = await project.waitFor(await project.submit({ a: '' }), { resolution: 'merged' });
  const { page, sees, visit, click } = await open(project);
  const sizes = [];
  // Not on 'response': one that is cut off by leaving the page never ends, and its size never comes.
  page.on('requestfinished', (request) => {
    if (request.url().includes('/steward.')) sizes.push(request.sizes().then((it) => it.responseBodySize));
  });

  await visit('tasks');
  await sees('See all 10,000');
  await visit('tasks/list');
  await click('Next page');
  await sees(/^Chore 50$/);
  await page.getByRole('searchbox').fill('chore 9876');
  await sees('Chore 9876');
  await visit(`tasks/${task.id}?show=gate_log`);
  await sees(/^100000$/);
  await page
    .getByRole('group', { name: /100,000 lines/ })
    .evaluate((log) => log.scrollTo(0, log.scrollHeight / 2));
  await sees(/^50010$/);

  expect(await page.locator('[data-line="50010"]').innerText()).toBe('50010');
  expect(await page.locator('[data-line]').count()).toBeLessThan(200);
  const largest = Math.max(...(await Promise.all(sizes)));
  expect(largest).toBeGreaterThan(1000);
  expect(largest).toBeLessThan(40_000);
});
