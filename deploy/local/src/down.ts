import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { endProcess, isRunning } from '@steward/process';
import { layout } from './home/layout';
import { lockHolder, tryLock } from './home/lock';
import { clearLastRun, readState, STOP_GRACE_MS } from './home/state';

/** The supervisor waits for the services and then for the servers. */
export const SUPERVISOR_GRACE_MS = 2 * STOP_GRACE_MS + 10_000;

/** Stops the home's stack, or what a killed supervisor left of it. The data stays. */
export async function down(home: string): Promise<{ wasRunning: boolean }> {
  const paths = layout(home);
  let wasRunning = false;
  if (!existsSync(paths.run)) return { wasRunning };
  for (;;) {
    const processes = readState(home)?.processes ?? {};
    wasRunning ||= Object.values(processes).some(isRunning);
    const unlock = tryLock(paths.lock);
    if (unlock) {
      await clearLastRun(home).finally(unlock);
      return { wasRunning };
    }
    // Any other holder is another `down`, or a supervisor that is about to make itself known.
    const holder = lockHolder(paths.lock);
    if (holder && holder.pid === processes.supervisor?.pid) await endProcess(holder, SUPERVISOR_GRACE_MS);
    else await sleep(50);
  }
}
