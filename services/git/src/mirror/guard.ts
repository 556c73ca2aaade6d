import type { ChildProcessWithoutNullStreams as Child } from 'node:child_process';
import { GitError, suggestsDamage, type GitResult } from '@steward/git';
import { coalesce } from '@steward/service';
import type { Bare } from './bare';
import { removeStaleLocks } from './locks';
import { createMutex } from './mutex';
import { examine, repair, type Depth, type Download } from './repair';

/** Reads what git says in a mirror, and mends the mirror if it has to. */
export interface Guard {
  /** Runs a command, and once more if it met something that has been mended since. */
  run<T extends Pick<GitResult, 'stderr'> | undefined>(command: () => Promise<T>): Promise<T>;
  /** The same, for work that is made of several commands, some of which stream. */
  retry<T>(work: () => Promise<T>): Promise<T>;
  /** A command that streams cannot be run again. It starts the repair, and its caller tries again. */
  watch(args: string[], child: Child): Child;
  /** Looks for damage and mends it. Resolves to what was found. */
  mend(depth: Depth): Promise<string[]>;
  /** Rises with each repair, after which whatever was remembered of the mirror's objects and refs may be wrong. */
  repairs(): number;
  download?: Download;
  onRepair?: (findings: string[]) => void;
}

const heldLock = /Unable to create '.*\.(lock|new)': File exists|unable to create file .*packed-refs\.new/;
// A client can cause a complaint at any rate, by asking for a commit that never existed. So after a
// search that found nothing, the next waits this many times as long as that one took.
const REST = 10;

export function createGuard(bare: Bare): Guard {
  const running = new Set<Promise<unknown>>();
  const lock = createMutex();
  let repairing: Promise<unknown> | undefined;
  let [repairs, unlockings, restUntil] = [0, 0, 0];

  function track<T>(command: Promise<T>): Promise<T> {
    running.add(command);
    return command.finally(() => running.delete(command));
  }

  const unlock = coalesce(async () => {
    if (await removeStaleLocks(bare.directory, running)) unlockings++;
  });

  const mend = (depth: Depth) =>
    lock(async () => {
      await unlock();
      const damage = await examine(bare, depth);
      if (damage.findings.length === 0) return [];
      // Meanwhile an object may be missing, and a command could take that for an answer.
      const work = repair(bare, damage, guard.download);
      repairing = work.catch(() => undefined);
      await work.finally(() => {
        repairing = undefined;
        repairs++;
      });
      guard.onRepair?.(damage.findings);
      return damage.findings;
    });

  const search = coalesce(async () => {
    const began = performance.now();
    if (began < restUntil || (await mend('objects')).length > 0) return;
    restUntil = began + (1 + REST) * (performance.now() - began);
  });

  async function answer(words: string): Promise<void> {
    if (heldLock.test(words)) await unlock();
    else if (suggestsDamage(words)) await search();
  }

  async function twice<T>(attempt: () => Promise<T>, wordsOf: (result: T) => string | undefined): Promise<T> {
    const before = repairs + unlockings;
    const first = attempt();
    const words = await first.then(wordsOf, (error: unknown) =>
      error instanceof GitError ? error.detail : undefined,
    );
    if (!words || !(heldLock.test(words) || suggestsDamage(words))) return first;
    await answer(words);
    return repairs + unlockings === before ? first : attempt();
  }

  const guard: Guard = {
    mend,
    repairs: () => repairs,

    run: (command) =>
      twice(
        async () => {
          await repairing;
          return track(command());
        },
        (result) => result?.stderr,
      ),
    retry: (work) => twice(work, () => undefined),

    watch([command], child) {
      let words = '';
      // `receive-pack` makes its complaints to the client.
      for (const stream of command === 'receive-pack' ? [child.stdout, child.stderr] : [child.stderr])
        stream.on('data', (chunk: Buffer) => (words = (words + chunk.toString()).slice(-4000)));
      const ended = new Promise((resolve) => child.on('close', resolve));
      // `upload-pack` takes no lock, and may run for long. A repair that fails is tried again at the next complaint.
      (command === 'upload-pack' ? ended : track(ended)).then(() => answer(words)).catch(() => undefined);
      return child;
    },
  };
  return guard;
}
