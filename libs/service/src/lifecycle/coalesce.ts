import { outsideTrace } from '../telemetry/tracing';

/**
 * Runs `work` one at a time. All calls made during a run share the next, so each resolves after a
 * run that began after it was made.
 */
export function coalesce(work: () => Promise<unknown>): () => Promise<void> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    if (!next) {
      next = outsideTrace(() =>
        current.then(async () => {
          next = undefined;
          await work();
        }),
      );
      current = next.catch(() => undefined);
    }
    return next;
  };
}

/** As `coalesce`, separately for each list of arguments. */
export function coalesceByKey<Key extends (string | boolean | undefined)[]>(
  work: (...key: Key) => Promise<unknown>,
) {
  const runs = new Map<string, () => Promise<void>>();
  return (...key: Key): Promise<void> => {
    const name = JSON.stringify(key);
    const run = runs.get(name) ?? coalesce(() => work(...key));
    runs.set(name, run);
    return run();
  };
}
