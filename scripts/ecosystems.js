// Runs test/ecosystems, which needs real package managers, site generators and their public registries.
import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cacheDir, run } from './run.js';

const fromNpm = ['pnpm@10.34.10', 'yarn@1.22.22'];
// Its command has the same name as Yarn 1's, which runs it for a project whose `yarnPath` names it.
const berry = '@yarnpkg/cli-dist@4.19.0';
const fromPypi = ['uv==0.14.0', 'poetry==2.5.4'];

// The site generators whose output the docs scan is compared with.
const generators = {
  npm: ['vitepress@1.6.4'],
  pypi: ['mkdocs==1.6.1', 'sphinx==9.0.4', 'myst-parser==5.2.1'],
  conda: ['hugo=0.162.1', 'mdbook=0.5.2', 'rb-jekyll=3.8.6'],
};

const version = createHash('sha1').update([fromNpm, berry, fromPypi].join()).digest('hex').slice(0, 12);
const dir = join(cacheDir(), 'ecosystems', version);
// A virtualenv cannot be moved into place, so a file tells that it is complete.
const done = join(dir, 'installed');
if (!existsSync(done)) {
  console.error(`Installing ${[...fromNpm, berry, ...fromPypi].join(', ')} into ${dir}`);
  rmSync(dir, { recursive: true, force: true });
  run('python3', ['-m', 'venv', dir]);
  run(join(dir, 'bin/pip'), ['install', '--quiet', '--disable-pip-version-check', ...fromPypi]);
  const flags = ['--global', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', ['install', '--prefix', dir, ...flags, ...fromNpm]);
  run('npm', ['install', '--prefix', join(dir, 'berry'), ...flags, berry]);
  writeFileSync(done, '');
}
const stamp = createHash('sha1').update(JSON.stringify(generators)).digest('hex').slice(0, 12);
const sites = join(cacheDir(), 'site-generators', stamp);
if (!existsSync(join(sites, 'installed'))) {
  console.error(`Installing ${Object.values(generators).flat().join(', ')} into ${sites}`);
  rmSync(sites, { recursive: true, force: true });
  run('python3', ['-m', 'venv', join(sites, 'python')]);
  run(join(sites, 'python/bin/pip'), [
    'install',
    '--quiet',
    '--disable-pip-version-check',
    ...generators.pypi,
  ]);
  run('micromamba', [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    join(sites, 'conda'),
    '--override-channels',
    '--channel',
    'conda-forge',
    ...generators.conda,
  ]);
  run('npm', [
    'install',
    '--prefix',
    sites,
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
    ...generators.npm,
  ]);
  writeFileSync(join(sites, 'installed'), '');
}
if (process.argv.includes('--install-only')) process.exit(0);

process.env.PATH = [join(dir, 'bin'), process.env.PATH].join(delimiter);
process.env.STEWARD_TEST_GENERATORS = sites;
process.env.STEWARD_TEST_BERRY = join(dir, 'berry/bin/yarn');
run('npm', [
  'run',
  '--silent',
  'jest',
  '--',
  '--config',
  'test/ecosystems/jest.config.js',
  ...process.argv.slice(2),
]);
