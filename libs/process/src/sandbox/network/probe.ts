import { setTimeout as sleep } from 'node:timers/promises';
import { parseHost } from './hosts';

const TIMEOUT_MS = 10_000;

/** Connects to an allowed host as a sandbox would, and sends nothing. Undefined if that works. */
export async function whyUnreachable(host: string): Promise<string | undefined> {
  const firewall = (await import('./firewall')).createFirewall([host], () => undefined);
  const { name = '', port = 443 } = parseHost(host) ?? {};
  const connecting = firewall.connect(name, port).then(
    () => undefined,
    (error: unknown) => (error as NodeJS.ErrnoException).code ?? (error as Error).message,
  );
  const timeout = sleep(TIMEOUT_MS, `no answer in ${TIMEOUT_MS / 1000} s`, { ref: false });
  return Promise.race([connecting, timeout]).finally(() => firewall.close());
}
