import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@steward/process';
import { startStack } from '../harness/stack';
import { until } from '../harness/until';
import { check, time, type Row } from './measure';

const TASKS = 20;
const WORKERS = 4;
const SWEEP_MS = 10_000;
/** Long enough for a landed task to close, and for the calls that follow from that. */
const AFTERMATH_MS = 500;

/** How many calls the services have answered, by method. */
async function readCalls(address: string) {
  const text = await (await fetch(`http://${address}/metrics`)).text();
  const calls = new Map<string, number>();
  for (const [, method, count] of text.matchAll(
    /^steward_rpc_seconds_count\{.*method="[\w.]+\.(\w+\/\w+)".*\} (\d+)/gm,
  ))
    calls.set(method!, (calls.get(method!) ?? 0) + Number(count));
  return calls;
}

export async function* rpcsSuite(): AsyncGenerator<Row> {
  const address = `127.0.0.1:${await freePort()}`;
  const stack = await startStack({ env: { STEWARD_METRICS_LISTEN: address } });
  try {
    const project = await stack.project();
    await project.worker('w', 'echo working; echo done > "$STEWARD_TASK_ID"');
    await project.steward.updateAgent('w', { maxConcurrentTasks: WORKERS });

    // It watches the origin, since asking Steward would add calls.
    async function land(tasks: number) {
      const ids: string[] = [];
      while (ids.length < tasks) ids.push((await project.steward.createTask({ title: 'Add a file' })).id);
      for (const id of ids) await until(`${id} has landed`, async () => (await project.files()).includes(id));
      await sleep(AFTERMATH_MS);
    }

    /** The calls made during `work`, and on to the end of a whole number of sweeps. */
    async function count(work: () => Promise<unknown>) {
      const before = await readCalls(address);
      const ms = await time(work);
      const sweeps = Math.ceil(ms / SWEEP_MS);
      await sleep(sweeps * SWEEP_MS - ms);
      const after = [...(await readCalls(address))];
      return {
        sweeps,
        calls: new Map(after.map(([method, calls]) => [method, calls - (before.get(method) ?? 0)])),
      };
    }

    await land(1);
    const idle = await count(() => sleep(SWEEP_MS / 2));
    for (const [together, how] of [
      [1, 'one at a time'],
      [TASKS, `${TASKS} at once`],
    ] as const) {
      const busy = await count(async () => {
        for (let landed = 0; landed < TASKS; landed += together) await land(together);
      });
      // The sweeps call at the same rate with or without tasks.
      const costs = [...busy.calls]
        .map(([method, calls]) => ({
          method,
          each: (calls - busy.sweeps * (idle.calls.get(method) ?? 0)) / TASKS,
        }))
        .sort((a, b) => b.each - a.each);
      check(costs.find(({ method }) => method.endsWith('/CreateTask'))?.each === 1, 'calls were miscounted');
      yield {
        measure: `RPCs for a task from its creation to its landing, ${how}`,
        steward: costs.reduce((sum, { each }) => sum + each, 0).toFixed(1),
        baseline: '',
        result: costs
          .flatMap(({ method, each }) => (each < 0.25 ? [] : `${method.split('/')[1]} ${each.toFixed(1)}`))
          .join(', '),
      };
    }
  } finally {
    await stack.stop();
  }
}
