import { durable } from './bare';
import { keepingOf, KEPT } from './layout';
import type { Mirror } from './mirror';
import { resolve } from './refs';

const begun = new WeakSet<Mirror>();

/**
 * Keeps commits for good, as parents in a line of empty commits. A ref for each would slow every
 * fetch and push a little more with every task.
 */
export function keep(mirror: Mirror, commits: string[]): Promise<void> {
  return mirror.keepLock(async () => {
    if (commits.length === 0) return;
    const continues = begun.has(mirror) || (await resolve(mirror, [KEPT]))[0] !== undefined;
    const input = keepingOf(commits, continues);
    await mirror.git(['fast-import', '--quiet', '--done', '--date-format=now'], { input, config: durable });
    begun.add(mirror);
  });
}
