import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { startStack } from '../harness/stack';
import { check, duration, inTurns, ratio, type Row } from './measure';

export async function* sandboxSuite(): AsyncGenerator<Row> {
  const stack = await startStack();
  try {
    const test = ': > "$SCRATCH/began"';
    const [confined, plain] = [await stack.project({ test }), await stack.project({ test, sandbox: false })];
    check((await confined.steward.getProject()).sandbox, 'no sandbox can be made here');
    let changes = 0;

    async function gateStart(project: typeof plain) {
      const task = await project.submit({ [`${++changes}.txt`]: 'x' });
      await project.steward.waitForTasks([task.id]);
      const [gate] = await project.steward.listGates({ taskId: task.id });
      return (await stat(join(project.scratch, 'began'))).mtimeMs - gate!.startedAt!.getTime();
    }
    const [inside, outside] = await inTurns(
      31,
      () => gateStart(confined),
      () => gateStart(plain),
    );
    yield {
      measure: "The queue's decision to a sandboxed gate's first command",
      steward: duration(inside),
      baseline: `${duration(outside)} with \`--no-sandbox\``,
      result: ratio(inside, outside),
      target: { text: 'at most 100 ms more', met: inside - outside <= 100 },
    };
  } finally {
    await stack.stop();
  }
}
