import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { listeningPorts } from '../ports';
import { sandboxArguments } from './arguments';
import { applyLimits } from './limits';
import { createFirewall } from './network/firewall';
import { ANY_HOST, isLoopback, portsOf } from './network/hosts';
import { namespaceNetwork } from './network/namespace';
import { createProxy, proxyVariables } from './network/proxy';
import { resolverFiles } from './network/resolver';
import { unansweredHosts } from './network/unanswered';
import { SEATBELT } from './seatbelt';
import type { Sandbox } from './view';

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdio: StdioOptions;
}

export interface SandboxOptions {
  /** Hears, in a sentence, of each host that the sandbox refuses and each limit that the command reaches. */
  onHindrance?: (sentence: string) => void;
  /** A port on which the program listens, to be reached on this machine's loopback. Its clients must speak first. */
  publish?: number;
}

/** What a sandbox has kept its command from doing. */
export interface Hindrances {
  /** Written as they would have to be allowed. */
  refusedHosts: string[];
  sentences: string[];
}

export interface SandboxedLaunch extends Launch {
  attach(child: ChildProcess): void;
  /** After a failure, give the command's output and its /proc/net/snmp, which may show more hosts. */
  hindrances: (failure?: { output: string; counters: string }) => Hindrances;
  /** Call it once no process is left. */
  release: () => void;
}

/** Turns a launch into one of the sandbox's program, with its network and its limits. `folder` is for its own files. */
export async function inSandbox(
  launch: Launch,
  sandbox: Sandbox,
  folder: string,
  { onHindrance, publish }: SandboxOptions,
): Promise<SandboxedLaunch> {
  const { hosts = [], program } = sandbox;
  const isOpen = hosts.includes(ANY_HOST);
  const sentences: string[] = [];
  function tell(sentence: string): void {
    sentences.push(sentence);
    onHindrance?.(sentence);
  }
  const firewall = createFirewall(hosts, tell, sandbox.unreported);
  const limits = sandbox.limits && applyLimits(sandbox.limits);
  const stdio = typeof launch.stdio === 'string' ? [launch.stdio, launch.stdio, launch.stdio] : launch.stdio;
  // The firewall uses this process's proxy on the command's behalf, and its URL may hold a password.
  const isOwnProxy = ([name, value]: [string, unknown]) =>
    /^(https?|all|no)_proxy$/i.test(name) && value === process.env[name];
  const env = Object.fromEntries(Object.entries(launch.env).filter((it) => isOpen || !isOwnProxy(it)));

  const network =
    isOpen || program === SEATBELT ? undefined : namespaceNetwork(firewall, env, stdio.length, publish);
  let closedPorts: number[] | undefined;
  if (!isOpen && !network) {
    const allowed = firewall.hosts.filter(({ name }) => isLoopback(name)).flatMap(portsOf);
    closedPorts = listeningPorts().filter((port) => !allowed.includes(port));
    const proxy = createProxy(firewall).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    Object.assign(env, proxyVariables((proxy.address() as AddressInfo).port, env));
  }

  function release(): void {
    firewall.close();
    limits?.reached().forEach(tell);
    limits?.remove();
  }

  try {
    const replaced = { ...sandbox.replaced, ...(network && resolverFiles(folder)) };
    const prelude = [...(network?.prelude ?? []), ...(limits?.prelude ?? []), 'exec "$@"'].join('\n');
    const confined = [
      ...[program, ...sandboxArguments({ ...sandbox, replaced }, env, launch.cwd, closedPorts)],
      ...['/bin/sh', '-c', prelude, 'sh', launch.program, ...launch.args],
    ];
    const enter = 'while [ "$1" != -- ]; do { echo 0 >"$1"; } 2>/dev/null; shift; done; shift; exec "$@"';
    return {
      program: '/bin/sh',
      args: ['-c', enter, 'sh', ...(limits?.joinFiles ?? []), '--', ...confined],
      cwd: '/',
      env: { ...env, ...network?.env },
      stdio: network ? [...stdio, 'ipc'] : stdio,
      attach: (child) => network?.attach(child),
      hindrances(failure) {
        const evidence = failure && network && { ...failure, allowed: firewall.hosts, names: network.names };
        if (evidence) unansweredHosts({ ...evidence, listeningPorts }).forEach(firewall.refuse);
        return { refusedHosts: [...firewall.refused], sentences };
      },
      release,
    };
  } catch (error) {
    release();
    throw error;
  }
}
