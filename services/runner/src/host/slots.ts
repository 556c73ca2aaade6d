import { freePort } from '@steward/process';
import { removeTree } from './files';
import { tryLock, type Release } from './locks';
import type { Machine } from './machine';
import { makeTmpdir } from './short-tmp';

export type Slot = Record<'PORT' | 'STEWARD_SLOT' | 'TMPDIR', string>;

const portsInUse = new Set<number>();
const held = new WeakSet<Slot>();

/** Whether commands may still run in this slot. */
export function isHeld(slot: Slot): boolean {
  return held.has(slot);
}

/** Takes a `PORT`, a `STEWARD_SLOT` and a `TMPDIR` that no other gate or session has until they are released. */
export async function takeSlot(machine: Machine): Promise<{ slot: Slot; release: () => Promise<void> }> {
  let number = 0;
  let unlock: Release | undefined;
  while (!(unlock = await tryLock(`slot-${number}`))) number++;
  let port = 0;
  let tmp: string | undefined;
  let slot: Slot | undefined;
  async function release(): Promise<void> {
    const free = unlock;
    if (!free) return;
    unlock = undefined;
    if (slot) held.delete(slot);
    portsInUse.delete(port);
    await free();
    // What cannot be removed must not cost a result. The runner's next start tries again.
    if (tmp) void removeTree(tmp).catch(() => undefined);
  }
  try {
    do port = await freePort();
    while (portsInUse.has(port));
    portsInUse.add(port);
    tmp = await makeTmpdir(machine.tmp, number);
    slot = { PORT: String(port), STEWARD_SLOT: String(number), TMPDIR: tmp };
    held.add(slot);
    return { slot, release };
  } catch (error) {
    await release();
    throw error;
  }
}

export async function withSlot<T>(machine: Machine, work: (slot: Slot) => Promise<T>): Promise<T> {
  const { slot, release } = await takeSlot(machine);
  return work(slot).finally(release);
}
