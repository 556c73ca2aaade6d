import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { root, useStack } from '../harness';
import { npmRegistry } from '../harness/npm-registry';
import { runNow } from '../harness/runs';

const stack = useStack();
const advisory = {
  id: 7,
  title: 'Code injection',
  severity: 'high',
  vulnerable_versions: '<1.1.0',
  url: 'https://example.com/7',
};
const registry = await npmRegistry(
  { left: ['1.0.0', '1.1.0'], right: ['1.0.0', '2.0.0'] },
  { left: [advisory], right: [{ ...advisory, id: 8, severity: 'low' }] },
);
afterAll(registry.close);

async function withPlaybook(name, options, settings) {
  const project = await stack.project(settings);
  const content = await readFile(join(root, 'playbooks', `${name}.md`), 'utf8');
  const { id: playbookId } = await project.steward.createPlaybook({ content });
  await project.steward.registerSteward({ name: 'c', stewardFocus: 'custom', playbookId, options });
  return project;
}

async function completes(project) {
  const run = await runNow(project, 'c');
  expect(run.steps.filter(({ failure }) => failure)).toEqual([]);
  expect(run.status).toBe('completed');
  return run;
}

function npmProject() {
  const dependencies = { left: '^1.0.0', right: '^1.0.0' };
  const packages = {
    '': { dependencies },
    'node_modules/left': { version: '1.0.0' },
    'node_modules/right': { version: '1.0.0' },
  };
  return {
    setup: '',
    allowHost: [registry.host],
    env: { npm_config_registry: registry.url, npm_config_update_notifier: 'false' },
    files: {
      'package.json': JSON.stringify({ dependencies }),
      'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
    },
  };
}

test('five ship, and need no agent', async () => {
  const playbooks = JSON.parse((await stack.cli(['playbook', 'list', '--built-in', '--json'])).stdout);

  expect(playbooks.map(({ id }) => id.replace('built-in:', ''))).toEqual([
    'dependency-updates',
    'lint',
    'metrics',
    'security-audit',
    'stale-branches',
  ]);
  expect(new Set(playbooks.flatMap(({ steps }) => steps.map(({ kind }) => kind)))).toEqual(
    new Set(['command']),
  );
});

test('dependency updates land what is allowed, and make one task of what is not', async () => {
  const project = await withPlaybook('dependency-updates', {}, npmProject());

  const { taskId, steps } = await completes(project);
  await project.waitFor({ id: taskId }, { resolution: 'merged' });

  expect(steps[0].exitCode).toBe(1);
  expect(JSON.parse(await project.read('package-lock.json')).packages).toMatchObject({
    'node_modules/left': { version: '1.1.0' },
    'node_modules/right': { version: '1.0.0' },
  });
  expect((await completes(project)).taskId).toBeUndefined();
  expect(await project.steward.listTasks({ statuses: ['open'] })).toMatchObject([
    { title: 'Upgrade right to 2.x' },
  ]);
});

test('the audit makes a task for each advisory that is grave enough, and fails if it gets no answer', async () => {
  const project = await withPlaybook('security-audit', {}, npmProject());

  await completes(project);

  expect(await project.steward.listTasks()).toMatchObject([
    { key: 'audit/left/7', priority: 2, description: expect.stringContaining('high: Code injection') },
  ]);
  const broken = await npmRegistry({}, null);
  await project.steward.updateProject({ env: { npm_config_registry: broken.url }, allowHost: [broken.host] });
  const run = await runNow(project, 'c').finally(broken.close);
  expect(run.steps).toMatchObject([{ status: 'failed' }, { status: 'pending' }]);
  expect(broken.requests).not.toEqual([]);
});

test("ESLint's problems and other linters' become a task for each file, and a broken linter fails the run", async () => {
  const files = {
    'eslint.config.mjs': 'export default [{ rules: { "no-var": "error" } }];',
    '-a $(b).js': 'var a;\nvar b;\n',
    'clean.js': 'let a;\n',
    'tool.py': '',
  };
  const eslint = `node '${root}/node_modules/eslint/bin/eslint.js' --format json .`;
  const project = await withPlaybook(
    'lint',
    { LINT_COMMAND: eslint },
    { files, allowRead: [join(root, 'node_modules')] },
  );
  const lintWith = (LINT_COMMAND) => project.steward.updateAgent('c', { options: { LINT_COMMAND } });

  await completes(project);
  await lintWith('echo "./tool.py:3:1: F401 unused import"; echo "-a \\$(b).js:1: again"; exit 1');
  await completes(project);
  await lintWith('no-such-linter');

  expect(await runNow(project, 'c')).toMatchObject({ status: 'failed' });
  expect((await project.steward.listTasks()).sort((a, b) => a.createdAt - b.createdAt)).toMatchObject([
    { files: ['-a $(b).js'], description: expect.stringMatching(/^- line 1: .*\(no-var\)\n- line 2: /) },
    { files: ['tool.py'], description: '- line 3:1: F401 unused import' },
  ]);
});

test('stale branches are those of tasks that closed long enough ago', async () => {
  const project = await withPlaybook('stale-branches', {}, {});
  const { steward } = project;
  await steward.pauseQueue();
  await project.worker('w', 'echo 1 > "$STEWARD_TASK_ID"', 2);
  const [closed, open] = [
    await steward.createTask({ title: 'Closed' }),
    await steward.createTask({ title: 'Open' }),
  ];
  for (const task of [closed, open]) await project.waitFor(task, { status: 'review' });
  await steward.cancelTask(closed.id);
  await steward.deferTask(open.id);

  await completes(project);
  expect(await steward.listBranches()).toHaveLength(2);
  await steward.updateAgent('c', { options: { DAYS: '0' } });
  await completes(project);

  expect(await steward.listBranches()).toMatchObject([{ taskId: open.id }]);
});

test('metrics add a row for each run, change nothing, and ask for tests when coverage is low', async () => {
  const files = { 'lcov.txt': 'SF:a.js\nDA:1,5\nDA:2,0\nDA:3,1\nDA:4,1\nend_of_record\n' };
  const options = {
    COVERAGE_COMMAND: 'mkdir coverage && cp lcov.txt coverage/lcov.info',
    BUILD_COMMAND: 'mkdir dist && printf 12345 > dist/app.js',
    MIN_COVERAGE: '80',
  };
  const project = await withPlaybook('metrics', options, { files });

  const runs = [await completes(project), await completes(project)];

  const { content } = await project.steward.getDocument('Metrics');
  expect(content.trim().split('\n').slice(2)).toEqual(
    runs.map(({ id }) => expect.stringContaining(`| 75% | ${files['lcov.txt'].length} | 5 | ${id} |`)),
  );
  expect(await project.steward.listTasks()).toMatchObject([{ title: 'Raise line coverage to 80%' }]);
});
