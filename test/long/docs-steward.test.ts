import { expect, test } from '@jest/globals';
import { sandboxModes, until, useStack } from '../harness';
import { agentScript } from '../harness/agent-script';
import { endedRuns, messagesWith, on, runNow } from '../harness/runs';
import { webServer } from '../harness/web';

const stack = useStack();

async function withDocsSteward(options, settings = {}) {
  const project = await stack.project(options);
  await project.steward.registerSteward({ name: 'd', stewardFocus: 'docs', ...settings });
  return project;
}

test.each(sandboxModes)(
  "a page is moved on the target, and the steward's repair lands through the gate, %s",
  async (_, mode) => {
    const guide = '# Guide\n\nBack to [the start](README.md).\n';
    const files = { 'README.md': 'Read [the guide](guide.md#guide).\r\n', 'guide.md': guide };
    const project = await withDocsSteward({ files, ...mode }, { triggers: [on('main_branch_updated')] });

    await project.pushToTarget({ 'guide.md': null, 'docs/guide.md': guide });
    await project.submit({ other: '' });

    const { id, taskId } = await until('a run submits', async () =>
      (await project.steward.listRuns({ agent: 'd' })).findLast((run) => run.taskId),
    );
    await project.waitFor({ id: taskId }, { resolution: 'merged' });
    expect(await project.read('README.md')).toBe('Read [the guide](docs/guide.md#guide).');
    expect(await project.read('docs/guide.md')).toContain('(../README.md)');
    expect(await project.untestedTips()).toEqual([]);
    expect((await project.steward.getRun(id)).findings).toMatchObject([
      { kind: 'broken-link', file: 'README.md', line: 1, taskId, action: 'repair it' },
      { kind: 'broken-link', file: 'docs/guide.md', line: 3, taskId, action: 'repair it' },
    ]);
    await messagesWith(project, '@d', 'Broken links: 2');
    await endedRuns(project, 'd', 2);
    expect(await runNow(project, 'd')).toMatchObject({
      status: 'completed',
      findings: [],
      taskId: undefined,
    });
  },
);

test('what needs judgement becomes a task for each page or module: capped, once, and closed when it is gone', async () => {
  const files = {
    'a.md': '[a](gone.md)\n[a](#nowhere)',
    'b.md': '[a](gone.md)',
    'package.json': '{"name": "tool"}',
    'index.js': 'export const bare = 1;',
  };
  const project = await withDocsSteward({ files }, { options: { maxTasks: '2' } });
  const { steward } = project;
  const tasks = async () =>
    Object.fromEntries((await steward.listTasks({ tag: 'docs' })).map((task) => [task.files[0], task]));

  const { summary } = await runNow(project, 'd');
  expect(summary).toContain('Broken links: 3. Missing API docs: 1.');
  expect(Object.keys(await tasks()).sort()).toEqual(['a.md', 'b.md']);
  await steward.cancelTask((await tasks())['b.md'].id);
  await runNow(project, 'd');
  expect(await steward.listTasks()).toHaveLength(3);
  expect(await tasks()).toMatchObject({
    'a.md': { status: 'open', description: expect.stringMatching(/line 1.*gone.md.*\n.*line 2.*nowhere/) },
    'b.md': { resolution: 'cancelled' },
    'index.js': { title: 'Document the exports of index.js' },
  });

  await project.pushToTarget({ 'a.md': 'Mended.' });
  await project.waitFor(await project.submit({ other: '' }), { resolution: 'merged' });
  await runNow(project, 'd');

  expect(await tasks()).toMatchObject({ 'a.md': { resolution: 'done' }, 'index.js': { status: 'open' } });
});

test('its options take effect, and a bad one is refused by name', async () => {
  const web = await webServer((_, response) => response.writeHead(404).end());
  const files = { 'docs/a.md': `[a](B.md) ${web.url}/gone`, 'docs/b.md': '', 'README.md': '[a](gone.md)' };
  const options = {
    docsDirectory: './docs/',
    autoFix: 'false',
    createTasksForComplex: 'false',
    scanExternalLinks: 'true',
    externalLinkTimeout: '4000',
    allowedHosts: web.host,
  };
  const project = await withDocsSteward({ files }, { options });
  const set = (option) => stack.cli(['agent', 'set', 'd', '--project', project.name, '--option', option]);

  const { findings } = await runNow(project, 'd');
  web.close();

  expect(findings.map(({ kind, file, action }) => [kind, file, action])).toEqual([
    ['broken-external-link', 'docs/a.md', 'none'],
    ['broken-link', 'docs/a.md', 'none'],
  ]);
  expect(await project.steward.listTasks()).toEqual([]);
  expect((await project.steward.explainAgent('d')).nextRunAt.toISOString()).toContain('T02:00:00');
  expect(await set('autofix=true')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(
      '--option autofix is no option of a docs steward. Did you mean "autoFix"?',
    ),
  });
  expect((await set('docsDirectory=../x')).stderr).toContain('inside the repository');
  await set('docsDirectory=manual');
  expect(await runNow(project, 'd')).toMatchObject({
    status: 'failed',
    summary: expect.stringContaining('manual is no folder'),
  });
});

test('its agent reads the pages that have changed, and only its edits to pages land', async () => {
  const project = await stack.project({
    files: { 'a.md': 'The port is 80.', 'b.md': 'Fine.', 'main.js': 'listen(8080)' },
  });
  const edits =
    'echo "The port is 8080." > a.md; echo "listen(80)" > main.js; git commit -qam Mine; echo 1 > scratch.txt';
  const script = agentScript(project.scratch, [
    { times: 1, do: [{ run: edits }, { say: 'The port was wrong.' }] },
  ]);
  await project.steward.registerSteward({
    name: 'd',
    stewardFocus: 'docs',
    provider: 'acp',
    command: script.command,
  });

  const run = await runNow(project, 'd');
  await project.waitFor({ id: run.taskId }, { resolution: 'merged' });
  await runNow(project, 'd');
  await runNow(project, 'd');

  expect(run.summary).toContain('Its agent read 2 changed pages. The port was wrong.');
  expect(await project.files()).toEqual(['a.md', 'b.md', 'main.js']);
  expect([await project.read('a.md'), await project.read('main.js')]).toEqual([
    'The port is 8080.',
    'listen(8080)',
  ]);
  expect(script.prompts().map(({ text }) => text.match(/\b[ab]\.md/g))).toEqual([['a.md', 'b.md'], ['a.md']]);
});

test('a task stays while its link cannot be checked, and a second steward makes no copy of it', async () => {
  let status = 404;
  const web = await webServer((_, response) => response.writeHead(status).end());
  const options = { scanExternalLinks: 'true', allowedHosts: web.host };
  const project = await withDocsSteward({ files: { 'docs/a.md': web.url, 'other/b.md': '' } }, { options });
  const { steward } = project;
  for (const docsDirectory of ['docs', 'other'])
    await steward.registerSteward({
      name: docsDirectory,
      stewardFocus: 'docs',
      options: { ...options, docsDirectory },
    });

  for (const name of ['d', 'docs', 'other']) await runNow(project, name);
  status = 500;
  await runNow(project, 'd');
  web.close();

  expect(await steward.listTasks()).toMatchObject([{ status: 'open', key: 'docs:docs/a.md' }]);
});
