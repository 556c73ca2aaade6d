import { lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { devNull, homedir } from 'node:os';
import { join, relative } from 'node:path';
import { ANY_HOST } from './network/hosts';
import { linkIntoHome, SEATBELT, seatbeltProfile } from './seatbelt';
import { isWithin, realHome, viewOf, type Mount, type Sandbox } from './view';

const ISOLATION = [
  ...['--unshare-user-try', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--cap-drop', 'ALL', '--dev', '/dev', '--proc', '/proc'],
  // Root needs no capability to change the kernel's settings, some of which name a program to run.
  ...['--ro-bind', '/proc/sys', '/proc/sys'],
];

/**
 * The arguments that make `sandbox.program` run a command, which is to follow them. Start it in a folder that no
 * command can write to, since its libraries are looked for before there is a sandbox. The command reaches no
 * host unless it may reach all: `startProcess` lets it reach some.
 */
export function sandboxArguments(
  sandbox: Sandbox,
  env: NodeJS.ProcessEnv,
  cwd: string,
  closedPorts?: number[],
): string[] {
  const homePath = env.HOME || homedir();
  const [view, home] = [viewOf(sandbox, env, homePath), realHome(homePath)];
  const isOpen = sandbox.hosts?.includes(ANY_HOST);
  if (sandbox.home) prepareHome(sandbox.home, view);
  if (sandbox.program !== SEATBELT) {
    // No --die-with-parent: it would kill a command that is being given its time to end.
    return [...view.flatMap(mount), ...ISOLATION, ...(isOpen ? [] : ['--unshare-net']), '--chdir', cwd, '--'];
  }
  if (sandbox.home) linkIntoHome(sandbox.home, home, view);
  const profile = seatbeltProfile(view, isOpen ? 'open' : closedPorts ? { closedPorts } : 'none', cwd);
  const own = sandbox.home ?? '/var/empty';
  // Java reads neither HOME nor TMPDIR, and a profile's `localhost` does not match its IPv6 form of 127.0.0.1.
  const forJava = `-Duser.home="${own}" -Djava.io.tmpdir="${env.TMPDIR ?? own}" -Djava.net.preferIPv4Stack=true`;
  const variables = [`HOME=${own}`, `JAVA_TOOL_OPTIONS=${forJava} ${env.JAVA_TOOL_OPTIONS ?? ''}`];
  return ['-p', profile, '/usr/bin/env', ...variables, '/bin/sh', '-c', 'cd "$0" && exec "$@"', cwd];
}

function mount(entry: Mount): string[] {
  const { path } = entry;
  switch (entry.kind) {
    case 'readable':
    case 'writable':
      return [entry.kind === 'readable' ? '--ro-bind' : '--bind', 'from' in entry ? entry.from : path, path];
    case 'link':
      return ['--symlink', entry.to, path];
    case 'private':
      return ['--tmpfs', path];
    case 'hidden':
      return statSync(path).isDirectory() ? ['--tmpfs', path] : ['--dev-bind', devNull, path];
  }
}

/** Mount points are made from outside, where a link that an earlier command left would lead astray. */
function prepareHome(folder: string, view: Mount[]): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const { path } of view) {
    // The deepest of the runner's folders that stands in for one around it.
    const around = view.findLast((it) => 'from' in it && it.path !== path && isWithin(path, it.path));
    if (!around || !('from' in around)) continue;
    let step = around.from;
    for (const name of relative(around.path, path).split('/')) {
      const found = lstatSync((step = join(step, name)), { throwIfNoEntry: false });
      if (found?.isDirectory()) continue;
      if (found?.isSymbolicLink()) rmSync(step);
      break;
    }
  }
}
