import pLimit, { type LimitFunction } from 'p-limit';

const AT_ONCE = 16;
const LONGEST_HOLD_MS = 5000;

/**
 * Runs a few calls of each tool at once, and the rest in order. Under more load than the services can take,
 * calls then wait here, which costs nothing, and do not run into their deadlines there. A call that is slow
 * gives up its slot and goes on, and no tool waits for another, whose service may be unreachable.
 */
export function limitPerTool(): <T>(tool: string, signal: AbortSignal, call: () => Promise<T>) => Promise<T> {
  const queues = new Map<string, LimitFunction>();
  return (tool, signal, call) => {
    const queue = queues.get(tool) ?? pLimit(AT_ONCE);
    queues.set(tool, queue);
    return new Promise((resolve, reject) => {
      const hold = (end: (value?: unknown) => void) => {
        signal.throwIfAborted();
        const timer = setTimeout(end, LONGEST_HOLD_MS);
        void call()
          .then(resolve, reject)
          .finally(() => {
            clearTimeout(timer);
            end();
          });
      };
      queue(() => new Promise(hold)).catch(reject);
    });
  };
}
