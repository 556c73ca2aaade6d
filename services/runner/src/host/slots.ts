import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from '@steward/process';
import { removeTree } from './files';
import { tryLock } from './locks';
import type { Machine } from './machine';

export type Slot = Record<'PORT' | 'STEWARD_SLOT' | 'TMPDIR', string>;

const portsInUse = new Set<number>();

/** Gives `work` a `PORT`, a `STEWARD_SLOT` and a `TMPDIR` that no other gate or session has meanwhile. */
export async function withSlot<T>(machine: Machine, work: (env: Slot) => Promise<T>): Promise<T> {
  let slot = 0;
  let release;
  while (!(release = await tryLock(`slot-${slot}`))) slot++;
  let port = 0;
  let tmp;
  try {
    do port = await freePort();
    while (portsInUse.has(port));
    portsInUse.add(port);
    tmp = await mkdtemp(join(machine.tmp, `${slot}-`));
    return await work({ PORT: String(port), STEWARD_SLOT: String(slot), TMPDIR: tmp });
  } finally {
    portsInUse.delete(port);
    await release();
    // What cannot be removed must not cost a result. The runner's next start tries again.
    if (tmp) void removeTree(tmp).catch(() => undefined);
  }
}
