import type { TestProject } from '../harness/project';
import { startStack } from '../harness/stack';
import { check, duration, inTurns, ratio, time, type Row } from './measure';

const FILES = 50_000;
const ROUNDS = 9;
const MOST_EXTRA_MS = 2000;
/** It edits only source files, so that the check for edits of dead files applies. */
const WORK = 'echo "// $STEWARD_TASK_ID" >> src/0/0/9.ts; echo "export {};" > "src/$STEWARD_TASK_ID.ts"';

/** Modules of about 1 KB, ten to a folder. Each imports ten others, for as long as there are any. */
function filesOf(count: number) {
  const pathOf = (n: number) => `${Math.floor(n / 1000)}/${Math.floor(n / 10) % 100}/${n}`;
  function moduleOf(n: number) {
    const used = Array.from({ length: 10 }, (_, nth) => 10 * n + nth + 1).filter((it) => it < count);
    const imports = used.map((it) => `import '../../${pathOf(it)}';\n`).join('');
    return [`src/${pathOf(n)}.ts`, imports + `console.log(${n}, Date.now());\n`.repeat(30)] as const;
  }
  return {
    'package.json': '{ "private": true, "main": "src/0/0/0.ts" }',
    ...Object.fromEntries(Array.from({ length: count }, (_, n) => moduleOf(n))),
  };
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
