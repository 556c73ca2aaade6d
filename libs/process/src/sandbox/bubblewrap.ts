import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { devNull, homedir } from 'node:os';
import { join, relative } from 'node:path';
import { inheritedEnvironment } from '../environment';
import { copiesOf } from '../programs';
import { runTool } from '../tools/run-tool';
import { isWithin, viewOf, type Mount, type Sandbox } from './view';

export type Bubblewrap = { outcome: 'found'; program: string } | { outcome: 'unusable'; problem: string };

const ISOLATION = [
  ...['--unshare-user-try', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--cap-drop', 'ALL', '--dev', '/dev', '--proc', '/proc'],
  // Root needs no capability to change the kernel's settings, some of which name a program to run.
  ...['--ro-bind', '/proc/sys', '/proc/sys'],
];
const PROBE_TIMEOUT_MS = 30_000;

/**
 * The arguments that make `sandbox.program` run a command, which is to follow them. Start it in a folder
 * that no command can write to, since its libraries are looked for before there is a sandbox.
 */
export function sandboxArguments(sandbox: Sandbox, env: NodeJS.ProcessEnv, cwd: string): string[] {
  const view = viewOf(sandbox, env, env.HOME || homedir());
  if (sandbox.home) prepareHome(sandbox.home, view, sandbox.copied);
  // No --die-with-parent: it would kill a command that is being given its time to end.
  return [...view.flatMap((entry) => mount(entry, sandbox)), ...ISOLATION, '--chdir', cwd, '--'];
}

/** Finds a `bwrap` that can make a sandbox on this machine, by making one. */
export async function findBubblewrap(): Promise<Bubblewrap> {
  const unusable = (problem: string) => ({ outcome: 'unusable' as const, problem });
  if (process.platform !== 'linux') return unusable('bubblewrap runs only on Linux.');
  const env = inheritedEnvironment();
  const refusals = [];
  for (const program of copiesOf('bwrap')) {
    const args = [...sandboxArguments({ program, writable: [], hidden: [] }, env, '/'), '/bin/sh', '-c', ':'];
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const { exitCode, stderr } = await runTool(program, args, { env, cwd: '/', signal });
    if (exitCode === 0) return { outcome: 'found', program };
    refusals.push(`${program} cannot make a sandbox (${stderr.toString().trim()}).`);
  }
  return unusable(
    refusals.length === 0
      ? 'bubblewrap is not installed. Install the package "bubblewrap", so that `bwrap` is on the PATH.'
      : `${refusals.join(' ')} Allow it to make user namespaces, which AppArmor or a container's profile may forbid.`,
  );
}

function mount(entry: Mount, { home = '' }: Sandbox): string[] {
  const { path } = entry;
  switch (entry.kind) {
    case 'readable':
      return ['--ro-bind', path, path];
    case 'writable':
      return ['--bind', path, path];
    case 'home':
      return ['--bind', home, path];
    case 'link':
      return ['--symlink', entry.to, path];
    case 'private':
      return ['--tmpfs', path];
    case 'hidden':
      return statSync(path).isDirectory() ? ['--tmpfs', path] : ['--dev-bind', devNull, path];
  }
}

/** Bubblewrap makes its mount points from outside, where a link that an earlier command left would lead it astray. */
function prepareHome(folder: string, view: Mount[], copied: string[] = []): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const home = view.find(({ kind }) => kind === 'home')?.path;
  if (!home) return;
  for (const name of copied.filter((it) => existsSync(join(home, it)))) {
    rmSync(join(folder, name), { recursive: true, force: true });
    copyFileSync(join(home, name), join(folder, name), constants.COPYFILE_EXCL);
  }
  for (const { path } of view.filter(({ path }) => path !== home && isWithin(path, home))) {
    let step = folder;
    for (const name of relative(home, path).split('/')) {
      const found = lstatSync((step = join(step, name)), { throwIfNoEntry: false });
      if (found?.isDirectory()) continue;
      if (found?.isSymbolicLink()) rmSync(step);
      break;
    }
  }
}
