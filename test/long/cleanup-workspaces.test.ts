import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { manifest, newFolder, projectOf } from '../cleanup/project';
import { run, stewardBin } from '../harness/programs';
import { repository } from '../harness/repository';
import { npmFolder } from '../harness/tools';
import { webServer } from '../harness/web';

const published = {
  spare: { dependencies: { 'only-spare': '^1.0.0', shared: '^1.0.0' } },
  'only-spare': {},
  shared: {},
  widget: { dependencies: { shared: '~1.0.0' }, peerDependencies: { base: '^1.0.0' } },
  base: {},
};

async function registry() {
  const folder = newFolder();
  const tarballs = {};
  for (const [name, fields] of Object.entries(published)) {
    await repository(folder).write({
      'package/package.json': JSON.stringify({ name, version: '1.0.0', ...fields }),
    });
    tarballs[name] = execFileSync('tar', ['czf', '-', 'package'], { cwd: folder });
  }
  return webServer(({ url, headers }, response) => {
    const [name = '', file] = url!.slice(1).split('/');
    if (!published[name]) return void response.writeHead(404).end('{}');
    const tarball = tarballs[name];
    if (file) return void response.end(tarball);
    const dist = {
      tarball: `http://${headers.host}/${name}/-/${name}-1.0.0.tgz`,
      shasum: hash('sha1', tarball),
    };
    const versions = { '1.0.0': { name, version: '1.0.0', dist, ...published[name] } };
    response.writeHead(200, { 'content-type': 'application/json' }).end(
      JSON.stringify({
        name,
        'dist-tags': { latest: '1.0.0' },
        versions,
        time: { '1.0.0': '2020-01-01T00:00:00Z' },
      }),
    );
  });
}

const workspaces = { 'package.json': manifest({ workspaces: ['packages/*'] }) };

test.each([
  {
    tool: 'pnpm@10.34.10',
    lockfile: 'pnpm-lock.yaml',
    install: 'pnpm install --lockfile-only --no-frozen-lockfile',
    range: 'catalog:',
    files: { 'pnpm-workspace.yaml': 'packages:\n  - packages/*\ncatalog:\n  spare: ^1.0.0\n' },
  },
  {
    tool: 'yarn@1.22.22',
    lockfile: 'yarn.lock',
    install: 'yarn install --force --registry $npm_config_registry',
    files: workspaces,
  },
  {
    tool: '@yarnpkg/cli-dist@4.19.0',
    lockfile: 'yarn.lock',
    install: 'yarn install --no-immutable',
    files: { ...workspaces, 'yarn.lock': '', '.yarnrc.yml': 'nodeLinker: node-modules\n' },
  },
  {
    tool: 'npm',
    lockfile: 'package-lock.json',
    install: 'npm install --no-audit --no-fund',
    files: workspaces,
  },
])(
  'a dependency leaves a workspace offline, with the lockfile that $tool would write',
  async ({ tool, lockfile, install, range = '^1.0.0', files }) => {
    const server = await registry();
    const dependencies = { base: '^1.0.0', spare: range, widget: '^1.0.0' };
    const project = await projectOf({
      ...files,
      '.gitignore': 'node_modules\n.yarn\n',
      'packages/app/package.json': manifest({ name: 'app', version: '1.0.0', dependencies }),
      'packages/app/index.js': "import 'widget'; import 'base';",
    });
    const bin = tool === 'npm' ? [] : [join(await npmFolder(tool), 'node_modules/.bin')];
    // Each has a home of its own, and so no cache.
    const envOf = (home = newFolder()) => ({
      ...project.env,
      HOME: home,
      XDG_CACHE_HOME: home,
      PATH: [...bin, project.env.PATH].join(delimiter),
      npm_config_registry: server.url,
      npm_config_update_notifier: 'false',
      YARN_ENABLE_TELEMETRY: '0',
      ...(tool.startsWith('yarn@')
        ? { YARN_DISABLE_SELF_UPDATE_CHECK: 'true' }
        : { YARN_NPM_REGISTRY_SERVER: server.url, YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1' }),
    });
    const lock = async () => {
      const { status, stdout, stderr } = await run('sh', ['-c', install], { cwd: project.dir, env: envOf() });
      if (status !== 0) throw new Error(stdout + stderr);
      return project.read(lockfile);
    };
    expect(await lock()).toContain('only-spare');
    for (const folder of ['node_modules', '.yarn'])
      rmSync(join(project.dir, folder), { recursive: true, force: true });
    const { spare } = await project.record();
    await project.commit({});
    const asked = server.requests.length;

    const applied = await run(process.execPath, [stewardBin, 'cleanup', 'apply', spare], {
      cwd: project.dir,
      env: envOf(),
    });

    expect(applied).toMatchObject({ status: 0 });
    expect([server.requests.length, await project.git('status', '--porcelain')]).toEqual([asked, '']);
    const pruned = project.read(lockfile);
    rmSync(join(project.dir, lockfile));
    if (lockfile in files) await project.write({ [lockfile]: '' });
    expect(pruned).toBe(await lock());
  },
);
