// Runs test/ecosystems, which needs real package managers and their public registries.
import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cacheDir, run } from './run.js';

const fromNpm = ['pnpm@10.34.10'];
const fromPypi = ['uv==0.14.0', 'poetry==2.5.4'];

const version = createHash('sha1').update([fromNpm, fromPypi].join()).digest('hex').slice(0, 12);
const dir = join(cacheDir(), 'ecosystems', version);
// A virtualenv cannot be moved into place, so a file tells that it is complete.
const done = join(dir, 'installed');
if (!existsSync(done)) {
  console.error(`Installing ${[...fromNpm, ...fromPypi].join(', ')} into ${dir}`);
  rmSync(dir, { recursive: true, force: true });
  run('python3', ['-m', 'venv', dir]);
  run(join(dir, 'bin/pip'), ['install', '--quiet', '--disable-pip-version-check', ...fromPypi]);
  const flags = ['--global', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', ['install', '--prefix', dir, ...flags, ...fromNpm]);
  writeFileSync(done, '');
}
if (process.argv.includes('--install-only')) process.exit(0);

process.env.PATH = [join(dir, 'bin'), process.env.PATH].join(delimiter);
run('npm', [
  'run',
  '--silent',
  'jest',
  '--',
  '--config',
  'test/ecosystems/jest.config.js',
  ...process.argv.slice(2),
]);
