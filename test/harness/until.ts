import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = Number(process.env.STEWARD_TEST_WAIT_SECONDS ?? 180) * 1000;

/** Waits until `probe` gives something truthy without throwing, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = PATIENCE_MS) {
  const deadline = Date.now() + timeoutMs;
  // Most probes are calls to the stack, and take CPU from the work that they wait for.
  for (let pause = 20; ; pause = Math.min(300, pause * 1.5)) {
    let cause;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`, { cause });
    await sleep(pause);
  }
}
