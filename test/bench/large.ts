import type { TestProject } from '../harness/project';
import { startStack } from '../harness/stack';
import { check, duration, inTurns, ratio, time, type Row } from './measure';

const FILES = 50_000;
const ROUNDS = 9;
const MOST_EXTRA_MS = 2000;
const WORK = 'echo "$STEWARD_TASK_ID" >> src/0/0/0.txt; echo done > "$STEWARD_TASK_ID"';

/** Files of about 1 KB, ten to a folder. */
function filesOf(count: number) {
  const pathOf = (n: number) => `src/${Math.floor(n / 1000)}/${Math.floor(n / 10) % 100}/${n}.txt`;
  return Object.fromEntries(
    Array.from({ length: count }, (_, n) => [pathOf(n), `A line of file ${n}.\n`.repeat(50)]),
  );
}

/** From its creation until it has landed. */
function landOne(project: TestProject) {
  return time(async () => {
    const task = await project.steward.createTask({ title: 'Edit a file and add one' });
    await project.waitFor(task, { resolution: 'merged' });
  });
}

export async function* largeSuite(): AsyncGenerator<Row> {
  const stack = await startStack();
  try {
    const large = await stack.project({ files: filesOf(FILES) });
    const small = await stack.project({ files: filesOf(10) });
    for (const project of [small, large]) await project.worker('w', WORK);
    const row = (measure: string, ms: number, baseline: number): Row => ({
      measure,
      steward: duration(ms),
      baseline: `${duration(baseline)} with 10 files`,
      result: `${ratio(ms, baseline)}, ${duration(ms - baseline)} more`,
    });

    const firstSmall = await landOne(small);
    yield row('The first task in a repository of 50,000 files', await landOne(large), firstSmall);
    // Each project's tasks follow each other at once, so a task pays for what the last one left to tidy.
    const [later] = await inTurns(ROUNDS, () => landOne(large));
    const [laterSmall] = await inTurns(ROUNDS, () => landOne(small));
    for (const project of [small, large]) {
      check((await project.subjects()).length === ROUNDS + 2, 'not every task landed once');
      check((await project.untestedTips()).length === 0, 'an untested tip landed');
    }
    yield {
      ...row(`A later task, from its creation to its landing (median of ${ROUNDS})`, later!, laterSmall!),
      target: { text: 'at most 2 s more', met: later! - laterSmall! <= MOST_EXTRA_MS },
    };
  } finally {
    await stack.stop();
  }
}
