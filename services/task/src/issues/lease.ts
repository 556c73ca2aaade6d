import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '@steward/api';
import { isDuplicate } from '@steward/service';
import type { Store } from '../store';
import type { IntakeRecord } from './record';

const LEASE_MS = 15_000;
const RETRY_MS = 100;

/** Lets one replica at a time look at a project's tracker. What `work` changes in the record is stored at the end. */
export async function withIntake(
  { intakes }: Store,
  scope: { cluster: string; projectId: string },
  { signal, patienceMs = Infinity }: { signal: AbortSignal; patienceMs?: number },
  work: (intake: IntakeRecord) => Promise<void>,
): Promise<void> {
  const [_id, holder] = [scope.projectId, randomUUID()];
  const renewal = () => ({ $set: { ...scope, lease: { holder, until: new Date(Date.now() + LEASE_MS) } } });
  const take = () =>
    intakes
      .findOneAndUpdate({ _id, 'lease.until': { $not: { $gt: new Date() } } }, renewal(), {
        upsert: true,
        returnDocument: 'after',
      })
      .catch((error: unknown) => {
        if (!isDuplicate(error)) throw error;
        return null;
      });
  let intake;
  const deadline = Date.now() + patienceMs;
  while (!(intake = await take())) {
    if (Date.now() > deadline) throw new UnavailableError('another look at the issues is under way');
    await sleep(RETRY_MS, undefined, { signal });
  }

  const held = { _id, 'lease.holder': holder };
  const timer = setInterval(
    () => void intakes.updateOne(held, renewal()).catch(() => undefined),
    LEASE_MS / 3,
  );
  try {
    await work(intake);
  } finally {
    clearInterval(timer);
    await intakes.replaceOne(held, { ...intake, lease: undefined });
  }
}
