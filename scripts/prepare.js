// The set-up that start, test and bench share. It runs before anything is installed, so it needs Node alone.
// npm runs it with --build-only after an install and before a pack. The first hook is `postprepare`, as npm warns
// of a `prepare` script even when it installs a packed file, for which it runs none.
// With --no-servers it installs and builds.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './run.js';

const sources = [
  'libs',
  'services',
  'workflows',
  'deploy',
  'proto',
  'scripts/build.js',
  'scripts/vendor.js',
  'buf.gen.yaml',
  'tsconfig.base.json',
  'package-lock.json',
];
const buildsOnly = process.argv.includes('--build-only');
// Standard output is the caller's.
const toStderr = { stdio: ['ignore', 2, 2] };

const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** A folder's own time counts too, as the one trace of a deleted file. */
function newest(path) {
  if (!statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory()) return modified(path);
  const entries = readdirSync(join(root, path)).filter((name) => !name.endsWith('.test.ts'));
  return Math.max(modified(path), ...entries.map((name) => newest(join(path, name))));
}

/** Runs a script that is silent for long. A terminal shows its seconds, and the script's own lines overwrite them. */
async function runTimed(script) {
  const { stderr } = process;
  const isRedrawn = stderr.isTTY && process.env.TERM !== 'dumb';
  let seconds = 0;
  const timer = setInterval(() => isRedrawn && stderr.write(`… ${++seconds}s\r`), 1000);
  const [status] = await once(spawn(process.execPath, [script], { cwd: root, ...toStderr }), 'exit');
  clearInterval(timer);
  if (isRedrawn) stderr.write('\x1b[K');
  if (status !== 0) process.exit(status ?? 1);
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`error: Steward needs Node.js 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

// A linked node_modules belongs to another checkout, and `npm ci` would empty it.
const isLinked = lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink();
if (!buildsOnly && !isLinked && modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error('Installing the packages');
  run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], toStderr);
}

if (modified('dist/api.binpb') < Math.max(...sources.map(newest))) {
  console.error('Building');
  await runTimed('scripts/build.js');
}

if (!buildsOnly && !process.argv.includes('--no-servers')) await runTimed('dist/servers.js');
