import { isIPv4 } from 'node:net';
import { destinationOf, isLoopback, type Host } from './hosts';

export interface Evidence {
  output: string;
  /** The namespace's /proc/net/snmp. */
  counters: string;
  allowed: Host[];
  /** The allowed names that were looked up, by the addresses that they were given. */
  names: Map<string, string>;
  listeningPorts: () => number[];
}

/**
 * A connection to an address, or to a port on which nothing listens for the sandbox, fails in the kernel and unseen.
 * So these are the hosts that a failed command's output names, if the kernel has counted a failure of their kind.
 */
export function unansweredHosts({ output, counters, allowed, names, listeningPorts }: Evidence): Host[] {
  const hadNoRoute = counter(counters, 'Ip:', 'OutNoRoutes') > 0;
  const wasTurnedAway = counter(counters, 'Tcp:', 'AttemptFails') > 0;
  if (!hadNoRoute && !wasTurnedAway) return [];
  const [lookedUp, listening] = [new Set(names.values()), listeningPorts()];
  const named = output.matchAll(/(?<![\w.-])([\w.-]{1,253})["')]{0,2}(?::|,? port[ =])(\d{1,5})\b/g);
  return [...named]
    .map(([, text = '', port]) => ({ name: names.get(text) ?? text, port: Number(port) }))
    .filter(({ name, port }) => {
      if (destinationOf(allowed, name, port) !== undefined) return false;
      if (lookedUp.has(name)) return wasTurnedAway;
      return isLoopback(name) ? wasTurnedAway && listening.includes(port) : hadNoRoute && isIPv4(name);
    });
}

/** The file has a row of names and a row of values for each protocol. */
function counter(text: string, protocol: string, name: string): number {
  const words = text.split(/\s+/);
  const column = words.indexOf(name) - words.indexOf(protocol);
  return Number(words[words.lastIndexOf(protocol) + column]);
}
