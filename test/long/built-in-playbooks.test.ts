import { once } from 'node:events';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { afterAll, expect, test } from '@jest/globals';
import { root, useStack } from '../harness';
import { selfSigned } from '../harness/certificates';
import { npmRegistry } from '../harness/npm-registry';
import { completes, withBuiltIn } from '../harness/built-ins';
import { customSteward, messagesWith, runNow } from '../harness/runs';

const stack = useStack();
const advisory = {
  id: 7,
  title: 'Code injection',
  severity: 'high',
  vulnerable_versions: '<1.1.0',
  url: 'https://example.com/7',
};
const advisories = { left: [advisory], right: [{ ...advisory, id: 8, severity: 'low' }] };
const registry = await npmRegistry({ left: ['1.0.0', '1.1.0'], right: ['1.0.0', '2.0.0'] }, advisories);
afterAll(registry.close);

const withPlaybook = async (name, options, settings) =>
  withBuiltIn(await stack.project(settings), name, options);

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

test('nine ship, and need no agent', async () => {
  const playbooks = JSON.parse((await stack.cli(['playbook', 'list', '--built-in', '--json'])).stdout);

  expect(playbooks.map(({ id }) => id.replace('built-in:', ''))).toEqual([
    'committed-secrets',
    'dependency-updates',
    'lint',
    'metrics',
    'security-audit',
    'stale-branches',
    'stale-issues',
    'temporary-files',
    'tls-expiry',
  ]);
  expect(new Set(playbooks.flatMap(({ steps }) => steps.map(({ kind }) => kind)))).toEqual(
    new Set(['command']),
  );
});

test('dependency updates land what is allowed, and make one task of what is not', async () => {
  const project = await withPlaybook('dependency-updates', {}, npmProject());

  const { taskId } = await completes(project);
  await project.waitFor({ id: taskId }, { resolution: 'merged' });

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
  const settings = npmProject();
  const files = { ...settings.files, 'go.mod': 'module example.com/tiny\n' };
  const project = await withPlaybook('security-audit', {}, { ...settings, files });

  expect((await completes(project)).summary).toBe('Ran 2 steps. Not checked: go.mod.');
  advisories.left.push({ ...advisory, id: 9 });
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

test('`npm outdated` hands its news to the next step, and fails if the registry does not answer', async () => {
  const project = await stack.project(npmProject());
  const steps = ['Run: `npm outdated --json`', 'Say which have a new major version.'];
  await customSteward(project, 'c', steps, {
    provider: 'command',
    command: 'grep latest "$STEWARD_PROMPT_FILE"',
  });

  expect((await completes(project)).steps).toMatchObject([
    { exitCode: 1 },
    { output: expect.stringContaining('2.0.0') },
  ]);

  await project.steward.updateProject({
    env: { npm_config_registry: 'http://127.0.0.1:9', npm_config_fetch_retries: '0' },
  });
  expect((await runNow(project, 'c')).steps[0].failure).toContain('reports an error');
});

test('secrets in the files and in the history are reported once, and their values nowhere', async () => {
  const [kept, removed] = ['aB3', 'Zy8'].map((part) =>
    ['ghp', `${part}kQ7mW2xR9tL4vN6cJ1hF5dS0gP8uE3iYo`].join('_'),
  );
  const files = {
    'old.env': `TOKEN=${removed}\n`,
    'a $(b).js': `\nconst token = '${kept}';\n`,
    'clean.js': '',
  };
  const project = await withPlaybook('committed-secrets', {}, { files });
  const { steward, clone } = project;
  await clone.commit({ 'old.env': 'TOKEN=\n' });
  await clone.git('push', '--quiet', 'origin', 'HEAD');
  await project.waitFor(await project.submit({ later: '' }), { resolution: 'merged' });

  const run = await completes(project);
  const tasks = await steward.listTasks({ tag: 'secrets', sort: 'title' });
  await steward.closeTask(tasks[1].id);
  await completes(project);

  expect(tasks).toMatchObject([
    { priority: 1, description: expect.stringContaining('It is now at a $(b).js:2.') },
    {
      title: expect.stringContaining('old.env'),
      description: expect.stringContaining('only in the history'),
    },
  ]);
  expect(await steward.listTasks({ tag: 'secrets' })).toHaveLength(2);
  const told = await messagesWith(project, 'inbox', 'revoke them');
  expect(told).toHaveLength(1);
  const { stdout: log } = await stack.cli(['session', 'logs', run.sessionId]);
  expect(log).toContain('Found 2 secrets');
  expect(JSON.stringify([run, tasks, told, log])).not.toContain(kept.slice(-20));
});

test('a certificate that ends soon becomes one task, and a server that does not answer fails the run', async () => {
  const { cert, key } = await selfSigned(join(stack.dir, 'tls'));
  const server = createServer({ cert, key }, (socket) => socket.on('error', () => undefined)).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `localhost:${server.address().port}`;
  const settings = { allowHost: [host], files: { 'site.crt': cert.replaceAll('\n', '\r\n') } };
  const project = await withPlaybook('tls-expiry', {}, settings);
  const { steward } = project;

  expect((await runNow(project, 'c')).steps[0].output).toContain('There is nothing to check');
  await steward.updateAgent('c', { options: { HOSTS: host, FILES: '*.crt', DAYS: '1' } });
  await completes(project);
  expect(await steward.listTasks()).toEqual([]);
  await steward.updateAgent('c', { options: { DAYS: '21' } });
  await completes(project);
  server.close();
  const run = await runNow(project, 'c');

  expect(run.status).toBe('failed');
  expect(run.steps[0].output).toContain(`${host} could not be checked`);
  expect((await steward.listTasks({ sort: 'title' })).map(({ title }) => title)).toEqual(
    [host, 'site.crt'].map((name) => `Renew the TLS certificate of ${name}`),
  );
  expect(
    (await messagesWith(project, 'inbox', 'ends on')).filter(({ sender }) => sender === 'c'),
  ).toHaveLength(2);
});

test('temporary files get one task, and are deleted only if that is asked for', async () => {
  const junk = ['-a *.js.orig', 'docs/.DS_Store', 'src/.pytest_cache/v'];
  const wanted = ['origin.js', 'test/fixtures/merge.orig', 'vendor/a/Cargo.toml.orig'];
  const inUse = ['db/seed.bak', 'tests/cases/patch.rej'];
  const files = Object.fromEntries([...junk, ...inUse, ...wanted].map((path) => [path, path]));
  files['origin.js'] = "restore('seed.bak');";
  const listed = ({ description }) => description.match(/(?<=^- ").*(?=")/gm);
  const project = await withPlaybook('temporary-files', {}, { files });
  const { steward } = project;

  const runs = [await completes(project), await completes(project)];

  const tasks = await steward.listTasks();
  expect(runs.map(({ taskId }) => taskId)).toEqual([undefined, undefined]);
  expect(tasks.map(listed)).toEqual([[...junk, ...inUse].sort()]);
  await steward.closeTask(tasks[0].id);
  await steward.updateAgent('c', { options: { DELETE: 'yes' } });
  await project.waitFor({ id: (await completes(project)).taskId }, { resolution: 'merged' });
  expect((await project.files()).filter((path) => path in files)).toEqual([...inUse, ...wanted].sort());
  expect((await steward.listTasks({ statuses: ['open'] })).map(listed)).toEqual([inUse]);
});
