// Runs test/agents against the real coding agents, which are too large to be dependencies.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheDir, run } from './run.js';

const packages = [
  '@agentclientprotocol/claude-agent-acp@0.101.0',
  '@agentclientprotocol/codex-acp@2.13.0',
  'opencode-ai@1.19.5',
];

/** Returns a folder that holds the three programs. It appears only when it is complete. */
function install() {
  const dir = join(
    cacheDir(),
    'agents',
    createHash('sha1').update(packages.join()).digest('hex').slice(0, 12),
  );
  if (existsSync(dir)) return join(dir, 'bin');
  console.error(`Installing ${packages.join(', ')} (1.2 GB) into ${dir}`);
  mkdirSync(dirname(dir), { recursive: true });
  const work = mkdtempSync(`${dir}-`);
  process.once('exit', () => rmSync(work, { recursive: true, force: true }));
  // OpenCode's install script would start the program with this user's own home and environment.
  const flags = ['--ignore-scripts', '--include=optional', '--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', ['install', '--prefix', work, ...flags, ...packages]);
  const opencode = `opencode-${process.platform}-${process.arch}${process.arch === 'x64' ? '-baseline' : ''}`;
  mkdirSync(join(work, 'bin'));
  for (const [name, target] of [
    ['claude-agent-acp', '.bin/claude-agent-acp'],
    ['codex-acp', '.bin/codex-acp'],
    ['opencode', `${opencode}/bin/opencode`],
  ]) {
    symlinkSync(join('..', 'node_modules', target), join(work, 'bin', name));
  }
  if (!existsSync(dir)) renameSync(work, dir);
  return join(dir, 'bin');
}

/** The words that run a command in a network namespace that has only loopback. */
function isolation() {
  const raiseLoopback = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];
  for (const flags of [['--net'], ['--net', '--map-root-user']]) {
    const words = ['unshare', ...flags, ...raiseLoopback];
    if (spawnSync(words[0], [...words.slice(1), 'true']).status === 0) return words;
  }
  console.error(
    'warning: no network namespace can be made here (that needs Linux, unshare and ip), so only their own settings keep the agents off the network.',
  );
  return [];
}

process.env.STEWARD_TEST_AGENTS_BIN = install();
if (process.argv.includes('--install-only')) process.exit(0);
const jest = ['npm', 'run', '--silent', 'jest', '--', '--config', 'test/agents/jest.config.js'];
const [program, ...args] = [...isolation(), ...jest, ...process.argv.slice(2)];
run(program, args);
