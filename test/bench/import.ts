import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { cleanEnv, stewardBin } from '../harness/programs';
import { startStack } from '../harness/stack';
import { check, duration, ratio, type Row } from './measure';
import { residentMb } from './usage';

const description = 'What the worker needs to know about this part. '.repeat(20);

/** Imports a file of about 1 kB a task by the command, into a stack of its own. Each task comes after another. */
async function importOf(count: number) {
  const stack = await startStack();
  try {
    const project = await stack.project();
    const file = join(project.dir, 'tasks.jsonl');
    const line = (n: number) => ({
      title: `Tune part ${n}`,
      key: n,
      after: n > 0 ? [n >> 1] : [],
      description,
    });
    await writeFile(
      file,
      Array.from({ length: count }, (_, n) => `${JSON.stringify(line(n))}\n`),
    );

    const start = performance.now();
    const command = spawn(process.execPath, [stewardBin, 'task', 'import', file, '--project', project.id], {
      env: { ...cleanEnv(project.dir), STEWARD_ADDRESS: stack.address, STEWARD_TOKEN: stack.token },
    });
    const peaks = { services: 0, command: 0 };
    const sampling = setInterval(() => {
      peaks.services = Math.max(peaks.services, residentMb(stack.processes.all!.pid));
      peaks.command = Math.max(peaks.command, residentMb(command.pid!));
    }, 100);
    const [output] = await Promise.all([
      text(command.stdout),
      text(command.stderr),
      once(command, 'exit').finally(() => clearInterval(sampling)),
    ]);
    check(output.endsWith(`Imported ${count} tasks.\n`), 'the import failed');
    return { ...peaks, ms: performance.now() - start };
  } finally {
    await stack.stop();
  }
}

export async function* importSuite(): AsyncGenerator<Row> {
  const [small, large] = [await importOf(20_000), await importOf(100_000)];
  for (const part of ['services', 'command'] as const) {
    yield {
      measure: `Peak memory of the ${part}, importing 100,000 tasks (100 MB)`,
      steward: `${large[part].toFixed(0)} MB`,
      baseline: `${small[part].toFixed(0)} MB for 20,000`,
      result: ratio(large[part], small[part]),
      target: { text: 'at most 1.2 ×', met: large[part] <= 1.2 * small[part] },
    };
  }
  yield {
    measure: 'The time of that import',
    steward: duration(large.ms),
    baseline: `${duration(small.ms)} for 20,000`,
    result: ratio(large.ms, small.ms),
  };
}
